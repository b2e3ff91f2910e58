"""A reviewer that fails, and a runner that is killed."""

import os
import sys

import pytest
from scripted_agents import HONEST, Night, answers, is_alive, missing, outcomes, verdicts, writes
from support import posix_only

from relay.engines.reviewer.answer import read_answer
from relay.engines.run.consult import NoAnswer
from relay.secrets import KnownSecrets

pytestmark = posix_only
slow = pytest.mark.slow

ACCEPTS = answers()
NO_SECRETS = KnownSecrets([], is_public=lambda value: False)
# Runs relay, and kills it on the Nth return from a function.
KILLED_AFTER = """
import os, sys
from relay import cli

name, count = sys.argv.pop(1), int(sys.argv.pop(1))

def on_event(frame, event, value):
    global count
    if event == "return" and frame.f_code.co_name == name and (count := count - 1) == 0:
        os.kill(os.getpid(), 9)

import threading
threading.setprofile(on_event)
cli.run()
"""


@pytest.fixture
def night(project):
    return Night.start(project)


@pytest.mark.parametrize(
    "review",
    [
        "echo Looks good to me",
        pytest.param(writes("relay-review.json", "Looks good"), marks=slow),
        pytest.param("head -c 300000000 /dev/zero > relay-review.json", marks=slow),
        pytest.param(f"{ACCEPTS}; exit 1", marks=slow),
        pytest.param('rm -rf "$PWD"', marks=slow),
    ],
)
def test_with_no_verdict_the_task_stays_finished_and_the_next_run_reviews_it(night, review):
    flags = night.agent("a", HONEST), night.reviewer("r", review, review, ACCEPTS)
    report = night.run(*flags, code=3)

    assert verdicts(report) == [("finished", None)] and report["unavailable"] == {}
    assert len(night.starts("r")) == 2 and "no verdict" in report["tasks"][0]["reason"]
    assert verdicts(night.run(*flags)) == [("landed", "accepted")]
    assert night.starts("a") == ["T001"]


@slow
def test_work_that_a_person_lands_with_no_verdict_says_so(night):
    night.run(night.agent("a", HONEST), night.reviewer("r", "exit 1"), code=3)
    night.project.ok("land", "T1")
    assert "- Review: not reviewed\n" in night.project.read("LOG.md")


@slow
def test_a_reviewer_that_hangs_is_stopped_and_the_next_one_is_asked(project):
    night = Night.start(project, run={"idleMinutes": 0.05})
    hangs = night.reviewer("r", f'{ACCEPTS}; echo $$ > "$HERE/r.pid"; sleep 600')
    report = night.run(night.agent("a", HONEST), hangs, night.reviewer("next", ACCEPTS))

    assert report["tasks"][0]["reviewer"]["agent"] == "next"
    assert len(night.starts("r")) == 2 and not is_alive(night.pid("r"))


@slow
def test_a_tool_that_fails_as_a_reviewer_still_writes(project):
    night = Night.start(project, tasks=2)
    agent = night.agent("a", f'[ "$RELAY_ROLE" = review ] && exit 1; {HONEST}')
    assert verdicts(night.run(agent, "--reviewer=a", code=3)) == [("finished", None)] * 2


@slow
def test_a_usage_limit_is_waited_for_and_is_no_try(project):
    night = Night.start(project, run={"retryMinutes": 0.005})
    reviewer = night.reviewer("r", *["exit 75"] * 3, ACCEPTS)
    assert verdicts(night.run(night.agent("a", HONEST), reviewer, wait=True)) == [
        ("landed", "accepted")
    ]


@slow
def test_at_a_limit_another_reviewer_takes_over_or_the_work_waits(project):
    night = Night.start(project, tasks=2)
    flags = night.agent("a", HONEST), night.reviewer("r", "exit 75")

    report = night.run("T1", *flags, code=3)
    assert verdicts(report) == [("finished", None)] and "usage limit" in report["unavailable"]["r"]
    assert verdicts(night.run(*flags, night.reviewer("s", ACCEPTS))) == [("landed", "accepted")] * 2
    assert len(night.starts("r")) == 2


@slow
def test_a_reviewers_usage_counts_towards_the_cap(project, monkeypatch):
    night = Night.start(project, tasks=2)
    event = '{"type": "turn.completed", "usage": {"input_tokens": 900, "output_tokens": 200}}'
    night.tool("codex", monkeypatch, f"{ACCEPTS}; echo '{event}'")
    report = night.run(night.agent("a", HONEST), "--reviewer=codex", "--max-tokens=1000", code=3)

    assert (report["stopped"], report["usage"]["tokens"]) == ("max-tokens", 1100)


@slow
@pytest.mark.parametrize(
    ("function", "count"),
    [
        ("equip", 2),  # The reviewer's checkout is ready.
        ("read_answer", 1),
        ("note_review", 1),
        ("write_into_the_log", 1),
        ("remove_old_worktree", 1),
        ("bring_reviewers_tests", 2),
        ("attempt_the_task", 2),
        ("read_answer", 2),
        ("note_review", 2),
        ("_commit", 2),
        ("write_into_the_log", 2),
        ("advance", 1),
    ],
)
def test_after_a_kill_at_any_step_the_same_command_ends_alike(night, function, count):
    project = night.project
    review = f'if grep -q "earlier findings" "$HERE/r.$N.prompt"; then {ACCEPTS}; else {answers(missing())}; fi'
    flags = night.agent("a", HONEST), night.reviewer("r", review), "--attempts=1"
    killed = project.run(
        sys.executable, "-c", KILLED_AFTER, function, str(count), "run", *flags, check=False
    )
    assert killed.code == -9

    report = night.run(*flags)
    assert all(attempts <= 1 for _, _, attempts in outcomes(report).values())
    assert project.read("src/T001.txt") == "a\na\n" and night.done_entries() == 1
    assert "- Review: repaired | by r\n" in project.read("LOG.md")
    assert list(project.path.parent.glob("shop.worktrees/*")) == [] == project.dirty


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"[]",
        b"{}",
        b'{"findings": "none"}',
        b'{"findings": ["It is wrong"]}',
        b"[" * 100_000,
        b"\xff\x00\xfe",
    ],
    ids=range(7),
)
def test_a_broken_file_is_no_answer(tmp_path, content):
    (tmp_path / "relay-review.json").write_bytes(content)
    with pytest.raises(NoAnswer):
        read_answer(tmp_path, NO_SECRETS)


@pytest.mark.parametrize(
    "make", [os.mkfifo, os.mkdir, lambda path: path.symlink_to("../answer.json")]
)
def test_what_is_no_file_of_the_checkout_is_no_answer(tmp_path, make):
    (tmp_path / "answer.json").write_text('{"findings": []}')
    (tmp_path / "checkout").mkdir()
    make(tmp_path / "checkout/relay-review.json")
    with pytest.raises(NoAnswer):
        read_answer(tmp_path / "checkout", NO_SECRETS)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_answer_is_read_as_tools_really_write_it(tmp_path, encoding):
    finding = f'{{"kind": "Cheat", "why": "A\\n## B", "file": "{tmp_path}/a.py", "line": "3", "test": null}}'
    (tmp_path / "relay-review.json").write_text(f'{{"findings": [{finding}]}}\r\n', encoding)

    (found,) = read_answer(tmp_path, NO_SECRETS).findings
    assert (found.kind, found.why, found.evidence) == ("cheat", "A ## B", "a.py:3")
