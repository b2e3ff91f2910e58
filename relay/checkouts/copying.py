"""Copy a checkout's supplies into a second checkout."""

import os
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from relay.checkouts.supplies import Supplies
from relay.testing import virtual_environments
from relay.workspace import files, links
from relay.workspace.mirror import mirror
from relay.workspace.relocation import Relocation

_MOST_BYTES_OF_BUILD_OUTPUT = 500 * files.MEGABYTE
# What a file costs to copy however small it is.
_SMALLEST_FILE = 10 * 1024


def supply(supplies: Supplies, top: Path, packages: Iterable[str]) -> None:
    """Give a checkout the files that it lacks, and make some folders of packages exact copies."""
    copy_packages(supplies, top, packages)
    copy_missing(supplies.top, top, supplies.copies)
    links.share(supplies.top, top, supplies.shared)


def copy_packages(supplies: Supplies, top: Path, names: Iterable[str]) -> None:
    relocation = Relocation({str(supplies.packages_top or supplies.top): str(top)})
    for name in names:
        if links.is_inside(top / name, top):
            mirror(supplies.packages[name], top / name, relocation)
            if virtual_environments.is_one(top / name):
                files.ignored_folder(top / name)  # The project may never have had one there.


def copy_missing(source: Path, top: Path, names: Iterable[str]) -> None:
    """Copy those of some files and folders that a checkout lacks, or has only as a link."""
    for name in names:
        target = top / name
        if not links.is_inside(target, top):
            continue
        if target.is_symlink() and target.readlink() == source / name:
            target.unlink()
        if not os.path.lexists(target):
            files.copy_tree(source / name, target)


def copy_build_output(source: Path, root: Path, paths: Iterable[str]) -> None:
    """Copy ignored build output. It keeps its times, so a build sees that the code is newer."""
    copy_missing(source, root, [path for path in paths if _is_worth_copying(source / path)])


def _is_worth_copying(source: Path) -> bool:
    size = 0
    for path in chain([source], source.rglob("*")):
        # A CMake build knows its sources by their full paths, and so would test the original's.
        if path.name in ("CMakeCache.txt", "CACHEDIR.TAG"):
            return False
        if path.is_file():
            size += max(path.stat().st_size, _SMALLEST_FILE)
        if size > _MOST_BYTES_OF_BUILD_OUTPUT:
            return False
    return True
