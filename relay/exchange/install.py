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
from relay.exchange.resolve import conflict
from relay.exchange.source import walk
from relay.exchange.store import Store
from relay.workspace import files, transaction
from relay.workspace.local_state import require_local

PACKAGES, LOCK_FILE = ".exchange/packages", ".exchange/exchange.lock"


@dataclass(frozen=True)
class Workspace:
    root: Path

    @property
    def _staging(self) -> Path:
        return self.root / ".exchange" / ".tmp" / "install"

    def pins(self) -> dict[str, Json]:
        content = files.read_bytes(self.root / LOCK_FILE, manifest.FILE_LIMIT)
        pins = json_text.loads(files.decode(content, LOCK_FILE), LOCK_FILE) if content else {}
        if not isinstance(pins, dict) or not all(isinstance(pin, dict) for pin in pins.values()):
            raise RelayError(
                f"{LOCK_FILE} is not a lock file.", "Restore it, or delete it and pull again."
            )
        for id, pin in pins.items():
            manifest.parse_reference(f"{id}@{pin.get('version')}")
        return pins

    @contextmanager
    def locked(self) -> Iterator[None]:
        self._require_inside(".exchange/.tmp")
        require_local(self.root, ".exchange", [".tmp"])
        with transaction.lock_folder(self._staging.parent):
            self._complete()
            yield

    def install(
        self, store: Store, packages: Sequence[Package], skills: Sequence[str], force: bool
    ) -> None:
        """Install all of the packages or none. `skills` are more places for the last of them."""
        places = {f"{PACKAGES}/{package.id}": package for package in packages}
        places.update(dict.fromkeys(skills, packages[-1]))
        for place, package in places.items():
            self._require_inside(place)
            if not force and (edits := self._local_edits(place, package)):
                raise Refused(
                    f"Pulling would erase your changes in {place}: {', '.join(edits[:5])}.",
                    "Move them elsewhere, or pull with force.",
                )
        pins = self.pins() | {
            one.id: {"version": one.version, "digest": one.digest} for one in packages
        }
        if not force:
            self._require_agreement(pins, {package.id for package in packages})
        try:
            for number, package in enumerate(places.values()):
                unpack(
                    package.manifest, partial(store.content, package), self._staging / str(number)
                )
            files.replace(self._staging / str(len(places)), manifest.pretty(pins))
            # From here on the step is decided: whoever holds the lock next can complete it.
            files.replace(
                self._staging / "places.json", files.dump_state([*places, LOCK_FILE]), durable=True
            )
        finally:
            self._complete()

    def _complete(self) -> None:
        for number, place in enumerate(files.load_state(self._staging / "places.json") or ()):
            staged, target = self._staging / str(number), self.root / place
            if staged.exists():
                self._require_inside(place)
                target.parent.mkdir(parents=True, exist_ok=True)
                if staged.is_dir() and target.exists():
                    target.rename(self._staging / f"old-{number}")
                staged.replace(target)
        (self._staging / "places.json").unlink(missing_ok=True)
        shutil.rmtree(self._staging, ignore_errors=True)

    def _installed(self, place: str) -> Package | None:
        with suppress(RelayError, OSError):
            return Package.read((self.root / place / NAME).read_bytes(), NAME)
        return None

    def _local_edits(self, place: str, arriving: Package) -> list[str]:
        versions = filter(None, (self._installed(place), arriving))
        known = {(file["path"], file["hash"]) for package in versions for file in package.files}
        return [
            name
            for name, path in walk(self.root / place)
            if name != NAME
            and (not path.is_file() or (name, manifest.sha256(path.read_bytes())) not in known)
        ]

    def _require_agreement(self, pins: dict[str, Json], arriving: set[str]) -> None:
        staying = filter(
            None, (self._installed(f"{PACKAGES}/{id}") for id in pins if id not in arriving)
        )
        for package in staying:
            for dep in package.manifest["deps"]:
                new = pins[dep["id"]]["version"] if dep["id"] in arriving else None
                if new and dep.get("version", new) != new:
                    raise conflict(
                        dep["id"],
                        (dep["version"], f"the installed {package.reference}"),
                        (new, "this pull"),
                    )

    def _require_inside(self, place: str) -> None:
        if files.relative_inside(self.root, self.root / place) in (None, Path()):
            raise Refused(
                f"{place} leads outside the workspace.", "Replace the link with a folder."
            )


def unpack(described: Json, content: Callable[[Json], bytes], folder: Path) -> None:
    for file in described["files"]:
        files.replace(
            folder / file["path"], content(file), 0o755 if file.get("executable") is True else None
        )
    listed = [{"path": one["path"], "hash": one["hash"], **one} for one in described["files"]]
    files.replace(folder / NAME, manifest.pretty({**described, "files": listed}))
