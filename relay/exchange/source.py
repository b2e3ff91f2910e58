"""Read what is to be published, once, so that the bytes that are checked are those stored."""

import os
import stat
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from relay import secrets
from relay.documents import front_matter, json_text
from relay.errors import Refused, RelayError
from relay.exchange import manifest
from relay.exchange.manifest import NAME, Json
from relay.workspace.clutter import is_clutter
from relay.workspace.files import decode

LEFT_OUT = {
    ".git",
    ".hg",
    ".exchange",
    "node_modules",
    ".venv",
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".cache",
}


@dataclass(frozen=True)
class Source:
    """A package that is not yet published: its checked manifest, and its other files by path."""

    declared: Json
    contents: dict[str, bytes]
    executables: frozenset[str] = frozenset()

    @property
    def files(self) -> list[Json]:
        """The stored manifest's list of files."""
        entries = []
        for path in sorted(self.contents, key=manifest.locale_order):
            content = self.contents[path]
            entry = {"path": path, "size": len(content), "hash": manifest.sha256(content)}
            if path in self.executables:
                entry["executable"] = True
            entries.append(entry)
        return entries


def read_source(origin: "str | os.PathLike[str] | Mapping[str, object]") -> Source:
    """Read and check a package from a folder, or from a map of paths to contents."""
    executables: frozenset[str] = frozenset()
    if isinstance(origin, Mapping):
        contents = _read_mapping(origin)
    else:
        contents, executables = _read_folder(Path(origin))

    if NAME not in contents:
        raise RelayError(
            f"The package has no {NAME}.", "Add one, with an id, a version and a description."
        )
    _require_no_secret(contents)
    manifest_text = decode(contents.pop(NAME), NAME)
    declared = manifest.declared(json_text.loads(manifest_text, NAME))
    # Without leading zeros, so that a version has one spelling.
    declared["version"] = ".".join(map(str, manifest.version_key(declared["version"])))

    manifest.check_files((path, len(content)) for path, content in contents.items())
    if not contents:
        raise RelayError(f"The package has no file besides {NAME}.", "Add what it is to hand over.")
    kind, name = declared["id"].split("/")
    if kind == "skill":
        _require_skill(name, contents.get("SKILL.md"))
    return Source(declared=declared, contents=contents, executables=executables)


def walk(folder: Path) -> Iterator[tuple[str, Path]]:
    """Every file and link in a folder, apart from version control and caches."""
    for parent, subfolders, file_names in os.walk(folder):
        # In place, which tells os.walk where to descend. It counts a link to a folder as a folder.
        subfolders[:] = sorted(name for name in subfolders if name not in LEFT_OUT)
        links = [name for name in subfolders if Path(parent, name).is_symlink()]
        for name in sorted(file_names + links):
            if name not in LEFT_OUT and not is_clutter(name):
                path = Path(parent, name)
                yield path.relative_to(folder).as_posix(), path


def _read_folder(folder: Path) -> tuple[dict[str, bytes], frozenset[str]]:
    """Each file's content, and the names of those that are executable."""
    if not folder.is_dir():
        raise RelayError(f"{folder} is not a folder.", f"Name the folder that holds {NAME}.")
    paths: dict[str, Path] = {}

    def walk_for_sizes() -> Iterator[tuple[str, int]]:
        for name, path in walk(folder):
            if path.is_symlink() or not path.is_file():
                raise RelayError(f"{name} is a link or a device.", "Replace it with a plain file.")
            paths[name] = path
            if name != NAME:
                yield name, path.stat().st_size

    # Checked during the walk, so that a huge folder is refused at the first limit it passes.
    manifest.check_files(walk_for_sizes())

    contents = {}
    executables = set()
    for name, path in paths.items():
        with path.open("rb") as stream:
            # One byte over, so that a file that has grown meanwhile is refused and not cut short.
            contents[name] = stream.read(manifest.FILE_LIMIT + 1)
        if path.stat().st_mode & stat.S_IXUSR:
            executables.add(name)
    return contents, frozenset(executables)


def _read_mapping(values: Mapping[str, object]) -> dict[str, bytes]:
    json_text.check_depth(dict(values), "from")
    contents = {}
    for name, value in values.items():
        content = _as_bytes(name, value)
        parts = name.split("/")
        # A path with `..` is kept in any case, so that it is refused and not quietly dropped.
        if (LEFT_OUT.isdisjoint(parts) and not is_clutter(name)) or ".." in parts:
            contents[name.removeprefix("./")] = content
    return contents


def _as_bytes(name: str, value: object) -> bytes:
    if isinstance(value, bytes):
        return value
    if isinstance(value, str):
        return value.encode(errors="replace")
    if isinstance(value, dict | list):
        return manifest.pretty(value)
    raise RelayError(f"The content of {name} must be text or an object.", "Correct it.")


def _require_no_secret(contents: dict[str, bytes]) -> None:
    for path, content in contents.items():
        if problem := secrets.in_bytes(path, content):
            raise Refused(f"{path}{problem}.", "Leave it out of the package.")


def _require_skill(name: str, content: bytes | None) -> None:
    values, _ = front_matter.split(decode(content or b"", "SKILL.md"), "SKILL.md")
    if str(values.get("name")) != name or not values.get("description"):
        raise RelayError(
            f"A skill needs a SKILL.md whose front matter has `name: {name}` and a description.",
            "Add or correct SKILL.md.",
        )
