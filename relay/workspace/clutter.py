"""The files that macOS and Windows leave in folders unasked. They are nobody's work.

`Repo.status` and `Repo.files` treat those that no commit has as ignored, whatever .gitignore says.
"""

from collections.abc import Iterable
from pathlib import Path

_NAMES = (".DS_Store", "Thumbs.db", "desktop.ini", "Desktop.ini")
# On a disk that cannot store a file's attributes, macOS keeps those of NAME in ._NAME.
_PREFIX = "._"
PATTERNS = (*_NAMES, f"{_PREFIX}*")


def is_clutter(path: str) -> bool:
    """Whether a file's name, or its path with forward slashes, is that of such a file."""
    name = path.rpartition("/")[2]
    return name in _NAMES or name.startswith(_PREFIX)


def without_clutter(paths: Iterable[Path]) -> list[Path]:
    """Return the other paths, in order."""
    return sorted(path for path in paths if not is_clutter(path.name))
