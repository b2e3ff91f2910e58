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
    """A package store in a local folder."""

    root: Path

    @property
    def packages(self) -> Path:
        return self.root / "packages"

    @contextmanager
    def reading(self) -> Iterator[str]:
        """Prepare the store for reading. Yields a warning if it may be out of date, or else ""."""
        yield ""

    def versions(self, package_id: str) -> list[str]:
        """Every version, lowest first, withdrawn ones too."""
        versions = []
        for path in (self.packages / package_id).glob("*.json"):
            if re.fullmatch(manifest.VERSION, path.stem):
                versions.append(path.stem)
        return sorted(versions, key=version_key)

    def withdrawal(self, package_id: str, version: str) -> str | None:
        """Why a version was withdrawn, or None if it was not."""
        reason = files.read_bytes(self.packages / package_id / f"{version}.withdrawn")
        if reason is None:
            return None
        return files.decode_loosely(reason)[:500]

    def current_versions(self, package_id: str) -> list[str]:
        """The versions that are not withdrawn, lowest first."""
        versions = self.versions(package_id)
        return [version for version in versions if self.withdrawal(package_id, version) is None]

    def get(self, package_id: str, version: str | None = None) -> Package:
        """One version, or the highest that is not withdrawn."""
        if version:
            stored_version = self._stored_spelling(package_id, version)
        else:
            stored_version = self._highest_current(package_id)

        name = f"{package_id}/{stored_version}.json"
        content = files.read_bytes(self.packages / name, manifest.FILE_LIMIT)
        package = Package.read(content or b"", name)
        if (package.id, package.version) != (package_id, stored_version):
            raise _tampered(f"The manifest {name} names {package.reference}")
        return package

    def content(self, package: Package, file: Json) -> bytes:
        """The bytes of one of a package's files, checked against its manifest."""
        path = self.root / "blobs" / str(file["hash"])
        # The size first, so that a huge file put in its place is never read.
        if path.is_file() and path.stat().st_size == file["size"]:
            content = path.read_bytes()
            if manifest.sha256(content) == file["hash"]:
                return content
        raise _tampered(f"{file['path']} of {package.reference} does not match its hash")

    def require_unused(self, package_id: str, version: str) -> None:
        if version_key(version) in map(version_key, self.versions(package_id)):
            raise Refused(
                f"{package_id}@{version} already exists, and versions never change.",
                "Raise the version.",
            )
        # On macOS and Windows, two ids that differ only by case would share a folder.
        folder = self.packages
        for part in package_id.split("/"):
            if not folder.is_dir():
                return
            for name in os.listdir(folder):  # noqa: PTH208
                if name != part and name.lower() == part.lower():
                    raise Refused(
                        f"{package_id} differs only by letter case from {name}.",
                        "Use that spelling.",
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

    def _stored_spelling(self, package_id: str, version: str) -> str:
        """A version as the store spells it, which may differ by leading zeros."""
        versions = self.versions(package_id)
        if version in versions:
            return version
        for stored in reversed(versions):
            if version_key(stored) == version_key(version):
                return stored
        raise _no_such_package(f"{package_id}@{version}", versions)

    def _highest_current(self, package_id: str) -> str:
        versions = self.current_versions(package_id)
        if not versions:
            raise _no_such_package(package_id, versions)
        return versions[-1]

    def _inside(self, path: Path) -> Path:
        """The path, if it is safe to write to. A store from a repository may have links."""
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
        """Tell the search index of a change. Call it first, in case the change is cut short."""
        files.replace(self.root / "relay.changed", os.urandom(8).hex().encode())


def _no_such_package(reference: str, versions: list[str]) -> RelayError:
    fix = "Search for its id."
    if versions:
        fix = f"The store has {', '.join(versions[-10:])}."
    return RelayError(f"There is no package {reference}.", fix)


def _tampered(what: str) -> RelayError:
    return RelayError(
        f"{what}: the store is damaged or was tampered with.", "Do not use this package."
    )
