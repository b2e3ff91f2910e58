"""Remember the files of an `init` that could not commit, so that `onboard` commits them."""

import os
from collections.abc import Iterable

from relay.projection.scaffold import Piece
from relay.state.project import Project
from relay.workspace import files


def remember(project: Project, created: Iterable[str]) -> None:
    record = project.run_state.left_by_init
    fingerprints = {path: files.fingerprint(project.root / path) for path in created}
    record.write({**(record.read() or {}), **fingerprints})


def forget(project: Project) -> None:
    project.run_state.left_by_init.delete()


def pieces(project: Project) -> list[Piece]:
    """Return a piece for each of those files that nobody has changed since."""
    found = []
    for path, fingerprint in (project.run_state.left_by_init.read() or {}).items():
        place = project.root / path
        if project.inside(path) == path and files.fingerprint(place) == fingerprint:
            content = project.raw(path) or b""
            found.append(Piece.of_content(path, content, executable=os.access(place, os.X_OK)))
    return found
