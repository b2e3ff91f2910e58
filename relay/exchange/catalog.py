"""The search index: one row per package id, in SQLite. It is a cache, rebuilt if damaged."""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from relay.errors import RelayError
from relay.exchange.store import Store
from relay.workspace import files

# Under names of relay's own, beside any tables of the tool that made the store.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS relay_folders_1 (id TEXT PRIMARY KEY, modified INTEGER);
CREATE TABLE IF NOT EXISTS relay_state_1 (signature TEXT);
CREATE TABLE IF NOT EXISTS relay_packages_1 (
    id TEXT PRIMARY KEY, name TEXT, tags TEXT, words TEXT, content TEXT, created TEXT, entry TEXT
);
"""
_RESCAN_SECONDS = 60
# When this process last looked at every folder of a store. Its first search always does.
_scanned: dict[Path, float] = {}

T = TypeVar("T")
Row = tuple[Any, ...]


@dataclass(frozen=True)
class Catalog:
    """An open index of a store's packages.

    The columns `name`, `tags` and `words` are the id, the tags and the description in lower case.
    `content` is the same for packages with the same files, and `entry` is a search result as JSON.
    """

    database: sqlite3.Connection
    store: Store

    def select(self, columns: str, where: str, values: Sequence[object]) -> list[Row]:
        return self.database.execute(
            f"SELECT {columns} FROM relay_packages_1 WHERE {where}", values
        ).fetchall()

    def entry(self, package_id: str) -> dict[str, Any]:
        rows = self.select("entry", "id = ?", [package_id])
        return dict(json.loads(rows[0][0]))

    def is_behind_on(self, package_ids: Iterable[str]) -> bool:
        """Whether the folder of any of these packages has changed since it was indexed."""
        query = "SELECT modified FROM relay_folders_1 WHERE id = ?"
        for package_id in package_ids:
            indexed = self.database.execute(query, [package_id]).fetchone()
            if indexed != (_modified(self.store.packages / package_id),):
                return True
        return False

    def catch_up(self, *, thoroughly: bool = False) -> None:
        """Look at every package's folder, unless a quick look shows that none has changed."""
        state = self.database.execute("SELECT signature FROM relay_state_1").fetchone()
        is_recent = time.time() - _scanned.get(self.store.root, 0) < _RESCAN_SECONDS
        if is_recent and not thoroughly and state == (self._signature(),):
            return

        with self.store.locked(), self.database:
            # Taken first, so that a change during the scan is noticed next time.
            signature = self._signature()
            indexed = dict(self.database.execute("SELECT id, modified FROM relay_folders_1"))
            on_disk = self._folder_times()
            for package_id in {*indexed, *on_disk}:
                if indexed.get(package_id) != on_disk.get(package_id):
                    self._index(package_id, on_disk.get(package_id))
            self.database.execute("DELETE FROM relay_state_1")
            self.database.execute("INSERT INTO relay_state_1 VALUES (?)", [signature])
        _scanned[self.store.root] = time.time()

    def _folder_times(self) -> dict[str, int]:
        """When each package's folder was last modified, by the package's id."""
        times = {}
        for kind in _folders(self.store.packages):
            for folder in _folders(kind.path):
                times[f"{kind.name}/{folder.name}"] = folder.stat().st_mtime_ns
        return times

    def _signature(self) -> str:
        """A cheap hash that changes whenever a package is published, withdrawn or removed."""
        root = self.store.root
        folders = [root / "blobs", root / "packages", *_folders(self.store.packages)]
        times = [_modified(folder) for folder in folders]
        return files.digest(files.read_bytes(root / "relay.changed"), times)

    def _index(self, package_id: str, modified: int | None) -> None:
        """Replace a package's rows. With no time, its folder is gone, and so they are removed."""
        for table in ("relay_folders_1", "relay_packages_1"):
            self.database.execute(f"DELETE FROM {table} WHERE id = ?", [package_id])
        if modified is None:
            return
        self.database.execute("INSERT INTO relay_folders_1 VALUES (?, ?)", [package_id, modified])
        # A damaged package must not hide the others. Pulling it says what is wrong.
        with suppress(RelayError, UnicodeError):
            self.database.execute(
                "INSERT INTO relay_packages_1 "
                "VALUES (:id, :name, :tags, :words, :content, :created, :entry)",
                self._columns(package_id),
            )

    def _columns(self, package_id: str) -> dict[str, str]:
        package = self.store.get(package_id)
        manifest = package.manifest
        entry = {key: manifest[key] for key in ("id", "version", "description", "tags")}
        entry["verifiable"] = "verify" in manifest
        if older_versions := self.store.current_versions(package_id)[:-1]:
            entry["otherVersions"] = older_versions

        created = ""
        if isinstance(manifest.get("provenance"), dict):
            created = str(manifest["provenance"].get("created", ""))

        return {
            "id": package_id,
            "name": package_id.lower(),
            # With a space on each side, so that a search for " tag " finds whole tags only.
            "tags": f" {' '.join(manifest['tags'])} ",
            "words": manifest["description"].lower(),
            "content": package.content_key,
            "created": created,
            "entry": json.dumps(entry),
        }


def consult(store: Store, question: Callable[[Catalog], T]) -> T:
    """Ask the index, having brought it up to date; rebuild it if it is damaged."""
    path = store.root / "catalog.sqlite"
    # SQLite would write through a link, to wherever whoever made the store chose.
    is_linked = any(file.is_symlink() for file in store.root.glob(f"{path.name}*"))
    if is_linked or not store.packages.is_dir() or not os.access(store.root, os.W_OK):
        return _ask(":memory:", _Unlocked(store.root), question)
    try:
        return _ask(str(path), store, question)
    except (sqlite3.DatabaseError, ValueError):
        with store.locked():
            for suffix in ("", "-wal", "-shm"):
                path.with_name(path.name + suffix).unlink(missing_ok=True)
            return _ask(str(path), store, question)


class _Unlocked(Store):
    """A store that cannot be written, not even its lock."""

    @contextmanager
    def locked(self) -> Iterator[None]:
        yield


def _ask(database: str, store: Store, question: Callable[[Catalog], T]) -> T:
    with closing(sqlite3.connect(database, timeout=5)) as connection:
        connection.executescript(_SCHEMA)
        catalog = Catalog(connection, store)
        catalog.catch_up()
        return question(catalog)


def _folders(path: "str | os.PathLike[str]") -> "list[os.DirEntry[str]]":
    with suppress(FileNotFoundError), os.scandir(path) as entries:
        folders = [entry for entry in entries if entry.is_dir()]
        return sorted(folders, key=lambda folder: folder.name)
    return []


def _modified(path: "os.PathLike[str]") -> int | None:
    with suppress(FileNotFoundError):
        return os.stat(path).st_mtime_ns  # noqa: PTH116
    return None
