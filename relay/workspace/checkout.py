"""Where a folder lies in a git checkout, found without starting git."""

import shutil
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Checkout:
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

    def all_tops(self) -> list[Path]:
        """The main checkout and each linked worktree that still exists."""
        pointers = sorted(self.common_dir.glob("worktrees/*/gitdir"))
        linked = [_follow(pointer).parent for pointer in pointers]
        return [top for top in (self.main_top, *linked) if top.is_dir()]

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


def git_is_installed() -> bool:
    return shutil.which("git") is not None


def _follow(pointer: Path) -> Path:
    target = pointer.read_text("utf-8", "surrogateescape").removeprefix("gitdir:").strip()
    return (pointer.parent / target).resolve()
