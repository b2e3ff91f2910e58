"""On a pipe, a slow command shows that it is alive, and what it says about being killed is true."""

import json
import os
import signal
import subprocess
import sys

import pytest
from scripted_agents import WORK, Night, outcomes
from support import posix_only

from relay.cli import heartbeat

pytestmark = posix_only

QUICK_BEATS = (
    "from relay.cli import heartbeat; heartbeat.SECONDS_BETWEEN_BEATS = 0.1; "
    "from relay.__main__ import main; main()"
)
WAITS = 'echo run >> "{counter}"; until [ -f "{counter}.go" ]; do sleep 0.05; done'


@pytest.mark.parametrize("killed_by", ["SIGTERM", "SIGKILL"])
def test_the_tests_outlive_a_killed_command_and_its_repeat_attaches(project, killed_by):
    night = Night.start(project, suite=WAITS)
    project.ok("claim", "T1")
    project.write({"src/one.txt": "1\n"})

    def start_and_hear_of_the_tests():
        words = ["session", "end", "--done", "T1", "--summary", "One", "--json"]
        command = subprocess.Popen(
            [sys.executable, "-c", QUICK_BEATS, *words],
            cwd=project.path,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        line = next(line for line in command.stderr if "Running the tests" in line)
        assert "the same command attaches" in line
        return command

    first = start_and_hear_of_the_tests()
    os.killpg(first.pid, getattr(signal, killed_by))
    first.communicate()
    second = start_and_hear_of_the_tests()
    (night.folder / "suite-runs.go").touch()

    assert json.loads(second.communicate()[0])["outcome"] == "done"
    assert night.suite_runs == 1


def test_a_silent_hook_has_a_heartbeat_too(begun, monkeypatch):
    monkeypatch.setattr(heartbeat, "SECONDS_BETWEEN_BEATS", 0.1)
    begun.hook("pre-commit", "sleep 0.4")

    ended = begun.done("--json")

    assert ended.json["outcome"] == "done"
    assert "Running the pre-commit hook" in ended.err
    assert "Running `git commit`" in ended.err


def test_a_quick_command_has_none(begun):
    assert begun.done().err == ""


@pytest.mark.slow
def test_it_beats_while_the_runner_runs_the_tests(project):
    night = Night.start(project, suite="test ! -d src || sleep 1")
    done = f'"{sys.executable}" -c "{QUICK_BEATS}" session end --done T1 --summary One'

    report = night.run(night.agent("a", f'{WORK}; {done} 2> "$HERE/beats"'))

    assert outcomes(report) == {"T001": ("landed", "a", 1)}
    assert "Running the tests" in (night.folder / "beats").read_text()
