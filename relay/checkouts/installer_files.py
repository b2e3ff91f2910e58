"""Give an installer the lists of dependencies as it needs them, and take back what it changes.

A worktree lies deeper than the user's checkout, so a dependency outside the repository, such as
`file:../lib`, has another path from there. An installer must read the path that is right where it
runs, and a commit must have the one that is right for the user.
"""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from relay.workspace import files

_LEADS_UP = re.compile(rb"""(?<![\w./-])\.\./[^\s"',;:#()\[\]{}]+""")


@contextmanager
def lent_to_an_installer(
    names: Sequence[str], top: Path, users_top: Path, *, keep_changes: bool
) -> Iterator[None]:
    """Adjust these files of the checkout at `top` for the block, and then put them back.

    With `keep_changes`, what the block has changed in them stays, unless it fails.
    """
    before = {name: files.read_bytes(top / name) for name in names}
    lent = {name: _repointed(name, before[name], names, users_top, top) for name in names}

    def as_changed(name: str) -> bytes | None:
        now = files.read_bytes(top / name)
        is_untouched = now == lent[name] and before[name] == files.read_bytes(users_top / name)
        # A lock file that the project does without is not kept.
        if is_untouched or before[name] is None:
            return before[name]
        return _repointed(name, now, names, top, users_top)

    final = before
    try:
        _write(top, lent)
        yield
        if keep_changes:
            final = {name: as_changed(name) for name in names}
    finally:
        _write(top, final)


def _repointed(
    name: str, content: bytes | None, all_names: Sequence[str], old_top: Path, new_top: Path
) -> bytes | None:
    """Return a file with each path that works only from `old_top` written from `new_top`."""
    if content is None or b"\0" in content:
        return content
    # A workspace's lock file also has paths that lead from the folders of its members.
    folders = dict.fromkeys(map(posixpath.dirname, (name, *all_names)))

    def from_the_new_top(match: re.Match[bytes]) -> bytes:
        written = os.fsdecode(match[0])
        for folder in folders:
            old = Path(os.path.normpath(old_top / folder / written))
            new = Path(os.path.normpath(new_top / folder / written))
            if new.exists() or old.is_relative_to(old_top):
                break
            if old.exists():
                path = Path(os.path.relpath(old, new_top / folder)).as_posix()
                return os.fsencode(f"{path}/" if written.endswith("/") else path)
        return match[0]

    return _LEADS_UP.sub(from_the_new_top, content)


def _write(top: Path, contents: dict[str, bytes | None]) -> None:
    for name, content in contents.items():
        path = top / name
        if path.is_symlink() or files.read_bytes(path) == content:
            continue
        if content is None:
            path.unlink()
        else:
            files.replace(path, content)
