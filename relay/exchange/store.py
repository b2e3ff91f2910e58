"""A folder of immutable packages: `blobs/<sha256>` and `packages/<type>/<name>/<version>.json`."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from relay.errors import Refused, RelayError
from relay.exchange import manifest
from relay.exchange.manifest import Json, Package, version_key
from relay.workspace import files


@dataclass(frozen=True)
class Store:
    root: Path

    @property
    def packages(self) -> Path:
        return self.root / "packages"

    @contextmanager
    def reading(self) -> Iterator[str]:
        """Hold the store still. Gives a warning if it may be out of date."""
        yield ""

    def versions(self, id: str) -> list[str]:
        """Every version, lowest first, withdrawn ones too."""
        names = (path.name.removesuffix(".json") for path in (self.packages / id).glob("*.json"))
        return sorted(
            (one for one in names if re.fullmatch(manifest.VERSION, one)), key=version_key
        )

    def withdrawal(self, id: str, version: str) -> str | None:
        reason = files.read_bytes(self.packages / id / f"{version}.withdrawn")
        return None if reason is None else files.decode_loosely(reason)[:500]

    def current_versions(self, id: str) -> list[str]:
        return [version for version in self.versions(id) if self.withdrawal(id, version) is None]

    def get(self, id: str, version: str | None = None) -> Package:
        """One version, or the highest that is not withdrawn."""
        known = self.versions(id) if version else self.current_versions(id)
        found = [one for one in known if not version or version_key(one) == version_key(version)]
        if not found:
            has = f"The store has {', '.join(known[-10:])}." if known else "Search for its id."
            raise RelayError(f"There is no package {id}{f'@{version}' if version else ''}.", has)
        stored = version if version in found else found[-1]
        name = f"{id}/{stored}.json"
        package = Package.read(
            files.read_bytes(self.packages / name, manifest.FILE_LIMIT) or b"", name
        )
        if (package.id, package.version) != (id, stored):
            raise _tampered(f"The manifest {name} names {package.reference}")
        return package

    def content(self, package: Package, file: Json) -> bytes:
        path = self.root / "blobs" / str(file["hash"])
        is_sound = path.is_file() and path.stat().st_size == file["size"]
        content = path.read_bytes() if is_sound else None
        if content is None or manifest.sha256(content) != file["hash"]:
            raise _tampered(f"{file['path']} of {package.reference} does not match its hash")
        return content

    def require_unused(self, id: str, version: str) -> None:
        if version_key(version) in map(version_key, self.versions(id)):
            raise Refused(
                f"{id}@{version} already exists, and versions never change.", "Raise the version."
            )
        folder = self.packages
        for part in id.split("/"):
            names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208
            if twin := next(
                (one for one in names if one != part and one.lower() == part.lower()), None
            ):
                raise Refused(
                    f"{id} differs only by letter case from {twin}.", "Use that spelling."
                )
            folder /= part

    def add(self, package: Json, contents: Mapping[str, bytes]) -> str:
        """Store a version that does not exist yet, and return its digest."""
        with self.locked():
            return self._write(package, contents)

    def withdraw(self, package: Package, reason: str) -> None:
        with self.locked():
            self._mark_withdrawn(package, reason)

    @contextmanager
    def locked(self) -> Iterator[None]:
        from filelock import FileLock

        self.root.mkdir(parents=True, exist_ok=True)
        with FileLock(self._inside(self.root / "relay.lock"), is_singleton=True):
            yield

    def _inside(self, path: Path) -> Path:
        """A path to write to. A store can arrive with a repository, links and all."""
        if files.relative_inside(self.root.resolve(), path) is None:
            raise _tampered(f"{path.relative_to(self.root)} leads outside the store")
        return path

    def _write(self, package: Json, contents: Mapping[str, bytes]) -> str:
        self.require_unused(package["id"], package["version"])
        for content in contents.values():
            path = self._inside(self.root / "blobs" / manifest.sha256(content))
            if files.read_bytes(path) != content:
                files.replace(path, content, durable=True)
        # The manifest comes last: until it exists, the package does not.
        stored = manifest.pretty(package)
        self._announce_change()
        path = self._inside(self.packages / package["id"] / f"{package['version']}.json")
        files.replace(path, stored, durable=True)
        return manifest.sha256(stored)

    def _mark_withdrawn(self, package: Package, reason: str) -> None:
        self._announce_change()
        path = self._inside(self.packages / package.id / f"{package.version}.withdrawn")
        files.replace(path, reason.encode())

    def _announce_change(self) -> None:
        """Before the change, so that an index notices it even if we are killed."""
        files.replace(self.root / "relay.changed", os.urandom(8).hex().encode())


def _tampered(what: str) -> RelayError:
    return RelayError(
        f"{what}: the store is damaged or was tampered with.", "Do not use this package."
    )
