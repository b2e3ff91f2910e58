"""The story that a run keeps of itself, and the board that it keeps current."""

import json
import os
import shutil
import signal
import time

import pytest
from scripted_agents import DONE, HONEST, WORK, Night, answers, missing, outcomes, prints
from support import SAMPLES, TOKEN, posix_only, wait_until

from relay.engines.run import live_board, loop
from relay.state import run_history
from relay.state.project import Project
from relay.state.run_history import past_runs

pytestmark = posix_only
slow = pytest.mark.slow

HANG = 'echo working; echo $$ > "$HERE/agent.pid"; exec sleep 600'
BOARD = ".relay/run/board.html"


@pytest.fixture
def night(project):
    return Night.start(project)


def stories(project):
    return past_runs(Project(project.path))


def attempts_of(task):
    return [(one.agent, one.role, one.ending) for one in task.attempts]


def test_a_limit_a_crash_red_tests_and_a_verdict_each_read_as_what_they_are(night, monkeypatch):
    events = (SAMPLES / "clients/claude-stream-errors.jsonl").read_text().splitlines()[:2]
    claude = night.tool("claude", monkeypatch, f"{prints(*map(json.loads, events))}; exit 1")
    crash = f"{WORK}; echo Starting; echo 'usage limit reached' >&2; exit 7"
    turns = (crash, f"echo broken > src/b; {DONE}; true", f"rm src/b; {DONE}")
    report = night.run(claude, night.agent("a", *turns), night.reviewer("r", answers()))

    (story,) = stories(night.project)
    (task,) = story.tasks
    assert (story.state, story.stopped) == ("ended", "nothing-ready")
    assert story.began <= task.attempts[0].began <= story.ended
    assert {"tokens": story.tokens, "cost": story.cost} == report["usage"] and story.cost
    assert "usage limit" in story.paused["claude"] and list(story.paused) == ["claude"]
    assert (task.task, task.title, task.outcome) == ("T001", "Task 1", "landed")
    assert attempts_of(task) == [
        ("claude", "author", "limit"),
        ("a", "author", "crashed"),
        ("a", "author", "exited"),
        ("a", "author", "exited"),
        ("r", "reviewer", "exited"),
    ]
    limit, crashed, *others = task.attempts
    assert limit.in_words == "met a usage limit" and "claude is paused until" in limit.result
    assert limit.cost == story.cost and crashed.cost is None and others[1].seconds > 0
    assert (crashed.in_words, crashed.result) == (
        "crashed: it exited with code 7",
        "made no handoff",
    )
    assert night.project.read(crashed.output) == "usage limit reached\n"
    assert [one.result.partition(":")[0] for one in others] == [
        "did not pass the gate",
        "finished the task",
        "accepted by r",
    ]


@slow
def test_the_planner_and_a_reviewer_that_fails_are_in_the_story(night):
    night.project.append("SPEC.md", "\n- [ ] Fees are capped\n")
    night.project.commit()
    plans = 'relay task add "Cap the fee" --spec 1 --blocked "At what?"'
    reviewer = night.reviewer("r", "exit 2", answers(missing()))
    night.run(night.agent("a", plans, HONEST), reviewer, "--plan", code=3)
    plan, task = stories(night.project)[0].tasks
    assert (plan.task, plan.outcome, plan.reason) == ("plan", "planned", "Planned T002")
    assert attempts_of(plan) == [("a", "planner", "exited")]
    assert [(one.ending, one.result) for one in task.attempts if one.role == "reviewer"] == [
        ("crashed", "gave no usable answer"),
        ("exited", "sent back by r"),
        ("exited", "disputed by r"),
    ]
    assert task.outcome == "held" and "Half of it" in task.reason


@slow
@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        (signal.SIGTERM, ("ended", "interrupted", "parked", "stopped")),
        (signal.SIGKILL, ("died", "died", "cut-off", "cut-off")),
    ],
)
def test_the_story_and_the_board_follow_a_run_that_is_ended_by_a_signal(night, sent, expected):
    project = night.project
    with project.spawn("run", night.agent("lengthy", HANG), "--no-wait") as runner:
        try:
            wait_until(lambda: (project / BOARD).exists() and "01-lengthy" in project.read(BOARD))
            (story,) = stories(project)
            assert (story.state, story.ended, story.tasks[0].outcome) == ("working", "", "")
        finally:
            runner.send_signal(sent)
            runner.communicate(timeout=60)
    (story,) = stories(project)
    (attempt,) = story.tasks[0].attempts
    assert (story.state, story.stopped, story.tasks[0].outcome, attempt.ending) == expected
    assert project.read(attempt.output) == "working\n"
    wait_until(lambda: f'"state":"{story.state}"' in project.read(BOARD))


def test_a_run_that_is_refused_or_fails_after_it_began_says_why(night, monkeypatch):
    agent = night.agent("a", HONEST)
    night.project.fails("run", "--agent=a=no-such-program", "--no-wait")
    assert stories(night.project) == []

    night.project.commit({"src/old.txt": "broken"})
    night.project.fails("run", agent, "--no-wait")
    monkeypatch.setattr(loop, "remove_abandoned", lambda project: (project.root / "gone").stat())
    night.project.fails("run", agent, "--no-wait")
    failed, red = stories(night.project)
    assert (red.state, red.stopped) == ("ended", "base-red") and "already red" in red.why_stopped
    assert (failed.state, failed.stopped) == ("ended", "error")
    assert (night.project / BOARD).exists()


