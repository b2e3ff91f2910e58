"""TASKS.md and LOG.md in git's merges, with and without relay's driver."""

import pytest

from relay.documents.log import Log
from relay.documents.tasks import DONE, TaskList


@pytest.fixture
def neighbours(project):
    """Two branches that each finished one of two neighbouring tasks."""
    for title in ("One", "Two"):
        project.ok("task", "add", title, "--acceptance", "It works")
    project.commit()
    project.git("checkout", "-q", "-b", "side")
    project.ok("decide", "On the side", "--why", "Because")
    project.finish(task="T2")
    project.git("checkout", "-q", "main")
    project.ok("decide", "On main", "--why", "Because")
    project.finish()
    return project


def assert_both_whole(project):
    assert [
        (t.id, t.mark, t.acceptance)
        for t in sorted(TaskList(project.read("TASKS.md")), key=lambda t: t.id)
    ] == [
        ("T001", DONE, "It works"),
        ("T002", DONE, "It works"),
    ]
    assert [bool(entry.receipt) for entry in Log(project.read("LOG.md"))] == [True, True]
    assert project.read("DECISIONS.md").count("- Why: Because\n- Status: current\n") == 2
    project.ok("verify")


@pytest.mark.parametrize("command", ["merge", "rebase", "cherry-pick"])
def test_the_driver_merges_neighbouring_tasks(neighbours, command):
    neighbours.git(command, "side")

    assert_both_whole(neighbours)


@pytest.mark.parametrize("committed", [False, True])
def test_without_relay_git_leaves_markers_that_sync_resolves(neighbours, monkeypatch, committed):
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "/usr/bin:/bin")
        assert neighbours.run("git", "merge", "side", check=False).code == 1
    assert "<<<<<<<" in neighbours.read("LOG.md")
    if committed:
        neighbours.commit()

    neighbours.fails("sync", "--check")
    neighbours.ok("sync")

    assert_both_whole(neighbours)


def test_an_id_on_another_branch_is_not_given_out(project):
    project.git("checkout", "-q", "-b", "side")
    project.ok("task", "add", "On the side")
    project.commit()
    project.git("checkout", "-q", "main")

    assert project.clone("fresh").json("task", "add", "Here")["task"]["id"] == "T002"


def clone_with_the_same_ids(project):
    """Give the project and a clone of it each its own T001, and a task that waits for that."""
    clone = project.clone("offline")
    for place, name in ((project, "Published"), (clone, "Offline")):
        place.ok("session", "start")
        place.ok("task", "add", name)
        place.ok("task", "add", f"After {name}", "--after", "T1")
    return clone


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
def test_colliding_ids_are_renumbered_with_their_entries_and_dependants(project, how):
    clone = clone_with_the_same_ids(project)
    for place, name in ((project, "Published"), (clone, "Offline")):
        place.ok("session", "end", "--done", "T1", "--summary", f"Did {name}")
    clone.git("pull", "-q", how)
    assert clone.check("R13")["result"] == "error"

    clone.ok("sync")

    tasks = {task["title"]: task for task in clone.json("task", "list")["tasks"]}
    assert tasks["Published"]["id"] == "T001"
    for name in ("Published", "Offline"):
        assert tasks[f"After {name}"]["after"] == [tasks[name]["id"]]
        (entry,) = clone.json("task", "show", tasks[name]["id"])["history"]
        assert entry.endswith(f"Did {name}")
    assert "Was: T001" in clone.read("TASKS.md")
    assert {clone.check(rule)["result"] for rule in ("R9", "R10", "R13")} == {"pass"}


@pytest.mark.parametrize(
    ("command", "is_done_first", "change", "expected"),
    [
        ("merge", False, ("--notes", "new"), ("One", "done", "new")),
        ("merge", False, ("--title", "Uno"), ("Uno", "done", "old")),
        ("merge", True, ("--reopen",), ("One", "open", "old")),
        # A rebase does not say which notes came first, so both stay.
        ("rebase", False, ("--notes", "new"), ("One", "done", "new\nold")),
        ("rebase", True, ("--reopen",), ("One", "open", "old")),
    ],
)
def test_a_task_that_was_edited_here_and_archived_there_stays_one_task(
    project, command, is_done_first, change, expected
):
    project.ok("task", "add", "One", "--notes", "old")
    if is_done_first:
        project.finish()
    project.commit()
    project.git("checkout", "-q", "-b", "side")
    if not is_done_first:
        project.finish()
    project.ok("archive", "--keep", "0")
    project.commit()
    project.git("checkout", "-q", "main")
    project.ok("task", "edit", "T1", *change)
    project.commit()
    project.git(command, "side")

    project.ok("sync")

    (task,) = project.json("task", "list")["tasks"]
    assert (task["id"], task["title"], task["status"], task["notes"]) == ("T001", *expected)
    assert "T001" not in project.read(".relay/archive/TASKS.md")
    project.ok("verify")


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
def test_dependants_follow_a_task_whose_id_an_archived_one_has(project, how):
    clone = clone_with_the_same_ids(project)
    clone.commit()
    project.finish()
    project.ok("archive", "--keep", "0")
    project.commit()
    clone.git("pull", "-q", how)

    clone.ok("sync")

    tasks = {task["title"]: task for task in clone.json("task", "list")["tasks"]}
    assert tasks["After Offline"]["waiting_for"] == [tasks["Offline"]["id"]] != ["T001"]
    assert tasks["After Published"]["after"] == ["T001"]
    assert "Means" not in clone.read("TASKS.md")
