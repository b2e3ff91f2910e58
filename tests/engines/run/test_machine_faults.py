"""In a run, what goes wrong with the machine is no attempt, and the user's stash is kept."""

import errno
import socket
import sys

import pytest
from scripted_agents import DONE, HONEST, WORK, Night, outcomes
from support import commands_in, need, posix_only

from relay.checkouts import copying

pytestmark = [posix_only, pytest.mark.slow]


def test_a_locked_signing_key_stops_the_run_and_the_next_needs_no_agent(project):
    night = Night.start(project, tasks=2)
    signer = night.folder / "signer"
    signer.write_text("#!/bin/sh\necho 'error: the key store is locked' >&2; exit 1\n")
    signer.chmod(0o755)
    project.git("config", "gpg.program", signer)
    locks = "git config commit.gpgsign true"
    agent = night.agent("a", f"{locks}; {HONEST}", HONEST)

    report = night.run(agent, code=3)

    assert report["stopped"] == "machine" and "sign" in report["message"] + report["fix"]
    assert outcomes(report) == {"T001": ("parked", "a", 0)}

    project.git("config", "commit.gpgsign", "false")
    assert {task["outcome"] for task in night.run(agent)["tasks"]} == {"landed"}
    assert night.starts("a") == ["T001", "T002"]


def test_a_full_disk_stops_the_run_before_an_agent_starts(project, monkeypatch):
    night = Night.start(project, tasks=2)
    supply = copying.supply

    def fails_in_a_worktree(supplies, top, packages):
        if top.name.startswith("T00"):
            raise OSError(errno.ENOSPC, "No space left on device")
        supply(supplies, top, packages)

    monkeypatch.setattr(copying, "supply", fails_in_a_worktree)

    report = night.run(night.agent("a", HONEST), code=3)

    assert report["stopped"] == "machine" and "disk is full" in report["message"]
    assert night.starts("a") == night.claims == []


def test_a_database_that_goes_down_stops_the_run(project):
    night = Night.start(project, tasks=2, suite='test ! -e "{counter}.down"')

    report = night.run(night.agent("a", f'touch "$HERE/suite-runs.down"; {HONEST}'), code=3)

    assert report["stopped"] == "base-red" and outcomes(report) == {"T001": ("parked", "a", 0)}


# Once both agents are at work, it keeps its port until the other suite has failed for lack of it.
SERVER = """\
import os, socket, sys, time
here, server = os.path.dirname(__file__), socket.socket()
try:
    server.bind(("127.0.0.1", int(sys.argv[1])))
except OSError:
    open(f"{here}/collided", "w").close()
    raise
deadline = time.time() + 30
while os.path.exists(f"{here}/a.2.prompt") and not os.path.exists(f"{here}/collided"):
    assert time.time() < deadline
    time.sleep(0.05)
"""


def test_suites_that_share_a_port_cost_no_attempt(project, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    night = Night.start(
        project, tasks=2, suite=f"{sys.executable} {tmp_path}/agents/server.py {port}"
    )
    (night.folder / "server.py").write_text(SERVER)
    together = (
        'until [ $(wc -l < "$HERE/a.starts") = 2 ]; do sleep 0.1; done; touch "$HERE/a.2.prompt"'
    )

    report = night.run(night.agent("a", f"{together}; {HONEST}"), "--jobs=2", "--attempts=1")

    assert (night.folder / "collided").exists()
    assert outcomes(report) == dict.fromkeys(("T001", "T002"), ("landed", "a", 1))


@pytest.fixture
def stashed(project):
    project.commit({"src/notes.txt": "released\n"})
    night = Night.start(project)
    project.write({"src/notes.txt": "released\nmy half-done idea\n"})
    project.git("stash")
    return night


def test_an_agent_cannot_reach_the_stash_but_that_of_another_repository(stashed):
    project = stashed.project
    entries = project.git("stash", "list", "--format=%H")
    own = 'for verb in push pop clear; do git stash $verb 2>> "$HERE/answers"; done'
    another = 'git init -q "$HERE/other" && git -C "$HERE/other" stash list'

    report = stashed.run(stashed.agent("a", f"{WORK}; {own}; {another} && {DONE}"))

    assert outcomes(report) == {"T001": ("landed", "a", 1)}
    assert (stashed.folder / "answers").read_text().count("does not allow git stash") == 3
    assert project.git("stash", "list", "--format=%H") == entries
    assert project.read("src/notes.txt") == "released\n"


def test_a_stash_entry_that_goes_all_the_same_can_be_brought_back(stashed):
    report = stashed.run(stashed.agent("a", f"env -i git stash clear; {HONEST}"))
    stashed.project.git("gc", "-q", "--prune=now")

    [command] = commands_in(" ".join(report["notices"]))
    stashed.project.shell(f"{command} && git stash pop")

    assert "my half-done idea" in stashed.project.read("src/notes.txt")


LACKS_A_PACKAGE = {"package.json": '{"dependencies": {"missing": "file:/no/such/missing.tgz"}}'}


def test_a_failed_install_that_the_base_can_do_without_is_not_why_tests_are_red(project):
    need("npm")
    project.commit(LACKS_A_PACKAGE)
    night = Night.start(project)

    report = night.run(night.agent("a", f"{WORK}; echo broken > src/b; {DONE}; true"), code=3)

    (task,) = report["tasks"]
    assert (task["outcome"], report["stopped"]) == ("blocked", "nothing-ready")
    assert "npm install" not in task["reason"] and "npm install" in night.prompt("a", 2)


def test_a_resumed_task_installs_only_what_the_new_base_lists(project):
    need("npm")
    project.commit(LACKS_A_PACKAGE)
    night = Night.start(project)
    agent = night.agent("a", f'{WORK}; relay session end --blocked "Which?"', DONE)
    assert "npm install" in project.relay("run", agent, "--no-wait").err
    project.commit({"package.json": "{}"})

    resumed = project.relay("run", "T1", agent, "--no-wait")

    assert resumed.code == 0 and "npm install" not in resumed.err
    assert project.read("src/T001.txt") == "a\n"
