"""Read, compare and edit git's trees, without an index and without a process for each question.

Paths are from the top of the tree. A `revision` is any name of a commit or a tree.
"""

import re
import stat
from collections.abc import Iterator, Mapping
from functools import cache

from relay.errors import GitError
from relay.workspace.batches import Batches
from relay.workspace.git import Git, damaged, nul_separated
from relay.workspace.repo import LINK, SUBMODULE
from relay.workspace.status import IndexEntry

FOLDER = "040000"

# One tree's entries by name. A folder's name ends in a slash, which is also how git sorts them.
_Listing = Mapping[str, IndexEntry]
# A path, with its entry before and after. None stands for no file.
Difference = tuple[str, IndexEntry | None, IndexEntry | None]


class Objects:
    """A repository's objects. git looks names up anew each time; only listings are remembered."""

    def __init__(self, git: Git, batches: Batches) -> None:
        self._git = git
        self._batches = batches
        self._listings: dict[str, _Listing] = {}

    def id_of(self, name: str) -> str | None:
        """Return the full id of an object, or None if git has none of that name."""
        found = self._read(name)
        return found[0] if found else None

    def content(self, object_id: str) -> bytes:
        """Return the content of an object that must exist."""
        found = self._read(object_id)
        if found is None:
            raise damaged(f"the object {object_id}")
        return found[1]

    def entries(self, revision: str, folder: str, *, recursive: bool) -> dict[str, IndexEntry]:
        """Return the files below a folder, or else the files and folders directly in it."""
        tree = self._tree_at(revision, folder)
        if recursive:
            return self._files(tree, "")
        return {name.removesuffix("/"): entry for name, entry in self._listing(tree).items()}

    def differences(self, old: str, new: str, folder: str = "") -> Iterator[Difference]:
        """Yield the files below a folder that differ between two revisions, in git's order."""
        return self._differences(self._tree_at(old, folder), self._tree_at(new, folder), "")

    def edited(self, revision: str, edits: Mapping[str, IndexEntry | None]) -> str:
        """Store a tree with some paths set, and return its id. None removes a file or a folder."""
        return self._edited(self._tree_at(revision, ""), edits) or self._store({})

    def _tree_at(self, revision: str, folder: str) -> str | None:
        """Return the id of a folder's tree, or None if the revision has no such folder."""
        tree = self.id_of(f"{revision}^{{tree}}")
        if tree is None:
            raise damaged(f"the tree of {revision}")
        for name in filter(None, folder.split("/")):
            tree = _id_in(self._listing(tree).get(f"{name}/"))
        return tree

    def _files(self, tree: str | None, folder: str) -> dict[str, IndexEntry]:
        files = {}
        for name, entry in self._listing(tree).items():
            if entry.mode == FOLDER:
                files.update(self._files(entry.blob, folder + name))
            else:
                files[folder + name] = entry
        return files

    def _differences(self, old: str | None, new: str | None, folder: str) -> Iterator[Difference]:
        before, after = self._listing(old), self._listing(new)
        names = {name for name, _ in before.items() ^ after.items()}
        for name in sorted(names, key=_as_bytes):
            was, now = before.get(name), after.get(name)
            if name.endswith("/"):
                yield from self._differences(_id_in(was), _id_in(now), folder + name)
            else:
                yield folder + name, was, now

    def _edited(self, tree: str | None, edits: Mapping[str, IndexEntry | None]) -> str | None:
        """Return the edited tree's id, or None if nothing is left: git keeps no empty folder."""
        listing = dict(self._listing(tree))
        by_folder: dict[str, dict[str, IndexEntry | None]] = {}
        for path, entry in edits.items():
            name, _, below = path.partition("/")
            if below:
                by_folder.setdefault(name, {})[below] = entry
                continue
            listing.pop(name, None)
            listing.pop(f"{name}/", None)
            if entry:
                listing[name] = entry
        for name, edits_below in by_folder.items():
            if subtree := self._edited(_id_in(listing.pop(f"{name}/", None)), edits_below):
                listing.pop(name, None)
                listing[f"{name}/"] = IndexEntry(FOLDER, subtree)
        if not listing:
            return None
        return tree if listing == self._listing(tree) else self._store(listing)

    def _listing(self, tree: str | None) -> _Listing:
        if tree is None:
            return {}
        if tree not in self._listings:
            self._listings[tree] = _parse_tree(tree, self.content(tree))
        return self._listings[tree]

    def _read(self, name: str) -> tuple[str, bytes] | None:
        try:
            from relay.workspace.cat_file import read_object
        except ImportError as error:  # GitPython tries git as it is imported.
            raise GitError(f"GitPython cannot be used: {error}", "Put git on PATH.") from None

        if "\n" in name:  # git would take it for two requests.
            return None
        with self._batches.request(self._git, "cat-file", "--batch") as child:
            return read_object(child, name)

    def _store(self, listing: _Listing) -> str:
        rows = []
        for name, entry in listing.items():
            kind = {FOLDER: "tree", SUBMODULE: "commit"}.get(entry.mode, "blob")
            rows.append(f"{entry.mode} {kind} {entry.blob}\t{name.removesuffix('/')}")
        # --missing, or a partial clone would fetch each file only to see that it exists.
        with self._batches.request(self._git, "mktree", "-z", "--missing", "--batch") as child:
            assert child.stdin is not None and child.stdout is not None
            child.stdin.write(nul_separated([*rows, ""]))  # An empty row ends the tree.
            child.stdin.flush()
            if tree := child.stdout.readline().decode().strip():
                return tree
            raise EOFError


def _parse_tree(tree: str, content: bytes) -> _Listing:
    """Read a tree object: for each entry, "MODE NAME", a NUL, and the id as raw bytes."""
    row = re.compile(rb"([0-7]+) ([^\0]+)\0(.{%d})" % (len(tree) // 2), re.DOTALL)
    if row.sub(b"", content):
        raise damaged(f"the tree {tree}")
    listing = {}
    for raw_mode, raw_name, raw_id in row.findall(content):
        mode, name = _usual_mode(raw_mode), raw_name.decode("utf-8", "surrogateescape")
        listing[f"{name}/" if mode == FOLDER else name] = IndexEntry(mode, raw_id.hex())
    return listing


@cache
def _usual_mode(stored: bytes) -> str:
    """Return a mode as git shows it. Old trees hold others too, such as 100664."""
    mode = int(stored, 8)
    if stat.S_ISREG(mode):
        return "100755" if mode & stat.S_IXUSR else "100644"
    if stat.S_ISDIR(mode):
        return FOLDER
    return LINK if stat.S_ISLNK(mode) else SUBMODULE


def _id_in(entry: IndexEntry | None) -> str | None:
    return entry.blob if entry else None


def _as_bytes(name: str) -> bytes:
    return name.encode("utf-8", "surrogateescape")
