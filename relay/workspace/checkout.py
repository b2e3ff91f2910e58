"""Where a folder lies in a git checkout, found without starting git."""

import os
from pathlib import Path
from typing import NamedTuple

from relay.errors import Refused
from relay.workspace.files import read_bytes


class Checkout(NamedTuple):
    """The folders of one working tree, main or linked, and what the files in `.git` say of it.

    Unlike `Repo`, it starts no git (except for reftable repositories), so it is cheap to ask.
    `top` is the working tree, `git_dir` has its HEAD and index, and `common_dir` has the objects
    and refs that all worktrees share.
    """

    top: Path
    git_dir: Path
    common_dir: Path

    @property
    def is_linked(self) -> bool:
        """Whether `git worktree add` made this checkout."""
        return self.git_dir != self.common_dir

    @property
    def main_top(self) -> Path:
        """The folder that all worktrees of this repository agree on."""
        if not self.is_linked:
            return self.top
        if self.common_dir.name == ".git":
            return self.common_dir.parent
        return self.common_dir  # A bare repository, or one kept apart from its working tree.

    @property
    def branch(self) -> str:
        """The branch that is checked out; empty if HEAD is detached."""
        return _branch_of(self.git_dir)

    def top_with_branch(self, branch: str) -> Path | None:
        """The checkout that has a branch checked out, if one does."""
        if _branch_of(self.common_dir) == branch and (self.main_top / ".git").exists():
            return self.main_top
        for worktree in self.linked_worktrees():
            if worktree.branch == branch and (worktree.top / ".git").exists():
                return worktree.top
        return None

    def linked_worktrees(self) -> "list[Checkout]":
        """Every worktree that git remembers, also one whose folder is gone."""
        worktrees = []
        for pointer in sorted(self.common_dir.glob("worktrees/*/gitdir")):
            marker = _follow(pointer)
            git_dir = pointer.parent
            owner = _git_dir_at(marker)
            # A copy of a repository still lists the worktrees of the original.
            if not owner.exists() or owner.samefile(git_dir):
                worktrees.append(
                    Checkout(top=marker.parent, git_dir=git_dir, common_dir=self.common_dir)
                )
        return worktrees

    def using(self, branch: str) -> "Checkout | None":
        """The checkout that has a branch checked out, or will return to it after a rebase."""
        main = Checkout(top=self.main_top, git_dir=self.common_dir, common_dir=self.common_dir)
        checkouts = self.linked_worktrees()
        is_bare = self.is_linked and self.main_top == self.common_dir
        if not is_bare:
            checkouts.insert(0, main)
        for checkout in checkouts:
            if branch == checkout.branch or checkout.is_rewriting(branch):
                return checkout
        return None

    def is_rewriting(self, branch: str) -> bool:
        """Whether a rebase or a bisection here will move a branch, or return to it."""
        also_updated = _read(self.git_dir / "rebase-merge" / "update-refs").split("\n")
        return branch == self.suspended_branch() or f"refs/heads/{branch}" in also_updated

    def suspended_branch(self) -> str:
        """The branch that a rebase or a bisection has left for the moment, detaching HEAD."""
        for name in ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"):
            if branch := _read(self.git_dir / name):
                return branch.removeprefix("refs/heads/")
        return ""

    def head_commit(self) -> str | None:
        """The commit at HEAD. Starting git for this would double the time of `task add`."""
        if (self.common_dir / "reftable").exists():
            from relay.workspace.git import Git

            return Git(self.top).ask("rev-parse", "-q", "--verify", "HEAD")
        value = _read(self.git_dir / "HEAD")
        if not value.startswith("ref: "):
            return value
        ref = value.removeprefix("ref: ")
        if loose := _read(self.common_dir / ref):
            return None if loose.startswith("ref: ") else loose
        for line in _read(self.common_dir / "packed-refs").split("\n"):
            if line.endswith(f" {ref}"):
                return line.partition(" ")[0]
        return None

    def operation_under_way(self) -> str | None:
        for marker, operation in (
            ("MERGE_HEAD", "merge"),
            ("rebase-merge", "rebase"),
            ("rebase-apply", "rebase"),
            ("CHERRY_PICK_HEAD", "cherry-pick"),
            ("REVERT_HEAD", "revert"),
        ):
            if (self.git_dir / marker).exists():
                return operation
        return None


def find_checkout(folder: Path) -> Checkout | None:
    for top in (folder, *folder.parents):
        marker = top / ".git"
        git_dir = _git_dir_at(marker)
        if (git_dir / "HEAD").exists():
            pointer = git_dir / "commondir"
            common_dir = git_dir
            if pointer.exists():
                common_dir = _follow(pointer)
            return Checkout(top=top, git_dir=git_dir, common_dir=common_dir)
        if git_dir.parent.name == "worktrees" and marker.is_file():
            raise Refused(
                f"The worktree {top} has lost its repository, which was moved or renamed.",
                f"Run `git worktree repair {top}` in the main checkout. Then "
                "`relay claim --resume` there mends the links of gate.link.",
            )
        if _looks_like_a_git_dir(top):
            return None
    return None


def in_main_checkout(path: Path) -> Path:
    """The place in the main checkout that corresponds to a path in any worktree."""
    checkout = find_checkout(path)
    if checkout is None:
        return path
    return checkout.main_top / path.relative_to(checkout.top)


def _looks_like_a_git_dir(folder: Path) -> bool:
    # Such a folder can be committed. git would obey its `config`, and run the programs it names.
    has_store = (folder / "objects").is_dir() or (folder / "commondir").exists()
    return has_store and os.path.lexists(folder / "HEAD")


def _read(path: Path) -> str:
    return (read_bytes(path) or b"").decode("utf-8", "surrogateescape").strip()


def _git_dir_at(marker: Path) -> Path:
    """In a linked worktree or a submodule, `.git` is a file that names the real folder."""
    if marker.is_file():
        return _follow(marker)
    return marker


def _follow(pointer: Path) -> Path:
    target = pointer.read_text("utf-8", "surrogateescape").removeprefix("gitdir:").strip()
    return (pointer.parent / target).resolve()


def _branch_of(git_dir: Path) -> str:
    head = _read(git_dir / "HEAD")
    if head.endswith("/.invalid"):  # The reftable format keeps HEAD where only git can read it.
        from relay.workspace.git import Git

        head = f"ref: {Git(git_dir).ask('symbolic-ref', '-q', 'HEAD')}"
    return head.partition("ref: refs/heads/")[2]
