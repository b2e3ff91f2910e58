"""Tell state that relay wrote in this clone from state that arrived with the repository."""

import os
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from relay.errors import Refused
from relay.workspace.checkout import find_checkout
from relay.workspace.files import UNSEARCHED, read_bytes


class ForeignState(Refused):
    """Run state that this clone's relay did not write."""


def require_local(root: Path, parent: str, names: Sequence[str]) -> None:
    """Refuse state folders, such as `run` in `.relay`, that hold a link or a tracked file."""
    folders = [f"{parent}/{name}" for name in names]
    _require_untracked(root, folders)
    if (root / parent / ".git").exists():  # The parent is a submodule.
        _require_untracked(root / parent, names)
    links = []
    if (root / parent).is_symlink():
        links.append(root / parent)
    for folder in folders:
        links += _links_in(root / folder)
    if links:
        raise ForeignState(
            f"{links[0]} is a link. relay keeps its run state only in real files and folders.",
            "Delete the link, or put a real file or folder in its place.",
        )


def is_placeholder(path: str) -> bool:
    """People commit these to keep an empty folder. relay obeys neither."""
    return path.rpartition("/")[2] in (".gitignore", ".gitkeep")


def _require_untracked(root: Path, folders: Sequence[str]) -> None:
    if tracked := _tracked(root, folders):
        raise ForeignState(
            f"git tracks {tracked[0]}. relay trusts only the run state that it wrote in this "
            "clone, and never commits any.",
            f"In {root}, run `git rm -rf -- {shlex.join(tracked[:20])}` and commit. If it is your "
            "own state, committed by mistake, add --cached to keep it.",
        )


def _links_in(folder: Path) -> Iterator[Path]:
    if folder.is_symlink():
        yield folder
        return
    try:
        entries = list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return
    for entry in entries:
        if entry.is_symlink():
            yield Path(entry.path)
        elif entry.is_dir() and entry.name != UNSEARCHED:  # That holds no state of relay's.
            yield from _links_in(Path(entry.path))


def _tracked(root: Path, folders: Sequence[str]) -> list[str]:
    checkout = find_checkout(root)
    if checkout is None or not _index_may_name(checkout.git_dir, folders):
        return []
    from relay.workspace.repo import open_repo

    repo = open_repo(root)
    if repo is None:
        return []
    # Whatever the letter case, since on macOS and Windows it is the same folder.
    pathspecs = [f":(icase){folder}" for folder in folders]
    listed = repo.fields("ls-files", "-z", "--", *pathspecs)
    return [path for path in listed if not is_placeholder(path)]


def _index_may_name(git_dir: Path, folders: Sequence[str]) -> bool:
    """A quick look that can only say "no", and so spares most commands from starting git."""
    index = (read_bytes(git_dir / "index") or b"").lower()
    # Version 4 shortens its paths, and a split index keeps them in another file.
    if index[7:8] == b"\4" or any(git_dir.glob("sharedindex.*")):
        return True
    return any(folder.encode() in index for folder in folders)
