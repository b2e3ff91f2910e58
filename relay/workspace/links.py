"""Share files of one checkout with another, through links."""

import os
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from relay.workspace.mirror import CACHES

# Node resolves a linked module's imports from where it really lies, so these are copied.
_MODULES = (".js", ".mjs", ".cjs", ".ts")


def share(owner: Path, other: Path, paths: Iterable[str]) -> None:
    """Link some ignored files and folders of the checkout `owner` into the `other`."""
    for path in paths:
        source, target = owner / path, other / path
        if not source.exists() or not is_inside(target, other):
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            _share_folder(source, target, owner, other)
        elif source.name.endswith(_MODULES) and not os.path.lexists(target):
            shutil.copy2(source, target)
        else:
            _link_unless_there(source, target)


def is_shared(owner: Path, other: Path, path: str) -> bool:
    """Whether a path of the `other` checkout is a link to the `owner`'s file of that name."""
    link = other / path
    return link.is_symlink() and link.readlink() == owner / path


def link_each(paths: Iterable[Path], folder: Path) -> None:
    for path in paths:
        _link_unless_there(path, folder / path.name)


def is_inside(target: Path, top: Path) -> bool:
    """Whether a path really lies in a checkout. A committed link on the way could lead out."""
    return target.parent.resolve().is_relative_to(top.resolve())


def _share_folder(source: Path, target: Path, owner: Path, other: Path) -> None:
    # A real folder of links: the pattern `data/` does not ignore a link, the folder may hold
    # tracked files, and a workspace package must lead to the other checkout's copy of the code.
    if target.is_symlink() or target.is_file():
        return
    target.mkdir(exist_ok=True)
    for entry in source.iterdir():
        if entry.name in (*CACHES, ".git"):
            continue
        real, place = entry.resolve(), target / entry.name
        holds_packages = entry.name.startswith("@") or entry.name == ".bin"
        if entry.is_dir() and not entry.is_symlink() and (holds_packages or place.is_dir()):
            _share_folder(entry, place, owner, other)
        elif entry.is_symlink() and _is_project_code(real, owner, source):
            _link_unless_there(other / real.relative_to(owner), place)
        else:
            _link_unless_there(entry, place)


def _is_project_code(path: Path, owner: Path, folder: Path) -> bool:
    inside = path.is_relative_to(owner) and not path.is_relative_to(folder)
    return inside and "node_modules" not in path.relative_to(owner).parts


def _link_unless_there(source: Path, target: Path) -> None:
    if _was_left_dangling(target):
        target.unlink()
    if os.path.lexists(target):
        return
    if sys.platform != "win32":
        target.symlink_to(source)
    elif source.is_dir():
        import _winapi  # Unlike links, junctions need no privilege.

        _winapi.CreateJunction(str(source), str(target))
    else:
        shutil.copy2(source, target)


def _was_left_dangling(link: Path) -> bool:
    """Whether it is one of these links, made before the owner's folder was renamed."""
    if not link.is_symlink() or link.exists():
        return False
    return link.readlink().is_absolute() and link.readlink().name == link.name
