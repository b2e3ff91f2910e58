"""Checkouts that last for one step: a review, a plan, or an install.

They lie beside the worktrees, so they are as deep as those, on the same disk, and trusted by the
same coding tools.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from relay.checkouts.task_worktree import equip, vacate
from relay.errors import RelayError
from relay.state import layout
from relay.state.project import Project
from relay.workspace import files, process, scratch
from relay.workspace.checkout import find_checkout
from relay.workspace.stage import staging

# A folder's name: its purpose, the process that made it, and a random part.
_NAME = re.compile(r"(?:review|plan|installing)-(\d+)-[0-9a-f]{6}")


@contextmanager
def throwaway_checkout(main: Project, commit: str, purpose: str) -> Iterator[Path]:
    """Yield the project's root in a checkout of a commit, equipped as a worktree is.

    It is a repository of its own, with none of the clone's branches or run state.
    """
    repo = main.require_repo()
    with throwaway_folder(main, purpose) as top:
        with staging(repo) as stage:
            scratch.check_out(stage, commit, top, commit, refs=("refs/tags",))
        (top / ".git" / layout.THROWAWAY_MARK).touch()
        equip(main, Project(top / repo.prefix))
        yield top / repo.prefix


@contextmanager
def throwaway_folder(main: Project, purpose: str) -> Iterator[Path]:
    """Yield the place for a checkout, and delete whatever is there afterwards."""
    remove_abandoned(main)
    top = _parent_folder(main) / f"{purpose}-{os.getpid()}-{os.urandom(3).hex()}"
    try:
        yield top
    finally:
        _remove(main, top)


def remove_abandoned(main: Project) -> None:
    """Remove the throwaway checkouts of processes that were killed."""
    for top in _parent_folder(main).glob("*-*-*"):
        if (name := _NAME.fullmatch(top.name)) and not process.is_alive(int(name[1])):
            _remove(main, top)


def _parent_folder(main: Project) -> Path:
    return layout.worktrees_folder(main.require_repo().checkout.main_top)


def _remove(main: Project, top: Path) -> None:
    checkout = find_checkout(top) if (top / ".git").is_dir() else None
    if checkout and checkout.top == top:
        with suppress(RelayError, OSError):  # The agent may have left it in any state.
            vacate(main, checkout)
    scratch.index_of(top).unlink(missing_ok=True)
    files.remove_tree(top)  # Last, since only the folder shows a later sweep what is left.
