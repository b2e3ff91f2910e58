"""`relay review T --reviewer AGENT`, for work that was done while a person watched."""

import pytest
from scripted_agents import Night, answers, missing
from support import posix_only

pytestmark = posix_only


def test_landed_work_is_reviewed_and_nothing_is_committed(begun):
    night = Night.beside(begun)
    reviewer = night.reviewer("r", answers(missing("One")))
    assert "no finished work" in begun.fails("review", "T1", reviewer)
    assert "needs a task" in begun.fails("review", reviewer)
    begun.finish()
    begun.commit({"src/later.py": "y=2\n"})
    head = begun.head

    shown = begun.fails("review", "T1", reviewer, code=3)

    assert "Missing: Half of it is not there" in shown and "relay reject T001" in shown
    assert "+x=1" in night.prompt("r", 1) and "y=2" not in night.prompt("r", 1)
    assert (begun.head, begun.dirty) == (head, [])
    assert begun.json("task", "show", "T1")["task"]["reviewer"]["verdict"] == "disputed"


@pytest.mark.slow
def test_all_of_a_tasks_handoffs_are_reviewed_and_no_other_work(begun):
    night = Night.beside(begun)
    begun.ok("session", "end", "--summary", "Half")
    begun.commit({"src/other.py": "y=2\n"})
    begun.ok("claim", "T1")
    begun.write({"src/two.py": "z=3\n"})
    begun.finish()

    assert "accepted by r" in begun.ok("review", "T1", night.reviewer("r", answers()))
    diff = night.prompt("r", 1)
    assert "+x=1" in diff and "+z=3" in diff and "y=2" not in diff


@pytest.mark.slow
def test_work_on_a_branch_lands_with_its_verdict_or_is_held_by_it(project):
    night = Night.start(project)
    worktree = project.worktree()
    worktree.write({"src/one.py": "x=1\n"})
    worktree.finish()
    reviewer = night.reviewer("r", "true", "true", answers(missing()), answers())

    assert "wrote no relay-review.json" in project.fails("review", "T1", reviewer)
    project.fails("review", "T1", reviewer, code=3)
    assert "disputed by r" in project.fails("land", "T1")
    assert "Half of it" in project.fails("review", "T1", reviewer, code=3)
    worktree.commit({"src/one.py": "x=2\n"})
    project.ok("review", "T1", reviewer)
    project.ok("land", "T1")
    assert "- Review: repaired | by r\n" in project.read("LOG.md") and worktree.dirty == []
