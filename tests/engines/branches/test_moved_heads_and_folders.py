"""Worktrees and landings during a rebase, on a detached head, and after a folder is renamed."""

import shutil
from pathlib import Path

import pytest
from support import Folder, posix_only

pytestmark = posix_only


def claim(project):
    project.ok("task", "add", "One")
    project.ok("claim")


@pytest.mark.parametrize(
    ("begin", "end"),
    [
        ("-c sequence.editor=true rebase -i --exec=false HEAD^", "rebase --abort"),
        (
            "switch -qc top && git commit -q --allow-empty -m Top && git -c sequence.editor=true rebase -i --update-refs --exec=false HEAD~2",
            "rebase --abort",
        ),
        ("bisect start HEAD HEAD~2", "bisect reset"),
    ],
)
def test_landing_waits_for_a_base_that_is_being_rewritten(project, begin, end):
    project.ok("task", "add", "One")
    project.commit()
    project.worktree().finish()
    project.commit({"src/a": ""})
    project.run("sh", "-c", f"git {begin}", check=False)

    assert "main is being" in project.fails("land", "T1")
    project.git(*end.split())
    project.ok("land", "T1")


def test_a_task_finished_on_a_detached_head_can_land(project):
    project.ok("task", "add", "One")
    tree = project.worktree()
    tree.git("checkout", "-q", "--detach")
    assert project.worktree("T1", "--resume") == tree
    tree.write({"src/a": ""})

    assert "put on relay/T001" in tree.finish()
    assert project.json("task", "list", "--ready")["tasks"] == []
    project.ok("land", "T1")
    assert (project / "src/a").exists()


def test_a_detached_head_does_not_take_the_branch_from_its_own_commits(project):
    project.ok("task", "add", "One")
    project.commit()
    tree = project.worktree()
    tree.commit({"src/a": ""})
    tree.git("checkout", "-q", "--detach", "HEAD^")

    assert "git switch -c" in tree.done().text
    tree.git("switch", "-qc", "other")
    tree.finish()
    project.ok("land", "T1")


def test_a_claim_whose_checkout_fails_can_be_repeated(project):
    project.ok("task", "add", "One")
    project.commit({"src/a.bin": "a"})
    project.write({".git/info/attributes": "*.bin filter=f\n"})
    for key, value in (("clean", "cat"), ("smudge", "false"), ("required", "true")):
        project.git("config", f"filter.f.{key}", value)

    project.fails("claim", "--worktree")
    assert project.status() == "open"
    project.git("config", "filter.f.smudge", "cat")

    assert project.worktree().read("src/a.bin") == "a"


def test_claims_notes_and_holds_follow_a_renamed_folder(project):
    project.configure(protectedPaths=["src/a"])
    project.ok("note", "Before the claim", "--dead-end")
    claim(project)
    project.write({"src/a": ""})
    renamed = Folder(project.path.rename(project.path.with_name("renamed")))
    assert renamed.done().code == 3
    again = Folder(renamed.path.rename(project.path.with_name("again")))

    again.ok("approve", typed="y\n")

    assert "Before the claim" in again.read("LOG.md")


def test_a_worktree_whose_repository_was_renamed_says_how_to_mend_it(project):
    project.ok("task", "add", "One")
    project.write({".env": "A=1"})
    tree = project.worktree()
    renamed = Folder(project.path.rename(project.path.with_name("renamed")))

    fix = tree.done("--json").json["fix"]
    for command in fix.split("`")[1::2]:
        renamed.run("sh", "-c", command)

    assert tree.read(".env") == "A=1"
    tree.finish()
    renamed.ok("land", "T1")


@pytest.mark.parametrize("copied", ["the project", "the folder above"])
def test_a_copy_of_a_project_leaves_the_originals_worktree_alone(folder, copied):
    original = Folder(folder / "here/shop")
    folder.ok("init", original.path, "--preset", "minimal")
    original.ok("task", "add", "One")
    claimed = original.json("claim", "T1", "--worktree")
    tree = Folder(Path(claimed["worktree"]))
    tree.write({"src/a": "only in the original\n"})
    source = original.path if copied == "the project" else original.path.parent
    made = shutil.copytree(source, source.with_name("copy"), symlinks=True)
    copy = Folder(made if copied == "the project" else made / "shop")
    before = original.contents(skip=()), tree.contents(skip=())

    said = copy.ok("note", "In the copy", "--session", claimed["session"])
    said += copy.ok("session", "start") + copy.relay("rescue", "T1").text
    resumed = copy.relay("claim", "T1", "--resume", "--worktree")

    assert (original.contents(skip=()), tree.contents(skip=())) == before
    assert str(tree.path) not in said + resumed.text
    if copied == "the folder above":
        assert "belongs to the repository" in resumed.text
        shutil.move(made / "shop.worktrees/T001", made / "aside")
        copy.ok("claim", "T1", "--resume", "--worktree")
    Folder(copy.path.with_suffix(".worktrees") / "T001").finish()
    assert (original.contents(skip=()), tree.contents(skip=())) == before
