"""Find the uncommitted, hidden or ignored files that a checkout would overwrite."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from relay.workspace import compare
from relay.workspace.checkout import Checkout
from relay.workspace.clutter import is_clutter
from relay.workspace.repo import SUBMODULE, Change, Repo
from relay.workspace.stage import staging


def paths_in_the_way(
    checkout: Checkout, changes: Sequence[Change], merged: Sequence[str]
) -> list[str]:
    """The changed paths, other than the `merged` ones, that hold content which git lacks."""
    with staging(Repo(checkout.top, checkout)) as stage:
        stage.reveal()
        status = stage.status()
    deleted = _deleted(changes)
    in_the_way = []
    for change in changes:
        if change.path in merged:
            continue
        place = checkout.top / change.path
        was_submodule = change.old_mode == SUBMODULE
        # git leaves a submodule's folder alone, unless a file is to take its place.
        keeps_folder = change.new_mode == SUBMODULE or (was_submodule and change.deleted)
        if keeps_folder and not compare.is_file_or_link(place):
            continue
        # git overwrites an ignored file without a word, and the status does not list it.
        needs_free_place = change.added or was_submodule
        others = _other_files(place, checkout.top, deleted)
        is_taken = needs_free_place and not all(map(is_clutter, others))
        if is_taken or change.path in status.changed:
            in_the_way.append(change.path)
    return in_the_way


def clutter_in_the_way(top: Path, changes: Sequence[Change]) -> list[str]:
    """Return the clutter that lies where a file is to be added, for which git would refuse."""
    deleted = _deleted(changes)
    added = [change.path for change in changes if change.added and change.new_mode != SUBMODULE]
    others = (name for path in added for name in _other_files(top / path, top, deleted))
    return list(filter(is_clutter, others))


def _other_files(place: Path, top: Path, deleted: Mapping[str, str]) -> Iterator[str]:
    """Yield the files at or below `place`, but for those that the checkout deletes anyway."""
    for path in compare.files_under(place):
        name = path.relative_to(top).as_posix()
        # Where case is ignored, a file that is renamed in case alone is found under its new name.
        twin = top / deleted.get(name.lower(), name)
        if name.lower() not in deleted or not _is_same_file(path, twin):
            yield name


def _deleted(changes: Sequence[Change]) -> dict[str, str]:
    """Return the paths that are deleted, each by its lower case."""
    return {change.path.lower(): change.path for change in changes if change.deleted}


def _is_same_file(one: Path, other: Path) -> bool:
    return os.path.lexists(other) and os.path.samestat(one.lstat(), other.lstat())
