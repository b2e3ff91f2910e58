"""Renames that change only letter case, which git overlooks when core.ignorecase is set."""

import pytest

from relay.workspace import letter_case
from relay.workspace.repo import open_repo

FILES = {"src/Cap.txt": "cap\n", "src/Lib/a.txt": "a\n", "src/Lib/deep/b.txt": "b\n"}
RENAME = "cd src && mv Cap.txt t && mv t cap.txt && mv Lib t && mv t lib"


@pytest.fixture
def folding(project):
    project.ok("task", "add", "Rename")
    project.commit(FILES)
    project.git("config", "core.ignorecase", "true")
    return project


def in_src(folder, revision="HEAD"):
    return set(folder.git("ls-tree", "-r", "--name-only", f"{revision}:src").split())


def test_the_commit_has_the_new_names_of_files_and_folders(folding):
    folding.ok("claim", "T1")
    folding.shell(RENAME)
    folding.write({"src/lib/a.txt": "edited\n", "src/lib/new.txt": "new\n"})

    folding.finish()

    assert in_src(folding) == {"cap.txt", "lib/a.txt", "lib/deep/b.txt", "lib/new.txt"}
    assert folding.clone("fresh").read("src/lib/a.txt") == "edited\n"
    assert folding.dirty == []


def test_a_parked_rename_is_saved_and_cleared(folding):
    folding.ok("claim", "T1")
    folding.shell(RENAME)

    folding.park("--clean")

    assert {path.name for path in (folding / "src").iterdir()} == {"Cap.txt", "Lib"}
    assert in_src(folding, "relay/parked/T001") == {"cap.txt", "lib/a.txt", "lib/deep/b.txt"}


def test_a_rename_in_a_worktree_lands(folding):
    worktree = folding.worktree()
    worktree.shell(RENAME)
    worktree.finish()

    folding.ok("land", "T1")

    assert in_src(folding) == {"cap.txt", "lib/a.txt", "lib/deep/b.txt"}
    assert folding.dirty == []


def test_rejecting_a_rename_brings_the_old_names_back(folding):
    folding.ok("claim", "T1")
    folding.shell(RENAME)
    folding.finish()

    folding.ok("reject", "T1", "--why", "Keep the names")

    assert in_src(folding) == {"Cap.txt", "Lib/a.txt", "Lib/deep/b.txt"}
    assert {path.name for path in (folding / "src").iterdir()} == {"Cap.txt", "Lib"}
    assert folding.dirty == []


def test_a_spelling_from_before_the_claim_is_not_the_tasks_work(folding):
    folding.shell(RENAME)
    folding.ok("claim", "T1")
    folding.write({"src/other.txt": "other\n"})

    folding.finish()

    assert in_src(folding) == {"Cap.txt", "Lib/a.txt", "Lib/deep/b.txt", "other.txt"}


def test_an_edit_under_an_older_spelling_is_committed_under_gits(folding):
    if not (folding / "SRC").exists():
        pytest.skip("this disk tells upper case from lower")
    folding.shell(RENAME)
    folding.ok("claim", "T1")
    folding.write({"src/lib/a.txt": "edited\n", "src/lib/new.txt": "new\n"})

    folding.finish()

    assert folding.committed() == {"LOG.md", "TASKS.md", "src/Lib/a.txt", "src/Lib/new.txt"}


def test_a_new_file_joins_its_folder_as_git_spells_that(folding):
    folding.shell(RENAME)
    folding.write({"src/lib/more/new.txt": "new\n"})
    repo = open_repo(folding.path)

    status, on_disk = letter_case.respell(repo.status(), {}, letter_case.spellings_on_disk(repo))

    assert status.untracked == {"src/Lib/more/new.txt"}
    assert on_disk == {"src/Lib/more/new.txt": "src/lib/more/new.txt"}


def test_two_spellings_that_git_has_both_of_are_no_rename(folding):
    blob = folding.git("rev-parse", "HEAD:src/Cap.txt")
    for path in ("src/CAP.txt", "src/LIB/c.txt"):
        folding.git("update-index", "--add", "--cacheinfo", f"100644,{blob},{path}")
    folding.write({"src/Lib/c.txt": "cap\n"})

    assert letter_case.spellings_on_disk(open_repo(folding.path)) == {}
