"""How the files that a past session edited stand now."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from relay.documents.globs import is_under
from relay.state.project import Project
from relay.workspace import files
from relay.workspace.moves import uncommitted_moves
from relay.workspace.status import Status

# "differs" and "same" compare a file with the last commit. One that is "missing" is in neither.
FileState = Literal["differs", "same", "missing", "ignored", "outside", "unknown"]


@dataclass(frozen=True)
class EditedFile:
    """A file that a session edited. Unless it is outside, the path is relative to the checkout."""

    path: str
    state: FileState
    # Both are set if it was moved, and one of them is `path`.
    moved_from: str = ""
    moved_to: str = ""


def edited_files(checkout: Path, paths: Iterable[str]) -> tuple[EditedFile, ...]:
    """Return how each of a session's edited files compares with the last commit."""
    relative_paths = {path: _relative_path(checkout, path) for path in paths}
    status, moves = None, {}
    if any(relative_paths.values()) and checkout.is_dir() and (repo := Project(checkout).repo):
        status = repo.status(ignored=True)
        moves = uncommitted_moves(repo, status)
    states: dict[str, FileState] = {}
    for path, relative in relative_paths.items():
        if relative:
            states[relative] = _state(checkout, relative, status)
        else:
            states[path] = "outside"
    move_of = {path: move for move in moves.items() for path in move}
    return tuple(EditedFile(path, state, *move_of.get(path, ())) for path, state in states.items())


def _relative_path(checkout: Path, path: str) -> str:
    """Return a path relative to the checkout, or "" if it lies outside."""
    try:
        relative = files.relative_inside(checkout, checkout / path)
    except (OSError, ValueError):  # No file can have such a name.
        return ""
    return relative.as_posix() if relative else ""


def _state(checkout: Path, path: str, status: Status | None) -> FileState:
    if status is None:
        return "unknown"
    if path in status.changed:
        return "differs"
    if _is_within(path, status.ignored):
        return "ignored"
    # Of a repository within this one, git says only that something in it has changed.
    if _is_within(path, (*status.changed, *status.dirty_submodules)):
        return "unknown"
    # git would have listed a committed file that was deleted.
    return "same" if os.path.lexists(checkout / path) else "missing"


def _is_within(path: str, entries: Iterable[str]) -> bool:
    return any(is_under(path, entry.rstrip("/")) for entry in entries)
