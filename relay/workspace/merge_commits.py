"""Merge two commits into a tree, leaving every checkout, index and ref as it is."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from relay.errors import GitError
from relay.workspace.git import PLAIN_CHECKOUT, Git, failure, nul_separated
from relay.workspace.git_version import git_is_at_least
from relay.workspace.repo import Repo
from relay.workspace.stage import store_commit


class Merged(NamedTuple):
    """The merged tree, whose content is of no use at the paths in `conflicts`."""

    tree: str
    conflicts: list[str]


def merge_commits(repo: Repo, ours: str, theirs: str) -> Merged:
    """Raise GitError if they cannot be merged at all, as when they share no history."""
    if not git_is_at_least(2, 38):
        return _merge_in_a_temporary_folder(repo, ours, theirs)

    options = ("--write-tree", "--name-only", "--no-messages", "-z")
    reply = repo.attempt("merge-tree", *options, ours, theirs)
    # Exit code 1 means conflicts, but also a failure, which prints no tree.
    if reply.code not in (0, 1) or not reply.text:
        raise failure(["merge-tree"], reply.errors)
    tree, *conflicts = filter(None, reply.text.split("\0"))
    return Merged(tree=tree, conflicts=list(dict.fromkeys(conflicts)))


def apply_change(repo: Repo, old: str, new: str, *, onto: str) -> Merged:
    """Make the change from `old` to `new` in a third commit or tree, as a cherry-pick does."""
    fork = store_commit(repo, f"{old}^{{tree}}", [], "Fork\n")
    ours, theirs = (
        store_commit(repo, f"{side}^{{tree}}", [fork], "Side\n") for side in (onto, new)
    )
    return merge_commits(repo, ours, theirs)


def paths_edited(repo: Repo, *selection: str) -> frozenset[str]:
    """The paths that some commits change. A merge counts only for what git did not do itself."""
    paths: set[str] = set()
    if git_is_at_least(2, 36):
        for commit in repo.log("--remerge-diff", *selection, paths=True):
            paths.update(commit.paths)
        return frozenset(paths)

    for commit in repo.log(*selection, paths=True):
        paths.update(commit.paths)
        if len(commit.parents) != 2:
            continue
        try:
            by_git = merge_commits(repo, *commit.parents)
        except GitError:  # As for unrelated histories. All that the merge brought in counts.
            by_git = Merged(tree=commit.parents[0], conflicts=[])
        paths.update(by_git.conflicts)
        paths.update(change.path for change in repo.changes(by_git.tree, commit.id))
    return frozenset(paths)


def _merge_in_a_temporary_folder(repo: Repo, ours: str, theirs: str) -> Merged:
    """Without `merge-tree --write-tree`, git merges only where it has an index and a folder."""
    forks = repo.ask("merge-base", "--all", ours, theirs)
    if forks is None:
        raise failure(["merge-base"], "the two commits share no history")

    with tempfile.TemporaryDirectory(prefix="relay-merge-") as temporary:
        # The folder starts empty: git writes only the files that the merge changes.
        folder = Path(temporary, "files")
        folder.mkdir()
        env = {
            **repo.env,
            "GIT_DIR": str(repo.checkout.git_dir),
            "GIT_WORK_TREE": str(folder),
            "GIT_INDEX_FILE": str(Path(temporary, "index")),
        }
        git = Git(folder, env=env)
        git.run(*PLAIN_CHECKOUT, "read-tree", ours)
        reply = git.attempt(*PLAIN_CHECKOUT, "merge-recursive", *forks.split(), "--", ours, theirs)
        rows = git.fields(*PLAIN_CHECKOUT, "ls-files", "-z", "--unmerged")
        unmerged = list(dict.fromkeys(row.partition("\t")[2] for row in rows))
        if reply.code not in (0, 1) or (reply.code == 1 and not unmerged):
            raise failure(["merge-recursive"], reply.complaint)

        # git writes no tree from an index that has conflicts.
        removal = ("update-index", "--force-remove", "-z", "--stdin")
        git.run(*PLAIN_CHECKOUT, *removal, stdin=nul_separated(unmerged))
        tree = git.text(*PLAIN_CHECKOUT, "write-tree")

    # Relative to the project's folder, as merge-tree gives them.
    conflicts = [repo.from_here(path) for path in unmerged]
    return Merged(tree=tree, conflicts=conflicts)
