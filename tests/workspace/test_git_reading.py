"""A `Stage` reads from one running git. It must answer as a `Repo` does, which asks git anew."""

import os
import random
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from relay.errors import GitError
from relay.workspace import batches
from relay.workspace.git import Git
from relay.workspace.git_version import git_is_at_least
from relay.workspace.repo import ABSENT, open_repo
from relay.workspace.stage import set_entries, staging, store_blob, store_commit

# Each can be a file or a folder. git sorts "a/" between "a.b" and "a0".
NAMES = ("a", "a.b", "a0", "app", "b c", "é", "line\nbreak", "tab\there", "\udcff")
FORMATS = {
    "sha1": (),
    "sha256": ("--object-format=sha256",),
    "reftable": ("--ref-format=reftable",),
}


@pytest.fixture(params=FORMATS)
def any_repo(request, folder):
    if request.param == "reftable" and not git_is_at_least(2, 45):
        pytest.skip("reftable came with git 2.45")
    folder.git("init", "-q", "-b", "main", *FORMATS[request.param])
    folder.commit({"README.md": "# shop\n", "app/main.py": "x = 1\n"})
    return folder


def running_gits():
    return [child for child in psutil.Process().children() if child.name() == "git"]


def loose_object(repo, name):
    object_id = repo.git("rev-parse", name)
    path = repo / f".git/objects/{object_id[:2]}/{object_id[2:]}"
    path.chmod(0o644)
    return object_id, path


def random_entries(chance, blobs, commit):
    """Entries of which none lies inside another."""
    entries = {}
    for _ in range(12):
        path = "/".join(chance.choices(NAMES, k=chance.randint(1, 3)))
        mode = chance.choice(("100644", "100644", "100755", "120000", "160000"))
        if not any(
            f"{path}/".startswith(f"{one}/") or one.startswith(f"{path}/") for one in entries
        ):
            entries[path] = (mode, commit if mode == "160000" else chance.choice(blobs), path)
    return list(entries.values())


@pytest.mark.parametrize("subfolder", ["", "app"])
def test_random_trees_are_listed_compared_and_edited_as_git_does(any_repo, subfolder):
    repo, chance = open_repo(any_repo / subfolder), random.Random(1)
    blobs = [store_blob(repo, content) for content in (b"", b"one\n", b"\0\n\xff")]
    with staging(repo) as stage:
        old = stage.empty_tree
        assert old == repo.empty_tree
        for _ in range(10):
            entries = random_entries(chance, blobs, repo.head())
            stage.reset(old)
            set_entries(stage, entries)
            new = stage.tree()

            assert stage.tree_with(old, entries) == new
            assert stage.changes(old, new) == repo.changes(old, new)
            assert stage.changes(new, "HEAD") == repo.changes(new, "HEAD")
            assert stage.tree_with(new, [one.old_entry for one in stage.changes(old, new)]) == old
            assert stage.files_in(new) == repo.files_in(new)
            assert stage.entries_at_top(new) == repo.entries_at_top(new)
            assert stage.entries_in(new, whole=True) == repo.entries_in(new, whole=True)
            old = new
        ids = [*blobs, "0" * len(old)]
        assert stage.blobs(ids) == repo.blobs(ids)


def test_a_ref_that_moves_or_is_packed_is_read_anew(any_repo):
    with staging(open_repo(any_repo.path)) as stage:
        assert stage.resolve("side") is None
        for number in range(3):
            any_repo.commit({f"{number}.txt": "new"})
            any_repo.git("branch", "-f", "side")
            if number:
                any_repo.git("gc", "-q", "--prune=now")

            assert stage.head() == stage.resolve("side") == any_repo.git("rev-parse", "HEAD")
            assert f"{number}.txt" in stage.files_in("side")
        any_repo.git("branch", "-D", "side")
        assert stage.resolve("side") is None


@pytest.mark.parametrize("name", ["no such name", "HEAD\nHEAD", "--all", "HEAD^{tree}", "\udcff"])
def test_what_is_no_commit_resolves_to_none_and_leaves_the_next_answer_right(repo, name):
    with staging(open_repo(repo.path)) as stage:
        assert stage.resolve(name) is None
        assert stage.files_in("HEAD") == ["README.md"]


def test_a_linked_worktree_has_its_own_head(repo, tmp_path):
    first = repo.git("rev-parse", "HEAD")
    repo.git("worktree", "add", "-q", str(tmp_path / "linked"))
    repo.commit({"later.txt": "later"})

    with staging(open_repo(tmp_path / "linked")) as stage:
        assert stage.head() == first


