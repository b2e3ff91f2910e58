"""Keep the run state's paths true when the project's folder is renamed, moved or copied.

Paths are stored as if the project still lay where relay first wrote to it: its home.
"""

import os
from pathlib import Path

from relay.errors import Refused
from relay.state.project import Project
from relay.state.run_records import SESSION_PREFIX
from relay.workspace import files
from relay.workspace.checkout import find_checkout

# Stands for the checkout of a claim that was made in another clone, or in the original of a copy.
ELSEWHERE = "another clone"


def remember_home(project: Project) -> None:
    if not project.run_state.home.exists():
        project.run_state.home.write(str(project.main_root))


def as_stored(project: Project, folder: str) -> str:
    return _rebased(folder, str(project.main_root), _home(project))


def as_now(project: Project, stored: str) -> str:
    """Return where a stored folder is now; ELSEWHERE if it belongs to another repository."""
    moved = _rebased(stored, _home(project), str(project.main_root))
    # A worktree may have stayed behind when the project moved.
    folder = moved if Path(moved).is_dir() else stored
    return ELSEWHERE if other_repository_of(project, Path(folder)) else folder


def other_repository_of(project: Project, folder: Path) -> Path | None:
    """Return the main checkout that a folder belongs to, unless that is this project's.

    A copy of a project has records of the original's worktrees, and must not act on them.
    """
    if project.checkout is None or not folder.is_absolute() or not folder.is_dir():
        return None
    try:
        other = find_checkout(folder)
    except Refused:  # Its repository was moved, so it is this project's to repair.
        return None
    if other is None or other.common_dir.samefile(project.checkout.common_dir):
        return None
    return other.main_top


def _home(project: Project) -> str:
    return project.run_state.home.read() or str(project.main_root)


def _rebased(folder: str, old: str, new: str) -> str:
    if old == new or not Path(folder).is_absolute():
        return folder
    return os.path.normpath(Path(new, os.path.relpath(folder, old)))


def checkout_name(project: Project) -> str:
    """Return the name under which a checkout's own records and refs are kept."""
    return SESSION_PREFIX + files.digest(as_stored(project, str(project.root)))[:8]
