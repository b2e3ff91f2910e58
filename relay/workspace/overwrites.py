"""Find the uncommitted, hidden or ignored files that a checkout would overwrite."""

from collections.abc import Sequence
from pathlib import Path

from relay.workspace import compare
from relay.workspace.checkout import Checkout
from relay.workspace.repo import SUBMODULE, Change, Repo
from relay.workspace.stage import staging


def paths_in_the_way(
    checkout: Checkout, changes: Sequence[Change], merged: Sequence[str]
) -> list[str]:
    """The changed paths, other than the `merged` ones, that hold content which git lacks."""
    with staging(Repo(checkout.top, checkout)) as stage:
        stage.reveal()
        status = stage.status()
    deleted = {change.path for change in changes if change.deleted}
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
        is_taken = needs_free_place and _holds_other_files(place, checkout.top, deleted)
        if is_taken or change.path in status.changed:
            in_the_way.append(change.path)
    return in_the_way


def _holds_other_files(place: Path, top: Path, deleted: set[str]) -> bool:
    """Whether a file at or below `place` is not among those that the checkout deletes anyway."""
    names = (path.relative_to(top).as_posix() for path in compare.files_under(place))
    return any(name not in deleted for name in names)
