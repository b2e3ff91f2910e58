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
MOST_FILES = 500
FILE_LIMIT = 10 * MEGABYTE
TOTAL_LIMIT = 50 * MEGABYTE

_PART = r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}"
ID = rf"{_PART}/{_PART}"
VERSION = r"[0-9]{1,30}\.[0-9]{1,30}\.[0-9]{1,30}"
_TAG = r"[a-z0-9][a-z0-9-]{0,31}"
_HASH = r"[0-9a-f]{64}"
# A part that is empty, `.`, `..` or `.git` (Windows ignores dots and spaces after a name), or a
# character that some file system treats specially.
_UNSAFE_PATH = re.compile(
    r"(^|/)(\.{0,2}|\.git[. ]*)(/|$)|[\\:\x00-\x1f\ud800-\udfff]", re.IGNORECASE
)
# Punctuation, in the order in which JavaScript's localeCompare puts it, before digits and letters.
_PUNCTUATION = " _-,;:!?.'\"()[]{}@*/\\&#%"

Json = dict[str, Any]


@dataclass(frozen=True)
class Package:
    """One stored version of a package. Its digest is the hash of the stored manifest's bytes."""

    manifest: Json
    digest: str

    @classmethod
    def read(cls, content: bytes, name: str) -> "Package":
        """Parse and check a stored manifest."""
        data = json_text.loads(decode(content, name), name)
        declared(data)  # Only for its checks: a stored manifest keeps its other keys.
        entries = data.get("files")
        if not isinstance(entries, list) or not all(map(_is_file_entry, entries)):
            raise _invalid("files", "a list of files")
        check_files((entry["path"], entry["size"]) for entry in entries)
        return cls(manifest={"tags": [], "deps": [], **data}, digest=sha256(content))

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
        """A hash that is the same for all packages with the same files."""
        lines = sorted(f"{file['path']}:{file['hash']}" for file in self.files)
        return sha256("\n".join(lines).encode())


def declared(data: Any) -> Json:
    """Check what an author declared. Return it with defaults added and unknown keys left out."""
    if not isinstance(data, dict):
        raise _invalid("the top level", "an object")
    if not _matches(ID, data.get("id")):
        raise _invalid("id", "type/name, of letters, digits, . _ and -")
    if not _matches(VERSION, data.get("version")):
        raise _invalid("version", "three numbers, such as 1.0.0")

    description = data.get("description")
    if not isinstance(description, str) or not 0 < utf16_length(description) <= 1024:
        raise _invalid("description", "1 to 1024 characters")
    tags = data.get("tags", [])
    if not _is_list_of(_TAG, tags) or len(tags) > 10:
        raise _invalid("tags", "at most 10 words of lower-case letters, digits and -")
    dependencies = data.get("deps", [])
    if not isinstance(dependencies, list):
        raise _invalid("deps", "a list")

    result = {
        "id": data["id"],
        "version": data["version"],
        "description": description,
        "tags": tags,
        "deps": [_declared_dependency(dependency) for dependency in dependencies],
    }
    if "verify" in data:
        result["verify"] = _declared_check(data["verify"])
    return result


def parse_reference(text: object) -> tuple[str, str | None]:
    """The id and the version, if any, in `type/name` or `type/name@1.0.0`."""
    if isinstance(text, str):
        match = re.fullmatch(rf"({ID})(?:@({VERSION}))?", text)
        if match:
            return match[1], match[2]
    raise RelayError(
        f"{str(text)[:150]!r} is not a package.", "Write type/name or type/name@1.0.0."
    )


