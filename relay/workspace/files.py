"""Read text as people save it, and replace files atomically."""

import codecs
import json
import os
import stat
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from relay.errors import RelayError

T = TypeVar("T")

MEGABYTE = 1024 * 1024
# Copies that can be made again lie in a folder of this name. Before Node 22, `node --test`
# looks for tests in every other folder, even in `.git`, and stops at a link that leads nowhere.
UNSEARCHED = "node_modules"
# Windows refuses to replace a file that is open, and to open one that is being replaced.
_SECONDS_IN_USE = 2 if sys.platform == "win32" else 0
# The threads of a process would share one temporary file.
_one_writer = threading.Lock()

# UTF-32's mark begins with UTF-16's, so it is tried first.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


def read_bytes(path: Path, limit: int | None = None) -> bytes | None:
    """The file's content, or None if there is no such file."""
    try:
        if limit is not None:
            _require_size_within(path, limit)
        return _once_free(path.read_bytes)
    except (FileNotFoundError, NotADirectoryError):
        return None


def _once_free(action: Callable[[], T]) -> T:
    """Do something with a file, and repeat it while another process may be using that file."""
    deadline = time.monotonic() + _SECONDS_IN_USE
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            return action()
        time.sleep(0.01)
    return action()


def _require_size_within(path: Path, limit: int) -> None:
    size = path.stat().st_size
    if size > limit:
        raise RelayError(
            f"{path.name} is {size / MEGABYTE:.1f} MB; the limit is {limit // MEGABYTE} MB.",
            "Move some of its content to another file.",
        )


def blocks(path: Path) -> Iterator[bytes]:
    """A file of any size, piece by piece."""
    with path.open("rb") as stream:
        while block := stream.read(MEGABYTE):
            yield block


def decode(data: bytes, name: str) -> str:
    """Decode UTF-8, or whatever a byte order mark announces. Never guess."""
    mark, encoding = _encoding_of(data)
    fix = (
        f"Save {name} as UTF-8: in an editor, or with `iconv -f ENCODING -t UTF-8`, where "
        "ENCODING is its present one, such as WINDOWS-1252, GBK or UTF-16LE."
    )
    try:
        text = data[len(mark) :].decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise RelayError(
            f"{name}:{line} is not {encoding.upper()}; it has some other encoding.", fix
        ) from None
    if "\0" in text:
        raise RelayError(f"{name} holds NUL bytes: it is binary, or UTF-16 with no BOM.", fix)
    if "\r" in text and "\n" not in text:
        raise RelayError(f"{name} ends its lines with CR alone.", "Save it with LF or CRLF.")
    return text


def decode_loosely(data: bytes) -> str:
    mark, encoding = _encoding_of(data)
    return data[len(mark) :].decode(encoding, "replace")


def encode_like(text: str, original: bytes | None) -> bytes:
    """Encode the text as the original was encoded."""
    mark, encoding = _encoding_of(original or b"")
    return mark + text.encode(encoding)


def _encoding_of(data: bytes) -> tuple[bytes, str]:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return mark, encoding
    return b"", "utf-8"


def replace(path: Path, data: bytes, mode: int | None = None, *, durable: bool = False) -> None:
    """Write a file so that readers see all of the old content or all of the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if mode is None and path.exists():
        mode = stat.S_IMODE(path.stat().st_mode)
    with _one_writer:
        temporary = temporary_twin(path, os.getpid())
        try:
            temporary.unlink(missing_ok=True)  # A link of that name must not be written through.
            with temporary.open("xb") as stream:
                stream.write(data)
                if durable:
                    stream.flush()
                    os.fsync(stream.fileno())
            if mode is not None:
                temporary.chmod(mode)
            _once_free(lambda: temporary.replace(path))
        finally:
            temporary.unlink(missing_ok=True)


def replace_with_copy(path: Path, source: Path) -> None:
    """Replace a file atomically with a copy of another file or link."""
    import shutil

    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = temporary_twin(path, os.getpid())
    try:
        temporary.unlink(missing_ok=True)
        shutil.copy2(source, temporary, follow_symlinks=False)
        _once_free(lambda: temporary.replace(path))
    finally:
        temporary.unlink(missing_ok=True)


def copy_tree(source: Path, target: Path) -> None:
    """Copy a file or a folder, with its times. A socket, or what is gone meanwhile, is left out."""
    import shutil

    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_file():
        shutil.copy2(source, target)
    elif source.is_dir():
        with suppress(shutil.Error):
            shutil.copytree(source, target, symlinks=True)


def remove_tree(path: Path) -> None:
    """Delete a file, a link or a folder of relay's own making, even if parts are read-only."""
    import shutil

    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        path.chmod(0o700)
        for child in path.iterdir():
            remove_tree(child)
        path.rmdir()


def temporary_twin(path: Path, pid: int) -> Path:
    """Where the process `pid` writes a file before renaming it into place."""
    return path.with_name(f".{path.name[:50]}.{pid}.tmp")


def relative_inside(root: Path, path: Path) -> Path | None:
    """Where a path really leads, relative to `root`; None if that is outside it, or in `.git`."""
    real = Path(os.path.realpath(path))
    if not real.is_relative_to(root):
        return None
    relative = real.relative_to(root)
    if ".git" in map(str.lower, relative.parts):
        return None
    return relative


def remove_empty_folders_above(path: Path, root: Path) -> None:
    """After a file is deleted: remove the folders below `root` that this leaves empty."""
    with suppress(OSError):
        for folder in path.relative_to(root).parents[:-1]:
            (root / folder).rmdir()


def load_state(path: Path) -> Any:
    """Read a JSON file of relay's own; a missing or damaged one is None."""
    try:
        return json.loads(_once_free(path.read_bytes))
    except (OSError, ValueError):
        return None


def dump_state(value: object) -> bytes:
    return json.dumps(value, indent=1).encode() + b"\n"


def store_state(path: Path, value: object) -> None:
    replace(path, dump_state(value))


def ignored_folder(path: Path) -> Path:
    """Make a folder that git ignores whatever the project's own rules say."""
    marker = path / ".gitignore"
    if not marker.exists() or not marker.stat().st_size:
        path.mkdir(parents=True, exist_ok=True)
        marker.write_bytes(b"*\n")
    return path


def digest(*parts: object) -> str:
    """A short fingerprint of some values."""
    import hashlib

    hashed = hashlib.sha256()
    for part in parts:
        if isinstance(part, bytes):
            hashed.update(part)
        else:
            hashed.update(ascii(part).encode())
    return hashed.hexdigest()[:20]


def fingerprint(path: Path) -> str:
    """Changes with a file's content, link target or executable bit, or a submodule's commit."""
    import hashlib

    if path.is_symlink():
        return digest(str(path.readlink()))
    if (path / ".git").exists():
        from relay.workspace.checkout import find_checkout

        submodule = find_checkout(path)
        commit = submodule.head_commit() if submodule else None
        return f"at {commit}"
    if not path.is_file():
        return "folder" if path.exists() else "absent"
    hashed = hashlib.sha256()
    for block in blocks(path):
        hashed.update(block)
    return digest(hashed.digest(), path.stat().st_mode & stat.S_IXUSR)
