"""Make a folder of installed packages a copy of another, by writing only what differs.

The copy shares nothing with its source: it has no hard links, and where the source names its own
place, the copy names the copy's.
"""

import filecmp
import hashlib
import os
import shutil
import stat
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from relay.workspace import files, process
from relay.workspace.relocation import Relocation, may_name_its_place

# What tools keep for themselves at the top of such a folder. It is neither copied nor compared.
CACHES = (".cache", ".vite", ".vite-temp", ".vitest", ".tmp", ".lock")
_LEFT_OUT = (*CACHES, ".git")
# These clone the files where the file system can, so that they take no time and no space.
_COPY_COMMANDS = {"linux": ("cp", "-RPp", "--reflink=auto"), "darwin": ("cp", "-RPpc")}
_COPY_SECONDS = 3600
_NAMES_PER_COMMAND = 200
_NANOSECONDS = 10**9


def mirror(source: Path, target: Path, relocation: Relocation) -> None:
    """Give `target` just what `source` has. It may be missing, or hold an older or altered copy."""
    relocation = relocation.with_folder(source, target)
    source = source.resolve()
    filecmp.clear_cache()  # It trusts a file's size and time.
    if target.is_symlink() or not target.is_dir():
        files.remove_tree(target)
        target.mkdir(parents=True)
        _copy_in_bulk(source, target)
    _mirror_folder(str(source), str(target), relocation, left_out=_LEFT_OUT)


def fingerprint(paths: Iterable[str]) -> str:
    """A digest that changes when any of some files or folders does. It reads no file's content."""
    hashed = hashlib.sha256()

    def add_folder(folder: str, left_out: tuple[str, ...]) -> None:
        for name, entry in sorted(_entries(folder).items()):
            if name in left_out:
                continue
            if entry.is_dir(follow_symlinks=False):
                add_folder(entry.path, left_out=("__pycache__",))
            else:
                add_file(entry.path, entry.stat(follow_symlinks=False))

    def add_file(path: str, status: os.stat_result) -> None:
        hashed.update(os.fsencode(f"{path} {status.st_size} {status.st_mtime_ns}\0"))

    for path in paths:
        with suppress(OSError):  # One that is gone has changed.
            if Path(path).is_dir():
                add_folder(path, left_out=_LEFT_OUT)
            else:
                add_file(path, Path(path).stat())
    return hashed.hexdigest()[:20]


def _copy_in_bulk(source: Path, target: Path) -> None:
    """Only for speed: whatever this leaves undone is found by the comparison that follows."""
    if (command := _COPY_COMMANDS.get(sys.platform)) is None:
        return
    names = [f"./{name}" for name in _entries(str(source)) if name not in _LEFT_OUT]

    def copy(first: int) -> None:
        some = names[first : first + _NAMES_PER_COMMAND]
        process.run([*command, *some, str(target)], source, _COPY_SECONDS)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(copy, range(0, len(names), _NAMES_PER_COMMAND)))


# From here on paths are strings, since pathlib would double the time of a large folder.
def _mirror_folder(
    source: str, target: str, relocation: Relocation, left_out: tuple[str, ...] = ()
) -> None:
    present = _entries(target)
    for name, entry in _entries(source).items():
        if name not in left_out:
            with suppress(FileNotFoundError):  # Its owner has just removed it.
                _mirror_entry(entry, present.pop(name, None), f"{target}/{name}", relocation)
    for extra in present.values():
        files.remove_tree(Path(extra.path))


def _mirror_entry(
    entry: os.DirEntry[str], copy: os.DirEntry[str] | None, target: str, relocation: Relocation
) -> None:
    if entry.is_dir(follow_symlinks=False):
        if copy is None or not copy.is_dir(follow_symlinks=False):
            _make_way(copy, target).mkdir()
        elif not os.access(target, os.W_OK):
            Path(target).chmod(0o755)
        _mirror_folder(entry.path, target, relocation)
    elif entry.is_symlink():
        leads_to = relocation.link(Path(entry.path), Path(target))
        if copy is None or not copy.is_symlink() or Path(target).readlink() != leads_to:
            _make_way(copy, target).symlink_to(leads_to)
    elif entry.is_file():
        if may_name_its_place(entry) and (content := relocation.content(Path(entry.path))):
            _write_unless_there(content, entry, copy, target)
        elif copy is None or not _is_same_file(entry, copy):
            shutil.copy2(entry.path, _make_way(copy, target))


def _write_unless_there(
    content: bytes, entry: os.DirEntry[str], copy: os.DirEntry[str] | None, target: str
) -> None:
    is_a_file = copy is not None and copy.is_file(follow_symlinks=False)
    if not is_a_file or Path(target).read_bytes() != content:
        _make_way(copy, target).write_bytes(content)
    Path(target).chmod(stat.S_IMODE(entry.stat().st_mode))


def _is_same_file(entry: os.DirEntry[str], copy: os.DirEntry[str]) -> bool:
    ours, theirs = entry.stat(), copy.stat(follow_symlinks=False)
    if (ours.st_size, ours.st_mode) != (theirs.st_size, theirs.st_mode):
        return False
    # Archives give all their files one time in whole seconds, which tells nothing.
    if ours.st_mtime_ns % _NANOSECONDS:
        return ours.st_mtime_ns == theirs.st_mtime_ns
    return filecmp.cmp(entry.path, copy.path, shallow=False)


def _make_way(copy: os.DirEntry[str] | None, target: str) -> Path:
    """Nothing is written in place, since an installer may have linked the file to its store."""
    if copy is not None:
        files.remove_tree(Path(target))
    return Path(target)


def _entries(folder: str) -> dict[str, os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        return {entry.name: entry for entry in entries}