def version_key(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


def check_files(paths_and_sizes: Iterable[tuple[str, int]]) -> None:
    """Refuse paths and sizes that could not be unpacked safely on every system."""
    spellings = {NAME: NAME}
    total = 0
    for count, (path, size) in enumerate(paths_and_sizes, 1):
        if _UNSAFE_PATH.search(path) or len(path) > 1000:
            raise RelayError(
                f"The path {path[:150]!r} is not safe.", "Use a plain path inside the package."
            )
        _record_spellings(path, spellings)

        total += size
        if size > FILE_LIMIT:
            raise _too_large(f"{path} is over 10 MiB")
        if count > MOST_FILES:
            raise _too_large(f"The package has over {MOST_FILES} files")
        if total > TOTAL_LIMIT:
            raise _too_large("The package is over 50 MiB")


def _record_spellings(path: str, spellings: dict[str, str]) -> None:
    """Add a file and its folders to the names seen so far, and refuse one that collides."""
    folder = ""
    for part in path.split("/")[:-1]:
        folder += f"{part}/"
        earlier = spellings.setdefault(_folded(folder), folder)
        if earlier != folder:
            raise _collision(folder, earlier)

    key = _folded(path)
    if key in spellings:
        raise _collision(path, spellings[key])
    spellings[key] = path


def _folded(path: str) -> str:
    # macOS and Windows ignore letter case, and macOS also ignores how accents are composed.
    return unicodedata.normalize("NFC", path.rstrip("/")).casefold()


def locale_order(path: str) -> tuple[list[tuple[int, int]], str]:
    """A sort key like JavaScript's localeCompare, for the characters that paths usually have."""
    weights = []
    for character in path.lower():
        if character in _PUNCTUATION:
            weights.append((0, _PUNCTUATION.index(character)))
        else:
            weights.append((1, ord(character)))
    # Case only breaks a tie, and then lower case comes first.
    return weights, path.swapcase()


def pretty(value: object) -> bytes:
    return json.dumps(value, indent=2, ensure_ascii=False).encode(errors="backslashreplace")


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def utf16_length(text: str) -> int:
    """A text's length as the package format counts it, which is as JavaScript does."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def utf16_prefix(text: str, units: int) -> str:
    """The start of a text, without the half of any character that the cut would split."""
    encoded = text[:units].encode("utf-16-le", "surrogatepass")
    return encoded[: units * 2].decode("utf-16-le", "ignore")


def _declared_dependency(dependency: Any) -> Json:
    if not isinstance(dependency, dict) or not _matches(ID, dependency.get("id")):
        raise _invalid("each of deps", "an object with an id")
    result = {"id": dependency["id"]}
    for key, pattern in (("version", VERSION), ("digest", _HASH)):
        if key not in dependency:
            continue
        if not _matches(pattern, dependency[key]):
            raise _invalid(f"the {key} of {dependency['id']}", "well formed")
        result[key] = dependency[key]
    return result


def _declared_check(verify: Any) -> Json:
    if not isinstance(verify, dict):
        verify = {}
    command = verify.get("cmd")
    if not command or not _is_list_of(r"[^\0]*", command):
        raise _invalid("verify.cmd", 'a list of strings, such as ["pytest"]')
    cwd = verify.get("cwd", ".")
    if not isinstance(cwd, str) or re.search(r"^/|(^|/)\.\.(/|$)|[\\:\0]", cwd):
        raise _invalid("verify.cwd", "a folder inside the package")
    return {"cmd": command, "cwd": cwd}


def _is_file_entry(entry: Any) -> bool:
    return (
        isinstance(entry, dict)
        and isinstance(entry.get("path"), str)
        and type(entry.get("size")) is int
        and entry["size"] >= 0
        and _matches(_HASH, entry.get("hash"))
    )


def _is_list_of(pattern: str, value: object) -> bool:
    return isinstance(value, list) and all(_matches(pattern, item) for item in value)


def _matches(pattern: str, value: object) -> bool:
    return isinstance(value, str) and re.fullmatch(pattern, value) is not None


def _invalid(what: str, expected: str) -> RelayError:
    return RelayError(f"In {NAME}, {what} must be {expected}.", f"Correct {NAME}.")


def _collision(path: str, earlier: str) -> RelayError:
    return RelayError(f"{path} collides with {earlier}.", "Rename one of them.")


def _too_large(problem: str) -> RelayError:
    return RelayError(f"{problem}.", "Split the package, or leave large files out.")
