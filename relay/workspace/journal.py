"""The record of a transaction under way, from which it can be undone after a crash."""

import base64
import os
from pathlib import Path
from typing import Any, NamedTuple

from relay.workspace import files
from relay.workspace.checkout import find_checkout, in_main_checkout
from relay.workspace.local_state import ForeignState


class Scope(NamedTuple):
    """A project's folder in the main checkout, and the folder that holds its lock and journal."""

    root: Path
    state: Path

    @property
    def journal_path(self) -> Path:
        return self.state / "journal.json"

    @property
    def progress_path(self) -> Path:
        return self.state / "committer.json"

    def holds(self, path: Path) -> bool:
        """Whether a path really lies in the project, in the main checkout or a worktree."""
        real = Path(os.path.realpath(path))
        if files.relative_inside(self.root, real) is not None:
            return True
        checkout = find_checkout(real)
        if checkout is None or files.relative_inside(checkout.top, real) is None:
            return False
        return in_main_checkout(real).is_relative_to(self.root)


class Progress:
    """How far a transaction's commit has got: the tree that it staged, and git's process."""

    def __init__(self, scope: Scope) -> None:
        self._path = scope.progress_path
        stored = files.load_state(self._path)
        self._facts: dict[str, Any] = stored if isinstance(stored, dict) else {}

    @property
    def tree(self) -> str:
        tree = str(self._facts.get("tree", ""))
        return tree if tree.isalnum() else ""

    def record_tree(self, tree: str) -> None:
        self._facts = {"tree": tree}
        files.store_state(self._path, self._facts)

    def record_git(self, pid: int) -> None:
        from relay.workspace import process

        self._facts.update(pid=pid, identity=process.identity(pid))
        files.store_state(self._path, self._facts)

    def git_is_running(self) -> bool:
        from relay.workspace import process

        return process.is_running(self._facts.get("pid"), self._facts.get("identity"))


class Write(NamedTuple):
    """Replace a file that held `old`. None stands for no file."""

    path: Path
    old: bytes | None
    new: bytes | None
    mode: int | None = None


class JournalEntry(NamedTuple):
    """A write, with the mode and the time of modification that undoing it restores."""

    path: Path
    old: bytes | None
    new: bytes | None
    old_mode: int | None
    old_time: float | None


class Journal(NamedTuple):
    """`folder` is the project in the checkout that is written, and `head` its commit before.

    `commit` describes the commit or fast-forward that ends the transaction, if one does.
    """

    pid: int
    folder: Path
    head: str | None
    entries: list[JournalEntry]
    new_folders: list[Path]
    commit: dict[str, Any] | None

    @classmethod
    def begin(cls, folder: Path, writes: list[Write], commit: dict[str, Any] | None) -> "Journal":
        entries = []
        for write in writes:
            mode, modified = None, None
            if write.old is not None:
                before = write.path.stat()
                mode, modified = before.st_mode & 0o7777, before.st_mtime
            entries.append(JournalEntry(write.path, write.old, write.new, mode, modified))
        parents = {parent for write in writes for parent in write.path.parents}
        head = None
        if commit:
            head = commit["parent"]
        elif checkout := find_checkout(folder):
            head = checkout.head_commit()
        return cls(
            pid=os.getpid(),
            folder=folder,
            head=head,
            entries=entries,
            new_folders=sorted((path for path in parents if not path.exists()), reverse=True),
            commit=commit,
        )

    def store(self, scope: Scope) -> None:
        record = {
            "root": str(scope.root),
            "inode": scope.state.stat().st_ino,
            "pid": self.pid,
            "folder": str(self.folder),
            "head": self.head,
            "files": [
                {
                    "path": str(entry.path),
                    "old": _encoded(entry.old),
                    "content": _encoded(entry.new),
                    "mode": entry.old_mode,
                    "modified": entry.old_time,
                }
                for entry in self.entries
            ],
            "newFolders": [str(folder) for folder in self.new_folders],
            "commit": self.commit,
        }
        files.replace(scope.journal_path, files.dump_state(record), durable=True)


def load_journal(scope: Scope) -> Journal | None:
    """The journal that a crash left, with only those paths that recovery may touch."""
    if not scope.journal_path.exists():
        return None
    record = files.load_state(scope.journal_path)
    try:
        return _JournalReader(scope, record).read()
    except (LookupError, TypeError, ValueError, AttributeError):
        raise _foreign(scope, "it is not a journal") from None


class _JournalReader:
    """Renaming a folder keeps its inode, and some file systems renumber inodes but keep paths.

    So a journal is this clone's if either matches, and may name git's hooks if the inode does.
    """

    def __init__(self, scope: Scope, record: Any) -> None:
        self.scope = scope
        self.record = record

    def read(self) -> Journal:
        scope, record, commit = self.scope, self.record, self.record["commit"]
        if not self._has_our_inode() and self._written_in() != scope.root:
            raise _foreign(scope, "it was written in another folder")
        folder = self._place(record.get("folder") or (commit or {}).get("root") or str(scope.root))
        head = record.get("head", (commit or {}).get("parent"))
        for name in (head, (commit or {}).get("target")):
            bytes.fromhex(name or "")  # They become arguments of git.
        if folder is None:  # Its worktree has been removed since.
            folder, head, commit = scope.root, None, None
        for move in commit["moves"] if commit else ():
            if not all(scope.holds((folder / name).parent) for name in move):
                raise _foreign(scope, "it moves a file outside the project")
        return Journal(
            pid=int(record["pid"]),
            folder=folder,
            head=head,
            entries=list(filter(None, map(self._entry, record["files"]))),
            new_folders=list(filter(None, map(self._place, record["newFolders"]))),
            commit=commit,
        )

    def _entry(self, stored: dict[str, Any]) -> JournalEntry | None:
        if (path := self._place(stored["path"])) is None:
            return None
        if "content" in stored:
            new = _decoded(stored["content"])
        else:  # Format 1 kept only a digest of what was to be written.
            new = files.read_bytes(path)
            if files.digest(new) != stored["new"]:
                return None
        return JournalEntry(
            path, _decoded(stored["old"]), new, stored.get("mode"), stored.get("modified")
        )

    def _place(self, stored: str) -> Path | None:
        """Where a recorded path lies now; None if it has since come to lead out of the project."""
        path = Path(stored)
        if path.is_relative_to(self._written_in()):
            path = self.scope.root / path.relative_to(self._written_in())
        is_plain = path.is_absolute() and Path(os.path.realpath(path)) == path
        if is_plain and self.scope.holds(path):
            return path
        if not self._has_our_inode():
            raise _foreign(self.scope, f"it names {stored[:200]}, outside the project")
        checkout = find_checkout(self.scope.root)
        return path if checkout and path.parent == checkout.common_dir / "hooks" else None

    def _written_in(self) -> Path:
        return Path(self.record.get("root", self.scope.root))

    def _has_our_inode(self) -> bool:
        return bool(self.record.get("inode") == self.scope.state.stat().st_ino)


def _foreign(scope: Scope, sign: str) -> ForeignState:
    return ForeignState(
        f"This clone's relay did not write {scope.journal_path}: {sign}.",
        "Delete that file. If you copied the project in the middle of a command, check "
        "`git status` for a half-made change.",
    )


def _encoded(content: bytes | None) -> str | None:
    return None if content is None else base64.b64encode(content).decode()


def _decoded(stored: str | None) -> bytes | None:
    return None if stored is None else base64.b64decode(stored)
