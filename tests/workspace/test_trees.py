"""The short cuts in reading and building git's trees give what the long way gives."""

import pytest

from relay.state.tree import GitTree
from relay.workspace.repo import open_repo
from relay.workspace.stage import staging, tree_without_paths


@pytest.mark.parametrize("subfolder", ["", "apps/shop/"])
@pytest.mark.parametrize("others", [(), ("src/a.py", ".relay/manifest.json", "docs/LOG.md")])
def test_leaving_paths_out_of_a_tree_gives_the_tree_that_git_rm_does(repo, subfolder, others):
    names = ("LOG.md", ".relay/pending/1.md", *others)
    repo.commit({subfolder + name: name for name in names})
    opened, paths = open_repo(repo / subfolder), ("LOG.md", "TASKS.md", ".relay/pending")

    tree = tree_without_paths(opened, "HEAD", paths)

    opened.run("rm", "-r", "--cached", "--ignore-unmatch", *paths)
    assert tree == repo.git("write-tree")


@pytest.mark.parametrize("subfolder", ["", "apps/shop/"])
def test_reading_a_commit_lists_only_the_folders_that_are_asked_about(repo, subfolder):
    repo.commit({subfolder + name: name for name in ("LOG.md", "docs/a/b.md", "src/a.py")})
    # With its tree gone, any attempt to list `src` would fail.
    lost = repo.git("rev-parse", f"HEAD:{subfolder}src")
    (repo / f".git/objects/{lost[:2]}/{lost[2:]}").rename(repo / "lost")

    tree = GitTree(open_repo(repo / subfolder), "HEAD")

    assert tree.read("docs/a/b.md", limit=100) == b"docs/a/b.md"
    assert tree.list("docs/a") == ["docs/a/b.md"]
    assert "LOG.md" in tree.list(".")
    assert tree.is_folder("docs")
    assert not tree.exists("docs/b.md")


@pytest.mark.parametrize("add", [("add",), ("add", "--intent-to-add")], ids=" ".join)
def test_a_tree_built_on_head_has_nothing_that_was_only_staged(repo, add):
    repo.commit({"apps/shop/a.py": "a"})
    repo.write({"staged.txt": "outside the project"})
    repo.git(*add, "staged.txt")

    with staging(open_repo(repo / "apps/shop")) as stage:
        tree = stage.tree_of(repo.head, stage.status(), paths=[])

    assert tree == repo.git("rev-parse", "HEAD^{tree}")
