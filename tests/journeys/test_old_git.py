"""The journeys that use git's newer commands where it has them, under git 2.34."""

import os

import pytest
from projects import PYTHON
from support import OLD_GIT, need

pytestmark = pytest.mark.slow

LINES = "".join(f"line {number}\n" for number in range(20))


@pytest.fixture(autouse=True)
def old_git(monkeypatch, clean_environment, folder):
    need(str(OLD_GIT))
    monkeypatch.setenv("PATH", f"{OLD_GIT.parent}{os.pathsep}{os.environ['PATH']}")
    assert folder.git("version").startswith("git version 2.34.")


@pytest.fixture
def two_branches(folder):
    """The worktrees of T001 and T002, which start from one commit."""
    folder.ok("init", "--preset", "minimal")
    folder.ok("task", "add", "One")
    folder.ok("task", "add", "Two")
    folder.commit({"src/a.txt": LINES})
    return folder.worktree("T1"), folder.worktree("T2")


def test_a_session_edits_a_test_and_is_formatted_by_the_hook(folder):
    shop = PYTHON.start(folder)
    shop.hook("pre-commit", "grep -q formatted src/fee.py || echo '# formatted' >> src/fee.py")
    shop.write(PYTHON.solution)
    shop.append("tests/test_cap.py", "\n\ndef test_more():\n    assert 1 + 1 == 2\n")
    base = shop.head

    assert "tests changed: tests/test_cap.py" in shop.finish()

    assert "# formatted" in shop.git("show", "HEAD:src/fee.py")
    shop.ok("verify", "--gate", "--base", base)
    git = [check for check in shop.json("doctor")["checks"] if check["id"] == "git"]
    assert [check["result"] for check in git] == ["pass"]


def test_a_first_briefing_and_a_park_that_clears_the_work(project):
    project.commit({"src/a.py": "# TODO: one\n# TODO: two\n# TODO: three\n"})
    briefing = project.ok("session", "start")
    assert "TODO: two" in briefing
    assert "TODO: three" not in briefing
    project.write({"src/a.py": None, "src/b.py": "half"})

    project.park("--clean")

    assert project.dirty == []


def test_land_sees_what_a_merge_changed_by_hand(project):
    project.ok("task", "add", "One")
    project.configure(ownership=[{"path": "src/lead", "rule": "coordinator_only"}])
    worktree = project.worktree()
    worktree.finish()
    project.commit({"src/b": ""})
    worktree.git("merge", "-q", "--no-commit", "main")
    worktree.commit({"src/lead": ""})

    assert "coordinator_only" in project.fails("land", "T1")


def test_branches_land_across_a_rename_and_are_cleaned_away(folder, two_branches):
    first, second = two_branches
    base = folder.head
    first.write({"src/a.txt": None, "src/b.txt": LINES})
    first.finish()
    second.edit("src/a.txt", "line 3\n", "three\n")
    second.finish(task="T2")
    assert folder.json("clean")["removable"] == []

    folder.ok("land", "T1")
    folder.ok("land", "T2")

    assert folder.read("src/b.txt") == LINES.replace("line 3\n", "three\n")
    assert (folder.status("T1"), folder.status("T2"), folder.dirty) == ("done", "done", [])
    folder.ok("verify", "--gate", "--base", base)
    assert len(folder.json("clean", "--confirm")["removable"]) == 2


def test_a_conflict_changes_nothing_and_only_a_squashed_branch_is_removable(folder, two_branches):
    for task, worktree in zip(("T1", "T2"), two_branches, strict=True):
        worktree.edit("src/a.txt", "line 3\n", f"{task}\n")
        worktree.finish(task=task)
    folder.git("merge", "--squash", "relay/T001")
    folder.commit()
    before = folder.contents(), folder.head

    assert "conflicts with main in src/a.txt" in folder.fails("land", "T2")

    assert (folder.contents(), folder.head) == before
    cleaned = folder.json("clean")
    assert cleaned["removable"] == [f"worktree {two_branches[0].path}"]
    assert list(cleaned["kept"].values()) == ["it has unmerged commits"]
