"""Put into the working tree some changes that are about to be committed from elsewhere."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from relay.errors import Refused
from relay.workspace import files
from relay.workspace.destroy import Destroyer, replace_if_unchanged
from relay.workspace.letter_case import old_spellings
from relay.workspace.overwrites import paths_in_the_way
from relay.workspace.repo import SUBMODULE, Change, Repo


def bring_in(destroyer: Destroyer, tree: str, changes: Sequence[Change]) -> list[str]:
    """`changes` lead from HEAD to `tree`. Uncommitted edits are kept, and merged where they can be.

    Return the files that had to be left without their change. It is safe to repeat.
    """
    repo = destroyer.repo
    changes = [change for change in changes if SUBMODULE not in (change.old_mode, change.new_mode)]
    in_the_way = paths_in_the_way(repo.checkout, from_the_top(repo, changes), merged=())
    free, left = [], []
    for change in changes:
        if repo.prefix + change.path not in in_the_way:
            free.append(change)
        elif not _merge_into_file(destroyer, change):
            left.append(change.path)
    first = old_spellings(free)
    _apply(repo, tree, first)
    _apply(repo, tree, [change.path for change in free if change.path not in first])
    return left


def _apply(repo: Repo, tree: str, paths: Sequence[str]) -> None:
    """Give some files in the working tree the changes that lead from HEAD to `tree`."""
    if not paths:
        return
    options = ("-p", "--binary", "--full-index", "HEAD", tree, "--", *paths)
    patch = repo.run("--literal-pathspecs", "diff-tree", *options).data
    # git applies all of a patch or none, and never over a file that is in the way.
    applied = repo.attempt("apply", "--whitespace=nowarn", stdin=patch)
    if applied.code:
        raise Refused(
            f"The change cannot be put into the working tree: {applied.complaint}",
            "Move that file aside, then repeat the command.",
        )


def from_the_top(repo: Repo, changes: Sequence[Change]) -> list[Change]:
    """With paths from the top of the checkout, of which the project may be only a folder."""
    return [change._replace(path=repo.prefix + change.path) for change in changes]


def _merge_into_file(destroyer: Destroyer, change: Change) -> bool:
    repo = destroyer.repo
    place = repo.root / change.path
    is_real_file = place.is_file() and place.resolve() == place
    if change.added or change.deleted or not is_real_file:
        return False
    edited = files.read_bytes(place) or b""
    old, new = repo.versions(change)
    with tempfile.TemporaryDirectory(prefix="relay-merge-") as folder:
        versions = {Path(folder, "edited"): edited, Path(folder, "old"): old}
        versions[Path(folder, "new")] = new
        for path, content in versions.items():
            path.write_bytes(content)
        merged = repo.attempt("merge-file", "--stdout", *map(str, versions))
    if merged.code:
        return False
    if merged.data != edited:
        destroyer.keep_content(change.path, edited)
        replace_if_unchanged(place, edited, merged.data)
    return True
