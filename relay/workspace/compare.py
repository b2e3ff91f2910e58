"""Compare files on disk with git's objects and with each other. Nothing here writes."""

import filecmp
import os
from collections.abc import Iterator
from pathlib import Path

from relay.workspace import files


def is_file_or_link(path: Path) -> bool:
    """Whether git would take it for a file. A link is one, wherever it leads."""
    return path.is_symlink() or path.is_file()


def files_under(path: Path) -> Iterator[Path]:
    """The path itself if it is a file or a link; else all those below it."""
    if path.is_dir() and not path.is_symlink():
        for child in sorted(path.iterdir()):
            yield from files_under(child)
    elif os.path.lexists(path):
        yield path


def matches_blob(path: Path, blob: str) -> bool:
    """Whether a git object has the very bytes of a file, or the target of a link."""
    import hashlib

    # An id's length tells which hash the repository uses. git hashes a header, then the content.
    hashed = hashlib.sha1() if len(blob) == 40 else hashlib.sha256()
    if path.is_symlink():
        target = os.fsencode(os.readlink(path))  # noqa: PTH115 (a Path would drop a leading ./)
        hashed.update(b"blob %d\0%s" % (len(target), target))
    elif path.is_file():
        hashed.update(b"blob %d\0" % path.stat().st_size)
        for block in files.blocks(path):
            hashed.update(block)
    return hashed.hexdigest() == blob


def is_link_or_copy_of(path: Path, in_main: Path) -> bool:
    """Whether a worktree's file is a link to the main checkout's, or a copy of it."""
    if path.is_symlink():
        return path.readlink() == in_main
    return not in_main.is_symlink() and filecmp.cmp(path, in_main, shallow=False)
