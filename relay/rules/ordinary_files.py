"""New top-level files and folders that are ordinary work, although no list names them."""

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
# Files that set a tool up in some other format, such as `.flake8`, `alembic.ini` or `Procfile`.
_SETTINGS = re.compile(
    r"\.[\w.-]+|.*\.(toml|ini|cfg|conf|ya?ml|json[c5]?|properties|gradle|nix|tf|hcl|lockb|neon)"
    r"|.*\.xml(\.dist)?|[A-Z]\w+file|justfile|Containerfile.*|(runtime|constraints|CMakeLists)\.txt"
    r"|requirements.*\.in|.*\.d\.ts"
)
_ASSETS = (".png", ".jpg", ".svg", ".webp", ".ico", ".woff2", ".po", ".j2")
# Names that say that something was left behind: output, a scratch file, a copy or a cache.
_LITTER = re.compile(
    r"(?i)(.*[._-])?(out(put)?s?|results?|reports?|dump|response|te?mp|debug|scratch|old|copy|backup"
    r"|bak|orig|rej|sw[a-p]|logs?|pid|history|\w*cache|junit|ds_store|db|sqlite3?)\d*([._-].*)?"
    r"|\.coverage(\..*)?|coverage\.\w+|\.(tox|nox|next|nuxt|turbo|nyc_output)|.*\.egg-info"
)


def unexpected(names: Sequence[str], allowed: Sequence[str], files: list[str]) -> list[str]:
    """Of some unlisted top-level names, those that look like litter."""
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
        if _is_litter(name) or not _is_settings_or_code(name, files):
            found.append(name)
    return found


def _is_litter(name: str) -> bool:
    is_made_by_a_tool = name in (*survey.DEPENDENCY_FOLDERS, *survey.BUILD_FOLDERS)
    return is_made_by_a_tool or bool(_LITTER.fullmatch(name))


def _is_settings_or_code(name: str, files: list[str]) -> bool:
    """Whether it is a tool's settings file, or a folder that holds code, settings or assets."""
    inside = [path.rpartition("/")[2] for path in files if path.startswith(f"{name}/")]
    if not inside:
        return bool(_TOOLING.fullmatch(name) or _SETTINGS.fullmatch(name))
    return any(
        _is_source(one) or one.endswith(_ASSETS) or _SETTINGS.fullmatch(one) for one in inside
    )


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
