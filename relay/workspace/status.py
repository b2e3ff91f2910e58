"""How a working tree differs from HEAD, as `git status` reports it."""

from collections.abc import Iterable
from typing import NamedTuple

from relay.workspace.clutter import is_clutter


class IndexEntry(NamedTuple):
    """One version of a file as git records it: its mode, and the id of its content."""

    mode: str
    blob: str


class Status(NamedTuple):
    """The paths that `git status` lists, by kind.

    An ignored folder, or an untracked repository, ends in a slash. Clutter that HEAD lacks is
    listed as ignored, even if `git add -A` has staged it.
    """

    changed: tuple[str, ...]
    untracked: frozenset[str]
    # Taken out with `git rm --cached`, and ignored or gone.
    untracked_on_purpose: frozenset[str]
    ignored: tuple[str, ...]
    unmerged: tuple[str, ...]
    # Submodules with uncommitted files. That alone does not make one `changed`.
    dirty_submodules: tuple[str, ...]
    # Versions that were staged and then edited again, and so are in the index alone.
    staged_only: dict[str, IndexEntry]


def parse_status(rows: Iterable[str], prefix: str) -> Status:
    """Read `git status --porcelain=v2 -z --no-renames`, whose paths all begin with `prefix`."""
    changed, ignored, unmerged, dirty_submodules = [], [], [], []
    untracked, removed, staged_only = set(), set(), {}
    for row in rows:
        kind = row[0]
        if kind == "!" or (kind == "?" and is_clutter(row[2:])):
            ignored.append(row[2:].removeprefix(prefix))
        elif kind == "?":
            path = row[2:].removeprefix(prefix)
            untracked.add(path)
            changed.append(path)
        elif kind == "u":
            path = row.split(" ", 10)[10].removeprefix(prefix)
            unmerged.append(path)
            changed.append(path)
        elif kind == "1":
            _, letters, submodule, _, mode, _, _, blob, path = row.split(" ", 8)
            path = path.removeprefix(prefix)
            in_index, on_disk = letters[0], letters[1]
            if "A" in letters and is_clutter(path):
                ignored.append(path)
                continue
            # "S", then a letter or a dot each for: another commit, edited files, new files.
            if submodule[0] == "S" and submodule[2:] != "..":
                dirty_submodules.append(path)
                if letters == ".M" and submodule[1] == ".":
                    continue
            changed.append(path)
            if in_index == "D":
                removed.add(path)
            elif in_index != "." and on_disk != "." and submodule[0] != "S":
                staged_only[path] = IndexEntry(mode, blob)
    return Status(
        changed=tuple(dict.fromkeys(changed)),
        untracked=frozenset(untracked - removed),
        untracked_on_purpose=frozenset(removed - untracked),
        ignored=tuple(ignored),
        unmerged=tuple(unmerged),
        dirty_submodules=tuple(dirty_submodules),
        staged_only=staged_only,
    )
