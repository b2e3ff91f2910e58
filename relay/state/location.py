"""Keep the run state's paths true when the project's folder is renamed or moved.

Paths are stored as if the project still lay where relay first wrote to it: its home.
"""

import os
from pathlib import Path

from relay.state.project import Project
from relay.state.run_records import SESSION_PREFIX
from relay.workspace import files


def remember_home(project: Project) -> None:
    if not project.run_state.home.exists():
        project.run_state.home.write(str(project.main_root))


def as_stored(project: Project, folder: str) -> str:
    return _rebased(folder, str(project.main_root), _home(project))


def as_now(project: Project, stored: str) -> str:
    """Where a stored folder is now. A worktree may have stayed behind when the project moved."""
    moved = _rebased(stored, _home(project), str(project.main_root))
    return moved if moved == stored or Path(moved).is_dir() else stored


def _home(project: Project) -> str:
    return project.run_state.home.read() or str(project.main_root)


def _rebased(folder: str, old: str, new: str) -> str:
    if old == new or not Path(folder).is_absolute():
        return folder
    return os.path.normpath(Path(new, os.path.relpath(folder, old)))


def checkout_name(project: Project) -> str:
    """Return the name under which a checkout's own records and refs are kept."""
    return SESSION_PREFIX + files.digest(as_stored(project, str(project.root)))[:8]
