"""`relay answer`, and the questions that agents leave."""

import pytest
from scripted_agents import HONEST, Night, answers, outcomes
from support import posix_only

LONG = "Round down. " * 400 + "\n- [ ] T099 Not a task\nBlocked: not a field\nThe end."


def test_each_question_and_answer_stays_on_the_task_whole(project):
    project.ok("task", "add", "Round the fee", "--blocked", "Up or down?")
    assert "`relay answer T001" in project.ok("run", "--agent=a=true", "--dry-run")
    project.ok("answer", "T1", LONG)
    project.ok("task", "edit", "T1", "--blocked", "And for refunds?")
    project.ok("answer", "T1", "Up")

    (task,) = project.json("task", "list")["tasks"]
    assert task["standing"] == "ready"
    assert (
        task["answers"]
        == f"Question: Up or down?\nAnswer: {LONG.replace(' ' + chr(10), chr(10))}\nQuestion: And for refunds?\nAnswer: Up"
    )
    assert "The end." in project.ok("claim", "T1")
    assert "Up or down?" in project.ok("session", "start")


def test_with_no_question_or_no_answer_nothing_changes(project):
    project.ok("task", "add", "Round the fee")
    before = project.read("TASKS.md")
    assert "--append-notes" in project.fails("answer", "T1", "Down")
    assert "missing" in project.fails("answer", "T1", " ")
    assert project.read("TASKS.md") == before


@posix_only
@pytest.mark.slow
@pytest.mark.parametrize("pull_requests", [False, True])
@pytest.mark.parametrize("asks", ['relay session end --blocked "Up or down?"', "echo Up or down?"])
def test_the_next_agent_and_its_reviewer_get_the_answer(project, asks, pull_requests):
    night = Night.start(project, pullRequests=pull_requests)
    flags = night.agent("a", asks, HONEST), night.reviewer("r", answers()), "--attempts=1"
    night.run(*flags, code=3)
    if not pull_requests:
        assert "Up or down?" in project.ok("review")

    project.ok("answer", "T1", LONG)

    assert outcomes(night.run(*flags))["T001"][0] == ("finished" if pull_requests else "landed")
    for prompt in (night.prompt("a", 2), night.prompt("r", 1)):
        assert "Up or down?" in prompt and prompt.count("Round down.") >= 400
