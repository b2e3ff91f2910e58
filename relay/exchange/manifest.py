"""handoff.json: a package's name, version, dependencies, check and, once stored, files."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from relay.documents import json_text
from relay.errors import RelayError
from relay.workspace.files import MEGABYTE, decode

NAME = "handoff.json"
MOST_FILES, FILE_LIMIT, TOTAL_LIMIT = 500, 10 * MEGABYTE, 50 * MEGABYTE

_PART = r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}"
ID, VERSION = rf"{_PART}/{_PART}", r"[0-9]{1,30}\.[0-9]{1,30}\.[0-9]{1,30}"
_TAG, _HASH = r"[a-z0-9][a-z0-9-]{0,31}", r"[0-9a-f]{64}"
_UNSAFE = re.compile(r"(^|/)(\.{0,2}|\.git[. ]*)(/|$)|[\\:\x00-\x1f\ud800-\udfff]", re.IGNORECASE)

Json = dict[str, Any]


@dataclass(frozen=True)
class Package:
    """A stored version. Its digest is the hash of the stored manifest's bytes."""

    manifest: Json
    digest: str

    @classmethod
    def read(cls, content: bytes, name: str) -> "Package":
        data = json_text.loads(decode(content, name), name)
        declared(data)
        listed = data.get("files")
        _require(
            isinstance(listed, list) and all(map(_is_file_entry, listed)),
            "files",
            "a list of files",
        )
        check_files([(one["path"], one["size"]) for one in listed])
        return cls({"tags": [], "deps": [], **data}, sha256(content))

    @property
    def id(self) -> str:
        return str(self.manifest["id"])

    @property
    def version(self) -> str:
        return str(self.manifest["version"])

    @property
    def reference(self) -> str:
        return f"{self.id}@{self.version}"

    @property
    def files(self) -> list[Json]:
        return list(self.manifest["files"])

    @property
    def content_key(self) -> str:
        lines = sorted(f"{one['path']}:{one['hash']}" for one in self.files)
        return sha256("\n".join(lines).encode())


def declared(data: Any) -> Json:
    """What an author may declare, checked, in order, with defaults and without unknown keys."""
    _require(isinstance(data, dict), "the top level", "an object")
    description, tags, deps = data.get("description"), data.get("tags", []), data.get("deps", [])
    _require(_matches(ID, data.get("id")), "id", "type/name, of letters, digits, . _ and -")
    _require(_matches(VERSION, data.get("version")), "version", "three numbers, such as 1.0.0")
    is_described = isinstance(description, str) and 0 < length(description) <= 1024
    _require(is_described, "description", "1 to 1024 characters")
    are_tags = isinstance(tags, list) and len(tags) <= 10 and all(_matches(_TAG, t) for t in tags)
    _require(are_tags, "tags", "at most 10 words of lower-case letters, digits and -")
    _require(isinstance(deps, list), "deps", "a list")
    result = {key: data[key] for key in ("id", "version", "description")}
    result.update(tags=tags, deps=[_dependency(dep) for dep in deps])
    return result | ({"verify": _check(data["verify"])} if "verify" in data else {})


def parse_reference(text: object) -> tuple[str, str | None]:
    found = re.fullmatch(rf"({ID})(?:@({VERSION}))?", text) if isinstance(text, str) else None
    if found is None:
        raise RelayError(
            f"{str(text)[:150]!r} is not a package.", "Write type/name or type/name@1.0.0."
        )
    return found[1], found[2]


def version_key(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


def check_files(listed: Iterable[tuple[str, int]]) -> None:
    """Refuse paths and sizes that could not be unpacked safely on every system."""
    seen = {NAME: NAME}
    total = 0
    for count, (path, size) in enumerate(listed, 1):
        if _UNSAFE.search(path) or len(path) > 1000:
            raise RelayError(
                f"The path {path[:150]!r} is not safe.", "Use a plain path inside the package."
            )
        parts = path.split("/")
        for spelling in [*("/".join(parts[:end]) + "/" for end in range(1, len(parts))), path]:
            key = unicodedata.normalize("NFC", spelling.rstrip("/")).casefold()
            if seen.get(key, spelling) != spelling or (spelling == path and key in seen):
                raise RelayError(f"{spelling} collides with {seen[key]}.", "Rename one of them.")
            seen[key] = spelling
        total += size
        for is_over, limit in (
            (size > FILE_LIMIT, f"{path} is over 10 MiB"),
            (count > MOST_FILES, f"The package has over {MOST_FILES} files"),
            (total > TOTAL_LIMIT, "The package is over 50 MiB"),
        ):
            if is_over:
                raise RelayError(f"{limit}.", "Split the package, or leave large files out.")


def locale_order(path: str) -> tuple[list[tuple[int, int]], str]:
    """The order of JavaScript's localeCompare, for the characters that paths usually have."""
    signs = " _-,;:!?.'\"()[]{}@*/\\&#%"
    weights = [(0, signs.index(c)) if c in signs else (1, ord(c)) for c in path.lower()]
    return weights, path.swapcase()


def pretty(value: object) -> bytes:
    return json.dumps(value, indent=2, ensure_ascii=False).encode(errors="backslashreplace")


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def length(text: str) -> int:
    """In UTF-16 units, as the format counts."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def first(text: str, units: int) -> str:
    return (
        text[:units].encode("utf-16-le", "surrogatepass")[: units * 2].decode("utf-16-le", "ignore")
    )


def _dependency(dep: Any) -> Json:
    _require(
        isinstance(dep, dict) and _matches(ID, dep.get("id")),
        "each of deps",
        "an object with an id",
    )
    for key, pattern in (("version", VERSION), ("digest", _HASH)):
        _require(
            key not in dep or _matches(pattern, dep[key]),
            f"the {key} of {dep['id']}",
            "well formed",
        )
    return {key: dep[key] for key in ("id", "version", "digest") if key in dep}


def _check(verify: Any) -> Json:
    command = verify.get("cmd") if isinstance(verify, dict) else None
    is_command = (
        isinstance(command, list) and command and all(_matches(r"[^\0]*", w) for w in command)
    )
    _require(is_command, "verify.cmd", 'a list of strings, such as ["pytest"]')
    cwd = verify.get("cwd", ".")
    is_inside = isinstance(cwd, str) and not re.search(r"^/|(^|/)\.\.(/|$)|[\\:\0]", cwd)
    _require(is_inside, "verify.cwd", "a folder inside the package")
    return {"cmd": command, "cwd": cwd}


def _is_file_entry(one: Any) -> bool:
    is_shaped = isinstance(one, dict) and isinstance(one.get("path"), str)
    return (
        is_shaped
        and type(one.get("size")) is int
        and one["size"] >= 0
        and _matches(_HASH, one.get("hash"))
    )


def _matches(pattern: str, value: object) -> bool:
    return isinstance(value, str) and re.fullmatch(pattern, value) is not None


def _require(condition: object, what: str, expected: str) -> None:
    if not condition:
        raise RelayError(f"In {NAME}, {what} must be {expected}.", f"Correct {NAME}.")
