"""Which files were moved, as git's rename detection sees it: for showing, never for judging."""

import os
from collections.abc import Sequence

from relay.errors import GitError
from relay.workspace.compare import is_file_or_link
from relay.workspace.files import MEGABYTE
from relay.workspace.repo import Change, Repo
from relay.workspace.stage import staging
from relay.workspace.status import Status

# Each moved file's new path, by its old one.
Moves = dict[str, str]

_LARGEST_COMPARED = 5 * MEGABYTE


def moves_between(repo: Repo, old: str, new: str, changes: Sequence[Change] = ()) -> Moves:
    """Return the files that were moved between two trees. Pass their `changes`, if at hand."""
    changes = changes or repo.changes(old, new)
    if not (any(one.added for one in changes) and any(one.deleted for one in changes)):
        return {}
    options = ("-r", "-z", "--find-renames", "--diff-filter=R", "--name-status", "--relative")
    fields = repo.fields("diff-tree", *options, old, new, "--")
    return dict(zip(fields[1::3], fields[2::3], strict=True))


def uncommitted_moves(repo: Repo, status: Status) -> Moves:
    """Return the files that were moved in the working tree, with `git mv` or without."""
    gone, present = [], []
    for path in status.changed:
        place = repo.root / path
        if not os.path.lexists(place):
            gone.append(path)
        elif is_file_or_link(place) and place.lstat().st_size <= _LARGEST_COMPARED:
            present.append(path)
    if not gone or not present or (head := repo.head()) is None:
        return {}
    try:
        # In quarantine, since nothing has scanned these files for secrets.
        with staging(repo, quarantine=True) as stage:
            return moves_between(stage, head, stage.tree_of(head, status, [*gone, *present]))
    except GitError:  # As with a file that cannot be read. The paths are still shown, one by one.
        return {}
