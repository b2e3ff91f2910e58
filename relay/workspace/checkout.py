"""Where a folder lies in a git checkout, found without starting git."""

from pathlib import Path
from typing import NamedTuple

from relay.workspace.files import read_bytes


class Checkout(NamedTuple):
    top: Path
    git_dir: Path
    common_dir: Path

    @property
    def is_linked(self) -> bool:
        return self.git_dir != self.common_dir

    @property
    def main_top(self) -> Path:
        """The folder that all worktrees of this repository agree on."""
        if not self.is_linked:
            return self.top
        return self.common_dir.parent if self.common_dir.name == ".git" else self.common_dir

    @property
    def branch(self) -> str:
        """The branch that is checked out; empty if HEAD is detached."""
        return _branch_of(self.git_dir)

    def top_with_branch(self, branch: str) -> Path | None:
        """The checkout that has a branch checked out, if one does."""
        if _branch_of(self.common_dir) == branch and (self.main_top / ".git").exists():
            return self.main_top
        for pointer in self.common_dir.glob("worktrees/*/gitdir"):
            if _branch_of(pointer.parent) == branch and _follow(pointer).exists():
                return _follow(pointer).parent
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
        git_dir = _follow(marker) if marker.is_file() else marker
        if (git_dir / "HEAD").exists():
            shared = git_dir / "commondir"
            return Checkout(top, git_dir, _follow(shared) if shared.exists() else git_dir)
    return None


def _follow(pointer: Path) -> Path:
    target = pointer.read_text("utf-8", "surrogateescape").removeprefix("gitdir:").strip()
    return (pointer.parent / target).resolve()


def _branch_of(git_dir: Path) -> str:
    head = (read_bytes(git_dir / "HEAD") or b"").decode("utf-8", "surrogateescape").strip()
    if head.endswith("/.invalid"):  # The reftable format keeps HEAD where only git can read it.
        from relay.workspace.git import Git

        head = f"ref: {Git(git_dir).ask('symbolic-ref', '-q', 'HEAD')}"
    return head.partition("ref: refs/heads/")[2]
