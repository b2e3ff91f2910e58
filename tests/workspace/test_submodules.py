"""Work in submodules is tested, committed and landed as it is."""

import shutil

import pytest
from support import Folder, posix_only

pytestmark = posix_only


def suite(script):
    return {"suites": [{"command": ["sh", "-c", script]}]}


def claim(project):
    project.ok("task", "add", "One")
    project.ok("claim")


def test_edits_inside_a_submodule_are_not_tested_until_committed_there(project):
    project.add_submodule("src/lib", {"v": "1"})
    project.configure(gate=suite("grep -q 2 src/lib/v"))
    claim(project)
    project.write({"src/lib/v": "2"})
    assert "not committed in that submodule" in project.done().text
    project.write({"src/a.py": ""})
    assert "src/lib/ is left out of the commit" in project.done().text

    Folder(project / "src/lib").commit()
    project.write({"src/lib/v": "3"})

    assert "uncommitted files inside a submodule" in project.finish()
    assert "src/lib" in project.committed()


@pytest.mark.parametrize("checkout", [(), ("--detach",)])
def test_a_worktree_has_its_submodules_and_their_commits_land(project, checkout):
    project.add_submodule("src/lib", {"v": "1"})
    project.configure(gate=suite("grep -q 2 src/lib/v"))
    project.ok("task", "add", "One")
    shutil.rmtree(project / "../library")
    tree = project.worktree()
    assert tree.read("src/lib/v") == "1"
    tree.git("checkout", "-q", *checkout)
    Folder(tree / "src/lib").commit({"v": "2"})
    tree.finish()

    assert "git submodule update" in project.ok("land", "T1")
    project.git("submodule", "update", "--init")
    project.ok("clean", "--confirm")

    assert (project.read("src/lib/v"), tree.path.exists()) == ("2", False)


def test_a_new_submodule_and_a_commit_in_a_nested_one_land(project, tmp_path):
    inner = project.clone("inner")
    project.add_submodule("src/lib", {"v": "1"})
    add = ("-c", "protocol.file.allow=always", "submodule", "add", "-q", inner.path)
    Folder(project / "src/lib").git(*add, "nested")
    Folder(project / "src/lib").commit()
    project.configure(gate=suite("test -f src/lib/nested/new && test -f src/added/verify"))
    project.ok("task", "add", "One")
    project.commit()
    tree = project.worktree()
    Folder(tree / "src/lib/nested").commit({"new": ""})
    Folder(tree / "src/lib").commit()
    tree.git(*add, "src/added")
    tree.finish()

    project.ok("land", "T1")

    project.git("-c", "protocol.file.allow=always", "submodule", "update", "--init", "--recursive")
    assert (project / "src/lib/nested/new").exists()


def test_a_submodule_that_cannot_be_copied_is_named(project):
    project.add_submodule("src/lib", {"v": "1"})
    project.git("submodule", "deinit", "-q", "src/lib")
    project.ok("task", "add", "One")

    assert "lacks the submodule src/lib" in project.ok("claim", "--worktree")


def test_a_submodule_that_moves_again_is_new_work(project):
    project.add_submodule("src/lib", {"v": "1"})
    Folder(project / "src/lib").commit({"v": "2"})
    claim(project)
    Folder(project / "src/lib").commit({"v": "3"})

    project.finish()
    assert "src/lib" in project.committed()
