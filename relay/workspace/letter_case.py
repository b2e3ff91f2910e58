"""See the renames that change only letter case, which git overlooks where a disk ignores case."""

import os
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from relay.workspace.repo import Change, Repo
from relay.workspace.status import Status


class Respelled(NamedTuple):
    """A status with such renames in it, and how the disk spells the paths that they concern."""

    status: Status
    on_disk: dict[str, str]


def spellings_on_disk(repo: Repo) -> dict[str, str]:
    """Return how the disk spells each tracked file that it spells otherwise than the index."""
    if not repo.is_enabled("core.ignorecase"):
        return {}
    tracked = repo.fields("ls-files", "-z")
    known = {*tracked, *_folders_of(tracked)}
    names_in = cache(lambda folder: _names_in(repo.root / folder))

    @cache
    def spell(path: str) -> str:
        folder, slash, name = path.rpartition("/")
        folder = spell(folder) if slash else ""
        exact, by_lower_case = names_in(folder)
        if _composed(name) not in exact:
            name = by_lower_case.get(_composed(name).lower(), name)
        spelled = f"{folder}{slash}{name}"
        # If git has both Docs/ and docs/, the disk can show only one, and nothing was renamed.
        return path if spelled in known else spelled

    return {
        path: spell(path)
        for path in tracked
        if spell(path) != path and os.path.lexists(repo.root / spell(path))
    }


def respell(status: Status, renamed: Mapping[str, str], kept: Mapping[str, str]) -> Respelled:
    """Add to a status that each of the `renamed` files is gone, and its spelling on disk is new.

    The `kept` files stay as git spells them. So do their folders, also for the new files in them.
    """
    if not renamed and not kept:
        return Respelled(status, {})
    folders: dict[PurePosixPath, PurePosixPath] = {}
    for in_git, spelled in kept.items():
        pairs = zip(PurePosixPath(spelled).parents, PurePosixPath(in_git).parents, strict=True)
        folders.update((ours, gits) for ours, gits in pairs if ours != gits)
    new = {_in_folders(path, folders): path for path in (*status.untracked, *renamed.values())}
    gone = renamed.keys() - new.keys()
    tracked = [path for path in status.changed if path not in status.untracked]
    status = status._replace(
        changed=tuple(dict.fromkeys([*tracked, *sorted(gone), *sorted(new)])),
        untracked=frozenset(new.keys() - renamed.keys()),
        untracked_on_purpose=status.untracked_on_purpose | gone,
    )
    return Respelled(status, {**renamed, **new})


def old_spellings(changes: Sequence[Change]) -> list[str]:
    """Return the deleted paths that differ from an added one in case alone.

    Where case is ignored the two are one file, so these must go before the others are written.
    """
    added = {change.path.lower() for change in changes if change.added}
    return [change.path for change in changes if change.deleted and change.path.lower() in added]


def _in_folders(path: str, folders: Mapping[PurePosixPath, PurePosixPath]) -> str:
    """Return a path with the nearest of its folders that is among `folders` spelled as there."""
    for folder in PurePosixPath(path).parents:
        if folder in folders:
            return f"{folders[folder]}{path.removeprefix(str(folder))}"
    return path


def _folders_of(paths: Iterable[str]) -> set[str]:
    folders = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in folders:
            folders.add(path)
    return folders


def _names_in(folder: Path) -> tuple[set[str], dict[str, str]]:
    """Return the names in a folder, and each by its lower case."""
    try:
        names = {_composed(path.name) for path in folder.iterdir()}
    except OSError:
        names = set()
    return names, {name.lower(): name for name in names}


def _composed(name: str) -> str:
    """Return a name as git has it. macOS may store a letter and its accent apart."""
    return unicodedata.normalize("NFC", name)
