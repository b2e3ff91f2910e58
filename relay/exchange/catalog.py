"""The search index: one row per id, in SQLite. It is disposable, and mends itself."""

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
    """`name`, `tags` and `words` are the id, the tags and the description in lower case."""

    database: sqlite3.Connection
    store: Store

    def select(self, columns: str, where: str, values: Sequence[object]) -> list[Row]:
        return self.database.execute(
            f"SELECT {columns} FROM relay_packages_1 WHERE {where}", values
        ).fetchall()

    def entry(self, id: str) -> dict[str, Any]:
        return dict(json.loads(self.select("entry", "id = ?", [id])[0][0]))

    def is_behind_on(self, ids: Iterable[str]) -> bool:
        query = "SELECT modified FROM relay_folders_1 WHERE id = ?"
        return any(
            self.database.execute(query, [id]).fetchone() != (_modified(self.store.packages / id),)
            for id in ids
        )

    def catch_up(self, *, thoroughly: bool = False) -> None:
        """Look at every package's folder, unless a quick look shows that none has changed."""
        state = self.database.execute("SELECT signature FROM relay_state_1").fetchone()
        is_recent = time.time() - _scanned.get(self.store.root, 0) < _RESCAN_SECONDS
        if is_recent and not thoroughly and state == (self._signature(),):
            return
        with self.store.locked(), self.database:
            signature = self._signature()
            known = dict(self.database.execute("SELECT id, modified FROM relay_folders_1"))
            found = {
                f"{kind.name}/{one.name}": one.stat().st_mtime_ns
                for kind in _folders(self.store.packages)
                for one in _folders(kind.path)
            }
            for id in (id for id in {*known, *found} if known.get(id) != found.get(id)):
                self._index(id, found.get(id))
            self.database.execute("DELETE FROM relay_state_1")
            self.database.execute("INSERT INTO relay_state_1 VALUES (?)", [signature])
        _scanned[self.store.root] = time.time()

    def _signature(self) -> str:
        root = self.store.root
        folders = [root / "blobs", root / "packages", *_folders(self.store.packages)]
        return files.digest(files.read_bytes(root / "relay.changed"), [*map(_modified, folders)])

    def _index(self, id: str, modified: int | None) -> None:
        for table in ("relay_folders_1", "relay_packages_1"):
            self.database.execute(f"DELETE FROM {table} WHERE id = ?", [id])
        if modified is None:
            return
        self.database.execute("INSERT INTO relay_folders_1 VALUES (?, ?)", [id, modified])
        # A damaged package must not hide the others. Pulling it says what is wrong.
        with suppress(RelayError, UnicodeError):
            package = self.store.get(id)
            data, provenance = package.manifest, package.manifest.get("provenance")
            entry = {key: data[key] for key in ("id", "version", "description", "tags")}
            entry["verifiable"] = "verify" in data
            if others := self.store.current_versions(id)[:-1]:
                entry["otherVersions"] = others
            created = str(provenance.get("created", "")) if isinstance(provenance, dict) else ""
            texts = (id.lower(), f" {' '.join(data['tags'])} ", data["description"].lower())
            row = [id, *texts, package.content_key, created, json.dumps(entry)]
            self.database.execute("INSERT INTO relay_packages_1 VALUES (?, ?, ?, ?, ?, ?, ?)", row)


def consult(store: Store, question: Callable[[Catalog], T]) -> T:
    """Ask the index, having brought it up to date; rebuild it if it is damaged."""
    path = store.root / "catalog.sqlite"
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
        return sorted((one for one in entries if one.is_dir()), key=lambda one: one.name)
    return []


def _modified(path: "os.PathLike[str]") -> int | None:
    with suppress(FileNotFoundError):
        return os.stat(path).st_mtime_ns  # noqa: PTH116
    return None
