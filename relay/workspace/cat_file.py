"""Read objects from a running `git cat-file --batch`, with GitPython, which is slow to import."""

import os
import subprocess
from typing import Any

import git.cmd


class _NoSuchObject(Exception):
    """git has answered that it has no object, or several, of this name."""


class _Client(git.cmd.Git):
    """GitPython's client, on a process that relay has started.

    One of its own would inherit GIT_DIR and the like, which GitPython has no way to leave out.
    """

    def __init__(self, child: subprocess.Popen[bytes]) -> None:
        super().__init__()
        self._child = child

    def execute(self, *args: Any, **kwargs: Any) -> Any:
        return self._child

    def _prepare_ref(self, ref: Any) -> bytes:
        """Encode a request. GitPython's own encoder fails on a name that is not UTF-8."""
        return os.fsencode(ref) + b"\n"

    def _parse_object_header(self, header_line: Any) -> tuple[str, str, int]:
        """Read "ID KIND SIZE". GitPython's own parser refuses SHA-256 ids."""
        if not header_line.endswith(b"\n"):
            raise EOFError
        if header_line.endswith((b" missing\n", b" ambiguous\n")):
            raise _NoSuchObject
        object_id, kind, size = header_line.decode().split()
        return object_id, kind, int(size)


def read_object(child: subprocess.Popen[bytes], name: str) -> tuple[str, bytes] | None:
    """Return an object's id and content, or None if there is none. Raise EOFError if git dies."""
    try:
        object_id, _, size, content = _Client(child).get_object_data(name)
    except _NoSuchObject:
        return None
    if len(content) != size:
        raise EOFError
    return object_id, content
