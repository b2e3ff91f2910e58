"""What Finder and Explorer leave in folders, in a project whose .gitignore does not name it."""

import pytest
from projects import PYTHON, VITEST

from relay.workspace import clutter

BINARY = b"\0\5\26\7\0\2\0\0Mac OS X\xff"


def forget_the_ignore_lines(folder):
    folder.edit(".gitignore", ".DS_Store\n._*\nThumbs.db\n[Dd]esktop.ini\n", "")
    folder.git("commit", "-q", "-m", "Ignore less", "--", ".gitignore")


def scatter(folder):
    """Put clutter in every folder, relay's too, with a ._ twin beside everything."""
    found = [path.relative_to(folder.path) for path in folder.path.rglob("*")]
    found = [
        path for path in found if ".git" not in path.parts and not clutter.is_clutter(path.name)
    ]
    for path in found:
        names = (f"._{path.name}", ".DS_Store", "Thumbs.db", "desktop.ini")
        folder.write({path.with_name(name): BINARY for name in names})


def tracked_clutter(folder):
    return list(
        filter(clutter.is_clutter, folder.git("ls-tree", "-r", "--name-only", "HEAD").split())
    )


@pytest.mark.parametrize("is_ignored", [False, True])
def test_clutter_in_every_folder_changes_nothing_about_a_handoff(shop, is_ignored):
    if not is_ignored:
        forget_the_ignore_lines(shop)
    shop.write(PYTHON.solution)
    shop.ok("verify", "--gate")
    shop.write({"src/notes.txt": "Capped.\n"})
    scatter(shop)

    shop.ok("verify")
    said = shop.ok("session", "start") + shop.finish() + shop.ok("review")

    assert shop.committed() == {"LOG.md", "TASKS.md", "src/fee.py", "src/notes.txt"}
    assert not any(name in said for name in ("._", "DS_Store", "Thumbs", "desktop.ini"))
    assert shop.status() == "done"


def test_clutter_that_an_agent_staged_is_not_committed(begun):
    begun.write({".DS_Store": BINARY, "src/Thumbs.db": BINARY})
    begun.git("add", "--force", ".DS_Store", "src")

    begun.finish()

    assert tracked_clutter(begun) == []
    begun.ok("verify")


def test_a_twin_that_a_runner_would_take_for_a_test_is_kept_from_it(shop):
    shop.write({**PYTHON.solution, "tests/._fee_test.py": BINARY})

    shop.finish()

    assert tracked_clutter(shop) == []


def test_a_tracked_file_with_such_a_name_stays_the_users(begun):
    forget_the_ignore_lines(begun)
    begun.commit({"src/desktop.ini": "[one]\n"})
    begun.write({"src/desktop.ini": "[two]\n"})

    begun.finish()

    assert begun.git("show", "HEAD:src/desktop.ini") == "[two]"


def test_clutter_in_a_submodule_is_no_uncommitted_work(begun):
    begun.add_submodule("src/library", {"a.txt": "a\n"})
    begun.write({"src/library/.DS_Store": BINARY, "src/two.py": "y = 2\n"})

    assert "submodule" not in begun.finish()


def test_onboarding_neither_commits_nor_lists_clutter(repo):
    repo.commit(PYTHON.files | PYTHON.solution)
    scatter(repo)

    repo.ok("onboard")

    assert tracked_clutter(repo) == []
    assert "._" not in repo.read(".relay/manifest.json")
    assert repo.dirty == []


def test_a_folder_with_only_clutter_is_empty_enough_for_a_new_project(folder):
    folder.write({"Thumbs.db": BINARY, "._x": BINARY})

    folder.ok("init", "--preset", "minimal")

    assert tracked_clutter(folder) == []


def test_clutter_stops_neither_a_landing_nor_the_removal_of_its_worktree(project):
    forget_the_ignore_lines(project)
    project.ok("task", "add", "Make the folder a file")
    project.commit({"src/notes/a.txt": "a\n"})
    worktree = project.worktree()
    worktree.shell("rm -r src/notes && echo a > src/notes")
    worktree.finish()
    scatter(worktree)
    scatter(project)

    said = project.ok("land", "T1") + project.ok("clean", "--confirm")

    assert project.read("src/notes") == "a\n"
    assert not worktree.path.exists()
    assert "DS_Store" not in said


def test_a_worktree_gets_no_copy_of_a_twin_that_is_named_like_code(project):
    project.ok("task", "add", "Cap the fee")
    project.commit({"src/fee.py": ""})
    project.write({"src/._fee.py": BINARY})
    assert [path.name for path in (project.worktree() / "src").iterdir()] == ["fee.py"]


@pytest.mark.slow
def test_a_twin_is_neither_counted_as_a_test_nor_offered_for_the_commit(folder):
    shop = VITEST.start(folder)
    shop.write({"src/._a.test.js": BINARY})
    with_the_twin = shop.json("onboard")["suites"]
    red = shop.done()
    shop.write({"src/._a.test.js": None})

    assert with_the_twin == shop.json("onboard")["suites"]
    assert red.code == 1 and "--all" not in red.text
