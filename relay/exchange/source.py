"""Read what is to be published, once. All that follows uses these very bytes."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from relay import secrets
from relay.documents import front_matter, json_text
from relay.errors import Refused, RelayError
from relay.exchange import manifest
from relay.exchange.manifest import NAME, Json
from relay.workspace.files import decode

LEFT_OUT = {
    *(".git", ".hg", ".exchange", ".DS_Store", "node_modules", ".venv", "__pycache__"),
    *(".pytest_cache", ".mypy_cache", ".ruff_cache", ".cache"),
}


@dataclass(frozen=True)
class Source:
    declared: Json
    contents: dict[str, bytes]
    executables: frozenset[str] = frozenset()

    @property
    def files(self) -> list[Json]:
        return [
            {"path": path, "size": len(content), "hash": manifest.sha256(content)}
            | ({"executable": True} if path in self.executables else {})
            for path, content in sorted(
                self.contents.items(), key=lambda one: manifest.locale_order(one[0])
            )
        ]


def read_source(origin: "str | os.PathLike[str] | Mapping[str, object]") -> Source:
    """From a folder, or from a map of paths to texts and JSON values."""
    contents, executables = (
        _inline(origin) if isinstance(origin, Mapping) else _folder(Path(origin))
    )
    if NAME not in contents:
        raise RelayError(
            f"The package has no {NAME}.", "Add one, with an id, a version and a description."
        )
    _require_no_secret(contents)
    declared = manifest.declared(json_text.loads(decode(contents.pop(NAME), NAME), NAME))
    declared["version"] = ".".join(map(str, manifest.version_key(declared["version"])))
    manifest.check_files((path, len(content)) for path, content in contents.items())
    if not contents:
        raise RelayError(f"The package has no file besides {NAME}.", "Add what it is to hand over.")
    kind, name = declared["id"].split("/")
    if kind == "skill":
        _require_skill(name, contents.get("SKILL.md"))
    return Source(declared, contents, executables)


def walk(folder: Path) -> Iterator[tuple[str, Path]]:
    """Every file and link in a folder, apart from version control and caches."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name not in LEFT_OUT)
        links = [name for name in folders if Path(parent, name).is_symlink()]
        for name in sorted(name for name in (*names, *links) if name not in LEFT_OUT):
            yield Path(parent, name).relative_to(folder).as_posix(), Path(parent, name)


def _folder(folder: Path) -> tuple[dict[str, bytes], frozenset[str]]:
    if not folder.is_dir():
        raise RelayError(f"{folder} is not a folder.", f"Name the folder that holds {NAME}.")
    found: dict[str, Path] = {}

    def sizes() -> Iterator[tuple[str, int]]:
        for name, path in walk(folder):
            if path.is_symlink() or not path.is_file():
                raise RelayError(f"{name} is a link or a device.", "Replace it with a plain file.")
            found[name] = path
            yield from [] if name == NAME else [(name, path.stat().st_size)]

    manifest.check_files(sizes())
    contents = {}
    for name, path in found.items():
        with path.open("rb") as stream:
            contents[name] = stream.read(manifest.FILE_LIMIT + 1)
    return contents, frozenset(name for name, path in found.items() if path.stat().st_mode & 0o100)


def _inline(given: Mapping[str, object]) -> tuple[dict[str, bytes], frozenset[str]]:
    json_text.check_depth(dict(given), "from")
    contents = {}
    for name, value in given.items():
        if not isinstance(value, str | bytes | dict | list):
            raise RelayError(f"The content of {name} must be text or an object.", "Correct it.")
        text = value.encode(errors="replace") if isinstance(value, str) else value
        if LEFT_OUT.isdisjoint(name.split("/")) or ".." in name.split("/"):
            contents[name.removeprefix("./")] = (
                text if isinstance(text, bytes) else manifest.pretty(text)
            )
    return contents, frozenset()


def _require_no_secret(contents: dict[str, bytes]) -> None:
    for path, content in contents.items():
        if what := secrets.in_bytes(path, content):
            raise Refused(f"{path}{what}.", "Leave it out of the package.")


def _require_skill(name: str, content: bytes | None) -> None:
    values, _ = front_matter.split(decode(content or b"", "SKILL.md"), "SKILL.md")
    if str(values.get("name")) != name or not values.get("description"):
        raise RelayError(
            f"A skill needs a SKILL.md whose front matter has `name: {name}` and a description.",
            "Add or correct SKILL.md.",
        )
