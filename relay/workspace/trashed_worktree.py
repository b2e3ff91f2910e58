"""Reduce a worktree that `destroy.py` has moved to the trash to what exists nowhere else."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from relay.workspace import compare
from relay.workspace.clutter import is_clutter
from relay.workspace.status import IndexEntry


def delete_duplicates(
    folder: Path, committed: Mapping[str, IndexEntry], main_top: Path
) -> list[str]:
    """Delete the files that the commit or the main checkout also has. Return the names left."""
    paths = list(compare.files_under(folder))
    # A submodule or another repository stays whole: with any file missing, it would not open.
    repositories = _nested_repositories(folder, paths)
    saved = [f"{folder.name}/{name}" for name in repositories]
    for path in paths:
        name = path.relative_to(folder).as_posix()
        if name.startswith(repositories):
            continue
        with suppress(OSError):  # What cannot be compared or deleted simply stays saved.
            is_committed = name in committed and compare.matches_blob(path, committed[name].blob)
            if name == ".git" or is_committed or compare.is_link_or_copy_of(path, main_top / name):
                path.unlink()
                continue
        if name in committed or not is_clutter(name):  # Clutter stays too, but is not worth a word.
            saved.append(f"{folder.name}/{name}")
    _remove_empty_folders(folder)
    return saved


def _nested_repositories(folder: Path, paths: list[Path]) -> tuple[str, ...]:
    """The repositories that hold any of the paths, relative to `folder` and ending in a slash."""
    parents: set[Path] = set()
    for path in paths:
        parents.update(path.parents)
    repositories = []
    for parent in parents:
        is_inside = parent.is_relative_to(folder) and parent != folder
        if is_inside and (parent / ".git").exists():
            repositories.append(parent.relative_to(folder).as_posix() + "/")
    return tuple(sorted(repositories))


def _remove_empty_folders(folder: Path) -> None:
    for walked, _, _ in os.walk(folder, topdown=False):
        # git needs even the empty folders of a repository, such as refs/.
        if ".git" not in Path(walked).relative_to(folder).parts:
            with suppress(OSError):
                Path(walked).rmdir()