def test_a_partial_and_shallow_clone_fetches_what_it_lacks(repo, tmp_path):
    repo.commit({"docs/a.md": "text"})
    repo.git("config", "uploadpack.allowFilter", "true")
    options = ("--filter=tree:0", "--depth=1", "--no-checkout")
    repo.git("clone", "-q", *options, repo.path.as_uri(), str(tmp_path / "clone"))

    with staging(open_repo(tmp_path / "clone")) as stage:
        assert stage.blobs([stage.entries_in("HEAD")["docs/a.md"].blob]) == [b"text"]
        assert stage.resolve("HEAD~1") is None


def test_an_old_trees_odd_mode_is_no_change(repo):
    opened = open_repo(repo.path)
    content = b"100664 README.md\0" + bytes.fromhex(repo.git("rev-parse", "HEAD:README.md"))
    odd = opened.text("hash-object", "-w", "--literally", "-t", "tree", "--stdin", stdin=content)

    with staging(opened) as stage:
        assert stage.changes(odd, "HEAD") == opened.changes(odd, "HEAD") == []


def test_new_trees_stay_in_quarantine_until_they_are_kept(repo):
    opened = open_repo(repo.path)
    with staging(opened, quarantine=True) as stage:
        tree = stage.tree_with("HEAD", [("100644", store_blob(stage, b"new"), "src/new.txt")])
        assert stage.files_in(tree) == ["README.md", "src/new.txt"]
        assert not opened.has_object(tree)

        kept = stage.keep_objects()
        smaller = kept.tree_with(tree, [(ABSENT, "", "README.md")])

    assert opened.files_in(store_commit(opened, smaller, [], "Kept")) == ["src/new.txt"]


@pytest.mark.parametrize("damage", ["gone", "garbled", "cut off"])
def test_a_damaged_object_is_an_error_and_others_can_still_be_read(repo, damage):
    repo.commit({"src/a.txt": random.Random(1).randbytes(100_000).hex(), "lib/b.txt": "b"})
    blob, blob_file = loose_object(repo, "HEAD:src/a.txt")
    _, tree_file = loose_object(repo, "HEAD:lib")
    for path in (blob_file, tree_file):
        if damage == "gone":
            path.unlink()
        else:
            path.write_bytes(b"nonsense" if damage == "garbled" else path.read_bytes()[:-20])

    with staging(open_repo(repo.path)) as stage:
        with pytest.raises(GitError):
            stage.blobs([blob])
        with pytest.raises(GitError):
            stage.files_in("HEAD")
        with pytest.raises(GitError):
            stage.changes("HEAD~1", "HEAD")
        assert stage.files_in("HEAD~1") == ["README.md"]


def test_threads_get_their_own_answers(repo):
    opened = open_repo(repo.path)
    contents = [b"%d" % number * 30_000 for number in range(8)]
    ids = [store_blob(opened, content) for content in contents]

    with staging(opened) as stage, ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(lambda blob: set(stage.blobs([blob] * 50)), ids))

    assert answers == [{content} for content in contents]


def test_one_git_reads_and_one_writes_and_none_outlives_the_block(repo):
    with pytest.raises(KeyError), staging(open_repo(repo.path)) as stage:
        for number in range(5):
            blob = stage.entries_in("HEAD")["README.md"].blob
            stage.tree_with("HEAD", [("100644", blob, f"copies/{number}")])
        assert len(running_gits()) == 2
        raise KeyError

    assert running_gits() == []
    assert stage.blobs([blob]) == [b"# shop\n"]
    assert running_gits() == []


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a signal")
def test_a_git_that_gives_no_answer_is_stopped(repo, monkeypatch):
    with staging(open_repo(repo.path)) as stage:
        head = stage.head()
        running_gits()[0].suspend()
        with monkeypatch.context() as patched, pytest.raises(GitError, match="no answer"):
            patched.setattr(batches, "TIMEOUT", 0.1)
            stage.head()

        assert stage.head() == head


def test_a_hooks_variables_do_not_reach_git_and_stay_set(repo, tmp_path, monkeypatch):
    head = repo.git("rev-parse", "HEAD")
    for name in ("GIT_DIR", "GIT_OBJECT_DIRECTORY"):
        monkeypatch.setenv(name, str(tmp_path / "elsewhere"))

    with staging(opened := open_repo(repo.path)) as stage:
        assert stage.head() == opened.head() == head
    assert os.environ["GIT_DIR"] == str(tmp_path / "elsewhere")


def test_a_git_in_the_current_folder_is_not_run(repo, monkeypatch):
    repo.write({"git": "#!/bin/sh\necho impostor\n"})
    (repo / "git").chmod(0o755)
    monkeypatch.chdir(repo.path)
    monkeypatch.setenv("PATH", f".{os.pathsep}{os.environ['PATH']}")

    assert Git(repo.path).text("version").startswith("git version")


def test_a_missing_folder_and_a_missing_git_are_told_apart(repo, monkeypatch):
    with pytest.raises(GitError, match="could not be started in"):
        Git(repo / "gone").attempt("status")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(GitError, match="not installed"):
        Git(repo.path).attempt("status")
