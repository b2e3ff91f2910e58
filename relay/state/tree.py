"""A set of files, wherever they are: on disk, in a commit, or planned.

A tree has no path, so that code which is given one cannot look at the disk by mistake. Names are
relative to the project, with forward slashes.
"""

import os
import posixpath
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING

from relay.caching import cached_property
from relay.errors import RelayError
from relay.state import layout
from relay.workspace import files
from relay.workspace.outward_links import outward_link, require_no_outward_link

if TYPE_CHECKING:
    from relay.workspace.repo import Repo
    from relay.workspace.status import IndexEntry

_FOLDER_MODE, _LINK_MODE, _SUBMODULE_MODE = "040000", "120000", "160000"
_MOST_LINKS = 40


class Tree(ABC):
    @abstractmethod
    def read(self, name: str, limit: int) -> bytes | None:
        """A file's content, following links; None if there is no such file."""

    @abstractmethod
    def is_file(self, name: str) -> bool: ...

    @abstractmethod
    def is_folder(self, name: str) -> bool: ...

    @abstractmethod
    def is_link(self, name: str) -> bool: ...

    @abstractmethod
    def list(self, folder: str) -> list[str]:
        """The files directly inside a folder, in order, apart from those that begin with a dot."""

    @abstractmethod
    def resolve(self, name: str) -> str | None:
        """Where a name really leads; None if that is outside the project, or in `.git`."""

    def exists(self, name: str) -> bool:
        return self.is_file(name) or self.is_folder(name) or self.is_link(name)


class DiskTree(Tree):
    def __init__(self, root: Path) -> None:
        self._root = root

    def read(self, name: str, limit: int) -> bytes | None:
        path = self._root / name
        # A link to a device or a pipe would be read for ever.
        if path.exists() and not (path.is_file() or path.is_dir()):
            raise RelayError(f"{name} is not a regular file.", "Replace it with one.")
        if outward_link(self._root, path):
            # relay cannot work without its own files. Any other is absent, as in a commit.
            if name in layout.CORE_FILES or name.startswith(".relay/"):
                require_no_outward_link(self._root, path)
            return None
        return files.read_bytes(path, limit)

    # With os.path, which unlike pathlib answers "no" for a name that is too long.
    def is_file(self, name: str) -> bool:
        return os.path.isfile(self._root / name)  # noqa: PTH113

    def is_folder(self, name: str) -> bool:
        return os.path.isdir(self._root / name)  # noqa: PTH112

    def is_link(self, name: str) -> bool:
        return os.path.islink(self._root / name)  # noqa: PTH114

    def list(self, folder: str) -> list[str]:
        paths = (self._root / folder).glob("[!.]*")
        return sorted(
            posixpath.normpath(f"{folder}/{path.name}") for path in paths if path.is_file()
        )

    def resolve(self, name: str) -> str | None:
        real = files.relative_inside(self._root, self._root / name)
        if real is None:
            return None
        return real.as_posix()


class _Listing:
    """Some of a commit's files, and the folders that they lie in."""

    def __init__(self, entries: "dict[str, IndexEntry]") -> None:
        self.entries = entries

    @cached_property
    def folders(self) -> set[str]:
        folders = {"."}
        for name, entry in self.entries.items():
            if entry.mode == _SUBMODULE_MODE:
                folders.add(name)
            while (name := posixpath.dirname(name)) and name not in folders:
                folders.add(name)
        return folders


class GitTree(Tree):
    """A commit, or a tree object. Each folder at its top is listed only once it is asked about."""

    def __init__(self, repo: "Repo", revision: str) -> None:
        self._repo = repo
        self._revision = revision
        self._listings: dict[str, _Listing] = {}

    def read(self, name: str, limit: int) -> bytes | None:
        real = self.resolve(name)
        if real is None or not self.is_file(real):
            return None
        return self._repo.blobs([self._listing_for(real).entries[real].blob])[0]

    def is_file(self, name: str) -> bool:
        real = self.resolve(name) or ""
        entry = self._listing_for(real).entries.get(real)
        return entry is not None and entry.mode != _SUBMODULE_MODE

    def is_folder(self, name: str) -> bool:
        real = self.resolve(name) or ""
        return real in self._listing_for(real).folders

    def is_link(self, name: str) -> bool:
        entry = self._listing_for(name).entries.get(name)
        return entry is not None and entry.mode == _LINK_MODE

    def list(self, folder: str) -> list[str]:
        listing = self._listing_for(folder)
        if folder not in listing.folders:
            return []
        inside = [name for name in listing.entries if (posixpath.dirname(name) or ".") == folder]
        return sorted(name for name in inside if not posixpath.basename(name).startswith("."))

    def resolve(self, name: str) -> str | None:
        for _ in range(_MOST_LINKS):
            name = posixpath.normpath(name)
            parts = name.split("/")
            if parts[0] in ("", "..") or ".git" in parts:
                return None
            prefixes = ("/".join(parts[:depth]) for depth in range(1, len(parts) + 1))
            link = next(filter(self.is_link, prefixes), None)
            if link is None:
                return name
            entry = self._listing_for(link).entries[link]
            target = os.fsdecode(self._repo.blobs([entry.blob])[0])
            name = posixpath.join(posixpath.dirname(link), target) + name.removeprefix(link)
        return None

    @cached_property
    def _top(self) -> "dict[str, IndexEntry]":
        return self._repo.entries_at_top(self._revision)

    def _listing_for(self, name: str) -> _Listing:
        """All that is in the top folder that holds this name; or else the files at the top."""
        folder = name.partition("/")[0]
        if folder not in self._top or self._top[folder].mode != _FOLDER_MODE:
            folder = "."
        if folder not in self._listings:
            self._listings[folder] = _Listing(self._entries_of(folder))
        return self._listings[folder]

    def _entries_of(self, folder: str) -> "dict[str, IndexEntry]":
        if folder == ".":
            return {name: entry for name, entry in self._top.items() if entry.mode != _FOLDER_MODE}
        inside = self._repo.entries_in(self._top[folder].blob, whole=True)
        return {f"{folder}/{name}": entry for name, entry in inside.items()}


class OverlayTree(Tree):
    """Another tree with some names replaced. `content_of` gives None for one that is deleted."""

    def __init__(
        self, base: Tree, names: Collection[str], content_of: Callable[[str], bytes | None]
    ) -> None:
        self._base = base
        self._names = names
        self._content_of = content_of

    def read(self, name: str, limit: int) -> bytes | None:
        if name in self._names:
            return self._content_of(name)
        return self._base.read(name, limit)

    def is_file(self, name: str) -> bool:
        if name in self._names:
            return self._content_of(name) is not None
        return self._base.is_file(name)

    def is_folder(self, name: str) -> bool:
        return self._base.is_folder(name)

    def is_link(self, name: str) -> bool:
        return self._base.is_link(name)

    def list(self, folder: str) -> list[str]:
        return [name for name in self._base.list(folder) if self.is_file(name)]

    def resolve(self, name: str) -> str | None:
        return self._base.resolve(name)
