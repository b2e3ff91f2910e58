"""Waiting for a person stops nothing: a run builds on held work, and lands in order."""

import shutil

import pytest
from scripted_agents import DONE, HONEST, Night, outcomes
from support import Folder

from relay.lifecycle import transitions
from relay.state.edit import editing
from relay.state.project import Project

# Each task adds a line to one file, so that each needs the work before it.
CHAINED = f'mkdir -p src; echo "$RELAY_TASK by $RELAY_MODEL" >> src/chain.txt; {HONEST}'


def standings(project):
    return {task["id"]: task["standing"] for task in project.json("task", "list")["tasks"]}


@pytest.fixture
def chain(project):
    """Three tasks, each after the one before. The first wants a sign-off."""
    night = Night.start(project, tasks=3)
    project.ok("task", "edit", "T1", "--acceptance", "person:It looks right")
    project.ok("task", "edit", "T2", "--after", "T1")
    project.ok("task", "edit", "T3", "--after", "T2")
    project.commit()
    return night


def first_night(chain, *flags):
    report = chain.run(chain.agent("a", CHAINED), *flags, code=3)
    assert [outcome for outcome, _, _ in outcomes(report).values()] == [
        "held",
        "finished",
        "finished",
    ]
    assert standings(chain.project) == {"T001": "held", "T002": "unlanded", "T003": "unlanded"}
    assert not (chain.project / "src/chain.txt").exists()


def test_one_night_finishes_the_chain_and_one_approval_and_one_run_land_it(chain):
    project = chain.project
    first_night(chain, "--jobs=2")
    assert "T001 Task 1" in chain.prompt("a", 2).partition("# Briefing")[0]
    assert "lands after T001" in project.fails("land", "T2")
    assert "T001" not in " ".join(project.json("review", "T2")["items"][0]["files"])

    project.commit({"src/mine.txt": "mine\n"})
    assert "It has landed on main" in project.ok("approve", "T1", typed="y\n")
    report = chain.run(chain.agent("idle", "exit 1"))
    assert [task["outcome"] for task in report["tasks"]] == ["landed", "landed"]
    assert chain.starts("idle") == [] and report["notices"] == []
    assert project.read("src/chain.txt") == "T001 by a\nT002 by a\nT003 by a\n"
    assert set(standings(project).values()) == {"done"} and project.dirty == []
    assert "Held" not in project.git("log", "--format=%s")
    assert project.git("branch", "--list", "relay/*") == ""
    assert "had landed already" in project.ok("land", "T2")

    project.ok("reject", "T3", "--why", "No")
    assert project.read("src/chain.txt") == "T001 by a\nT002 by a\n"


def test_after_a_rejection_none_of_that_code_reaches_the_base(chain):
    project = chain.project
    first_night(chain)
    assert "T002, T003" in project.ok("reject", "T1", "--why", "Wrong")
    assert standings(project) == {"T001": "ready", "T002": "waiting", "T003": "waiting"}
    assert "no longer stands" in project.fails("land", "T3")

    project.ok("task", "edit", "T1", "--acceptance", "")
    report = chain.run(chain.agent("b", CHAINED))
    assert {outcome for outcome, _, _ in outcomes(report).values()} == {"landed"}
    assert project.read("src/chain.txt") == "T001 by b\nT002 by b\nT003 by b\n"
    assert "T001 by a" not in project.git("log", "-p", "main", "--", "src")
    assert project.read("src/T001.txt") == "b\n"
    assert project.read("src/T002.txt") == "a\nb\n"  # Its own earlier work came along.


def test_a_claim_by_hand_also_leaves_the_rejected_work_behind(chain):
    project = chain.project
    first_night(chain)
    project.ok("reject", "T1", "--why", "Wrong")
    project.ok("task", "drop", "T1")
    tree = project.worktree("T2")
    assert (tree / "src/T002.txt").exists() and not (tree / "src/T001.txt").exists()
    tree.finish(task="T002")
    project.ok("land", "T2")
    assert "T001" not in project.git("log", "-p", "main", "--", "src")


def test_several_holds_are_approved_in_the_order_in_which_they_build_on_each_other(chain):
    project = chain.project
    project.ok("task", "edit", "T2", "--acceptance", "person:This too")
    project.commit()
    chain.run(chain.agent("a", CHAINED), code=3)
    project.ok("approve", "T3", "T2", "T1", typed="y\ny\n")
    assert project.read("src/chain.txt") == "T001 by a\nT002 by a\nT003 by a\n"