def test_the_story_holds_no_secret_nor_part_of_one(night, monkeypatch):
    password = "".join(reversed("correct-horse-battery"))
    monkeypatch.setenv("SHOP_PASSWORD", password)
    # A tool's last words are cut at 300 characters, here in the middle of the password.
    leak = f'echo "{"x " * 142}$SHOP_PASSWORD {TOKEN}" >&2; exit 1'
    night.run(night.agent("a", leak), code=3)
    (record,) = (night.project / ".relay/run/history").iterdir()
    assert "x x x" in record.read_text()
    assert password[:10] not in record.read_text() and TOKEN not in record.read_text()


def test_old_stories_go_but_idle_runs_do_not_push_a_night_out(night, monkeypatch):
    monkeypatch.setattr(run_history, "_RUNS_KEPT", 1)
    monkeypatch.setattr(run_history, "_IDLE_RUNS_KEPT", 2)
    for _ in range(5):
        night.run(night.agent("a", HONEST))
    assert [len(story.tasks) for story in stories(night.project)] == [0, 0, 1]


@pytest.mark.parametrize(
    "damage",
    [
        "",
        "[" * 100_000,
        '{"pid": 1, "started_as": "", "story": 5}',
        '{"pid": 1, "started_as": "", "story": {"id": "a", "began": "yesterday"}}',
    ],
    ids=["empty", "deep", "shape", "time"],
)
def test_a_damaged_story_stops_neither_a_run_nor_the_board(project, damage):
    project.ok("board")
    project.write({".relay/run/history/1-damaged.json": damage})
    assert stories(project) == []
    report = Night.beside(project).run("--agent=a=true")
    assert report["board"] and not report["notices"] and len(stories(project)) == 1


@slow
def test_no_story_points_at_output_that_was_deleted(night):
    project, agent = night.project, night.agent("a", HONEST)
    night.run(agent)
    output = project / stories(project)[0].tasks[0].attempts[0].output
    shutil.move(output, night.folder / "kept")
    assert stories(project)[0].tasks[0].attempts[0].output == ""

    os.utime(output.parent, (0, time.time() - 15 * 24 * 60 * 60))
    night.run(agent)
    project.write({str(output): "A later attempt's, under the same name"})
    assert stories(project)[1].tasks[0].attempts[0].output == ""


def test_the_report_names_the_board_and_the_way_to_settle_what_waits(project):
    night = Night.start(project, protectedPaths=["src/T001.txt"])
    text = project.fails("run", night.agent("a", HONEST), "--no-wait", code=3)
    assert str(project / BOARD) in text and "`relay review --each`" in text
    assert "no other task is ready" in project.read(BOARD)


def test_a_board_or_a_story_that_cannot_be_written_stops_nothing_and_is_said_once(
    night, monkeypatch
):
    monkeypatch.setattr(live_board, "_SECONDS_TO_GATHER", 0)
    night.project.ok("board")
    night.project.write({BOARD: "Someone else's page", ".relay/run/history": "Not a folder"})
    ran = night.project.relay("run", night.agent("a", HONEST), "--no-wait", "--json")
    assert ran.code == 0 and outcomes(ran.json) == {"T001": ("landed", "a", 1)}
    assert ran.err.count("board could not be written") == 1 and ran.json["board"] == ""
    assert ran.err.count("story could not be stored") == 1 and len(ran.json["notices"]) == 2


def test_a_burst_of_events_costs_one_page(project, monkeypatch):
    pages, write = [], live_board.board
    monkeypatch.setattr(live_board, "_SECONDS_TO_GATHER", 0.5)
    monkeypatch.setattr(live_board, "board", lambda root: pages.append(root) or write(root))
    board = live_board.LiveBoard(project.path, on_failure=pytest.fail)
    for _ in range(100):
        board.mark_as_stale()
    wait_until((project / BOARD).exists)
    assert board.close() == str(project / BOARD) and len(pages) == 2


def test_a_program_that_exits_with_the_code_of_its_held_handoff_has_not_crashed(night):
    night.project.ok("task", "edit", "T1", "--acceptance", "person:It looks right")
    night.project.commit()
    night.run(night.agent("a", HONEST), code=3)

    (attempt,) = stories(night.project)[0].tasks[0].attempts
    assert (attempt.ending, attempt.in_words) == ("exited", "exited with code 3")


@slow
def test_an_attempt_that_the_gate_turned_down_has_the_gates_own_reason(project):
    project.commit({"tests/test_old.py": "def test_old():\n    pass\n"})
    project.configure(gate={"suites": [{"command": ["pytest"], "runner": "pytest"}]})
    project.ok("task", "add", "One", "--acceptance", "test:tests/test_one.py")
    project.commit()
    night = Night.beside(project)
    night.run(night.agent("a", HONEST), "--attempts=1", code=3)

    (attempt,) = stories(project)[0].tasks[0].attempts
    assert "tests/test_one.py" in attempt.result and "red" not in attempt.result.split()


@pytest.mark.parametrize(
    ("command", "outcome"),
    [("relay task drop T1", "dropped"), (r"sed -i.old 's/- \[.\] T001/- [x] T001/' TASKS.md", "closed")],
)  # fmt: skip
def test_a_task_that_a_person_closes_meanwhile_awaits_nobody(night, command, outcome):
    by_a_person = f'(cd "$MAIN"; unset RELAY_TASK RELAY_SESSION RELAY_MODEL RELAY_ROLE; {command})'
    report = night.run(night.agent("a", f"{WORK}; {by_a_person}"))
    assert outcomes(report)["T001"][0] == stories(night.project)[0].tasks[0].outcome == outcome
    assert not (night.project / "src/T001.txt").exists()
