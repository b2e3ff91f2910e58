"""A workspace's `.exchange/` folder: installed packages and their lock file."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from relay.documents import json_text
from relay.errors import Refused, RelayError
from relay.exchange import manifest
from relay.exchange.manifest import NAME, Json, Package
from relay.exchange.resolve import Requirement, conflict
from relay.exchange.source import walk
from relay.exchange.store import Store
from relay.workspace import files, transaction
from relay.workspace.local_state import require_local

PACKAGES = ".exchange/packages"
LOCK_FILE = ".exchange/exchange.lock"


@dataclass(frozen=True)
class Workspace:
    """A folder into which packages are pulled.

    An install writes everything to a staging folder, then a journal of where each piece belongs,
    and only then moves the pieces. If it is killed, whoever takes the lock next finishes it.
    """

    root: Path

    @property
    def _staging(self) -> Path:
        return self.root / ".exchange" / ".tmp" / "install"

    @property
    def _journal(self) -> Path:
        """A list of places. The piece for the first is staged as `0`, and so on."""
        return self._staging / "places.json"

    def pins(self) -> dict[str, Json]:
        """The lock file: each installed package's version and digest, by its id."""
        content = files.read_bytes(self.root / LOCK_FILE, manifest.FILE_LIMIT)
        if not content:
            return {}
        pins = json_text.loads(files.decode(content, LOCK_FILE), LOCK_FILE)
        if not isinstance(pins, dict) or not all(isinstance(pin, dict) for pin in pins.values()):
            raise RelayError(
                f"{LOCK_FILE} is not a lock file.", "Restore it, or delete it and pull again."
            )
        for package_id, pin in pins.items():
            # Raises if either is malformed. Both become parts of paths.
            manifest.parse_reference(f"{package_id}@{pin.get('version')}")
        return pins

    @contextmanager
    def locked(self) -> Iterator[None]:
        self._require_inside(".exchange/.tmp")
        require_local(self.root, ".exchange", [".tmp"])
        with transaction.lock_folder(self._staging.parent):
            self._finish_install()
            yield

    def install(
        self, store: Store, packages: Sequence[Package], *, skills: Sequence[str], force: bool
    ) -> None:
        """Install all of the packages or none. `skills` are more places for the last of them."""
        places = {f"{PACKAGES}/{package.id}": package for package in packages}
        places.update(dict.fromkeys(skills, packages[-1]))
        for place, package in places.items():
            self._require_inside(place)
            if not force:
                self._require_no_edits(place, package)

        pins = self.pins()
        for package in packages:
            pins[package.id] = {"version": package.version, "digest": package.digest}
        if not force:
            self._require_agreement(pins, arriving={package.id for package in packages})

        try:
            self._stage(store, places, pins)
        finally:
            self._finish_install()

    def _stage(self, store: Store, places: dict[str, Package], pins: dict[str, Json]) -> None:
        for number, package in enumerate(places.values()):
            unpack(package.manifest, partial(store.content, package), self._staging / str(number))
        files.replace(self._staging / str(len(places)), manifest.pretty(pins))
        # Once the journal exists, the install is decided.
        files.replace(self._journal, files.dump_state([*places, LOCK_FILE]), durable=True)

    def _finish_install(self) -> None:
        """Move into place whatever the journal lists, and clear the staging folder."""
        for number, place in enumerate(files.load_state(self._journal) or ()):
            staged = self._staging / str(number)
            if not staged.exists():
                continue
            self._require_inside(place)
            target = self.root / place
            target.parent.mkdir(parents=True, exist_ok=True)
            # A rename cannot replace a folder that has files in it.
            if staged.is_dir() and target.exists():
                target.rename(self._staging / f"old-{number}")
            staged.replace(target)
        self._journal.unlink(missing_ok=True)
        shutil.rmtree(self._staging, ignore_errors=True)

    def _installed(self, place: str) -> Package | None:
        with suppress(RelayError, OSError):
            return Package.read((self.root / place / NAME).read_bytes(), NAME)
        return None

    def _require_no_edits(self, place: str, arriving: Package) -> None:
        """Refuse if a file there is neither as it was installed nor as it is about to be."""
        known_files = arriving.files
        if installed := self._installed(place):
            known_files += installed.files
        known = {(file["path"], file["hash"]) for file in known_files}

        edited = []
        for name, path in walk(self.root / place):
            if name == NAME:
                continue
            if not path.is_file() or (name, manifest.sha256(path.read_bytes())) not in known:
                edited.append(name)
        if edited:
            raise Refused(
                f"Pulling would erase your changes in {place}: {', '.join(edited[:5])}.",
                "Move them elsewhere, or pull with force.",
            )

    def _require_agreement(self, pins: dict[str, Json], arriving: set[str]) -> None:
        """Refuse if a package that stays needs another version of one that is arriving."""
        for package_id in pins:
            if package_id in arriving:
                continue
            staying = self._installed(f"{PACKAGES}/{package_id}")
            if staying is None:
                continue
            for dependency in staying.manifest["deps"]:
                if dependency["id"] not in arriving or "version" not in dependency:
                    continue
                new_version = pins[dependency["id"]]["version"]
                if dependency["version"] != new_version:
                    raise conflict(
                        dependency["id"],
                        Requirement(dependency["version"], f"the installed {staying.reference}"),
                        Requirement(new_version, "this pull"),
                    )

    def _require_inside(self, place: str) -> None:
        if files.relative_inside(self.root, self.root / place) in (None, Path()):
            raise Refused(
                f"{place} leads outside the workspace.", "Replace the link with a folder."
            )


def unpack(data: Json, read_file: Callable[[Json], bytes], folder: Path) -> None:
    """Write the files that the manifest `data` lists, and then the manifest, into a folder."""
    entries = []
    for file in data["files"]:
        mode = 0o755 if file.get("executable") is True else None
        files.replace(folder / file["path"], read_file(file), mode)
        # An installed manifest has these two keys first.
        entries.append({"path": file["path"], "hash": file["hash"]} | file)
    files.replace(folder / NAME, manifest.pretty(data | {"files": entries}))
