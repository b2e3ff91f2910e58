"""New top-level files that are ordinary work, although no list names them."""

import re
from collections.abc import Sequence
from posixpath import splitext

from relay.secrets.names import OTHER_SOURCE_SUFFIXES
from relay.state import survey

_DOCUMENT_SUFFIXES = ("", ".md", ".markdown", ".rst", ".txt", ".adoc")
_CHANGELOG = re.compile(
    r"change[-_]?logs?|changes|history|news|releases|release[-_]?notes|whats[-_]?new", re.IGNORECASE
)
_MORE_SOURCE_SUFFIXES = (*OTHER_SOURCE_SUFFIXES, ".s", ".asm", ".hxx", ".inc", ".t", ".bats")
# Source files that set a tool up. Any layout has them at the top.
_TOOLING = re.compile(
    r"\..*|.*\.(config|conf|setup)\.\w+|.*\.(sh|bash|bat|cmd|ps1|gradle\.kts)"
    r"|(setup|conftest|noxfile|manage|tasks|fabfile|versioneer|runtests)\.py"
    r"|build\.rs|(gulpfile|Gruntfile)\.\w+"
)


def unexpected(names: Sequence[str], allowed: Sequence[str], files: list[str]) -> list[str]:
    """Of some unlisted top-level names, those that the project's layout does not explain."""
    if not names:
        return []
    is_flat = _is_flat(allowed, files)
    found = []
    for name in names:
        if is_changelog(name) or _is_a_converted_document(name, allowed):
            continue
        if is_flat and (_is_source(name) or name in survey.TEST_FOLDERS):
            continue
        # Go has no src folder: a module's own package is at its top.
        if name.endswith(".go") and "go.mod" in files:
            continue
        found.append(name)
    return found


def is_changelog(name: str) -> bool:
    stem, suffix = splitext(name)
    return suffix in _DOCUMENT_SUFFIXES and _CHANGELOG.fullmatch(stem) is not None


def _is_a_converted_document(name: str, allowed: Sequence[str]) -> bool:
    """Whether it is an allowed document in another format, as INSTALL.md is of INSTALL.rst."""
    stem, suffix = splitext(name)
    if not suffix or suffix not in _DOCUMENT_SUFFIXES:
        return False
    return any(stem + other in allowed for other in _DOCUMENT_SUFFIXES)


def _is_flat(allowed: Sequence[str], files: list[str]) -> bool:
    """Whether the product's code lies at the top: the manifest lists some, or no folder has any."""
    if any(_is_source(name) and not _TOOLING.fullmatch(name) for name in allowed):
        return True
    in_folders = [path for path in files if "/" in path]
    return not survey.code_roots(in_folders)


def _is_source(name: str) -> bool:
    return survey.is_source(name) or name.lower().endswith(_MORE_SOURCE_SUFFIXES)