def test_with_no_land_approved_work_stays_on_its_branch(chain):
    first_night(chain)
    assert "relay land T001" in chain.project.ok("approve", "T1", "--no-land", typed="y\n")
    assert set(standings(chain.project).values()) == {"unlanded"}


def test_work_that_is_held_for_anything_else_is_not_built_on(project):
    night = Night.start(project, tasks=2, protectedPaths=["src/T001.txt"])
    project.ok("task", "edit", "T2", "--after", "T1")
    report = night.run(night.agent("a", HONEST), code=3)
    assert report["not_taken"] == {"T002": "it waits for T001"}


def test_settings_come_from_the_base(project):
    night = Night.start(project, tasks=2)
    project.ok("task", "edit", "T2", "--after", "T1")
    tree = project.worktree("T1")
    tree.configure(commit=False, protectedPaths=["docs/"])
    assert tree.done().code == 3
    project.ok("approve", "T1", "--no-land", typed="y\n")
    night.run(night.agent("a", f'cp .relay/manifest.json "$HERE"; {HONEST}'), code=3)
    assert (night.folder / "manifest.json").read_text() == project.read(".relay/manifest.json")
    project.ok("land", "T1")
    project.ok("land", "T2")
    assert "docs/" in project.read(".relay/manifest.json")


@pytest.mark.parametrize(
    ("more", "outcome"), [(":", "landed"), ("echo more >> src/T001.txt", "held")]
)
def test_an_approval_survives_a_newer_base_while_the_changes_are_the_same(project, more, outcome):
    night = Night.start(project)
    project.ok("task", "edit", "T1", "--acceptance", "person:It looks right")
    project.commit({"src/changes.txt": "# Changes\n"})
    resolve = f"sed -i '/^[<=>]\\{{7\\}}/d' src/changes.txt; {more}; {DONE}"
    agent = night.agent("a", f"echo '- A' >> src/changes.txt; {HONEST}", resolve)
    night.run(agent, code=3)
    project.commit({"src/changes.txt": "# Changes\n- Mine\n"})
    assert "has not landed" in project.ok("approve", "T1", typed="y\n")
    assert outcomes(night.run(agent, code=0 if outcome == "landed" else 3))["T001"][0] == outcome


def test_reopened_work_does_not_land_and_nor_does_what_was_built_on_it(chain):
    project = chain.project
    first_night(chain)
    assert "relay reject T001" in project.fails("task", "edit", "T1", "--reopen")
    project.ok("approve", "T1", "--no-land", typed="y\n")
    project.ok("task", "edit", "T1", "--reopen")
    assert "was reopened" in project.fails("land", "T1")
    assert "no longer stands" in project.fails("land", "T2")


def test_a_held_task_whose_foundation_was_dropped_can_be_claimed_with_its_work(chain):
    project = chain.project
    project.ok("task", "edit", "T2", "--acceptance", "person:This too")
    project.commit()
    chain.run("T1", "T2", chain.agent("a", HONEST), code=3)
    project.ok("task", "drop", "T1")
    assert standings(project)["T002"] == "ready"
    tree = project.worktree("T2")
    assert (tree / "src/T002.txt").exists() and not (tree / "src/T001.txt").exists()
    assert tree.done("--json", task="T002").json["holds"] == ["T002 awaits your sign-off: This too"]


def test_a_branch_with_held_work_fails_in_ci_until_that_is_approved(chain):
    project = chain.project
    project.configure(pullRequests=True)
    chain.run("T1", "T2", chain.agent("a", HONEST), code=3)
    tree = Folder(project.path.with_name("shop.worktrees") / "T002")
    assert "also has the work of T001" in tree.ok("review", "--format", "pr")
    assert "held work of T001" in tree.fails("verify", "--gate", "--base", "main")

    project.ok("approve", "T1", typed="y\n")
    project.git("merge", "-q", "relay/T001")
    tree.git("merge", "-q", "--no-edit", "main")
    tree.ok("verify", "--gate", "--base", "main")


@pytest.mark.slow
def test_starting_over_ends_a_holds_claim_in_a_copy_whose_original_has_that_worktree(chain):
    first_night(chain)
    original = chain.project.path
    copy = Folder(shutil.copytree(original, original.parent / "copy", symlinks=True))

    with editing(Project(copy.path)) as edit:
        transitions.start_over(edit, "T001", "")
    assert not (copy / ".relay/claims/T001.lock").exists()
    assert (original / ".relay/claims/T001.lock").exists()
