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
        # It becomes an argument of git, so it must not look like an option.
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
    """A planned change of one file, from `old` to `new`. None stands for no file."""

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
    """All that is needed to undo a transaction, stored before its first write.

    `folder` is the project in the checkout that is written, and `head` its commit before.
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
        entries = [_entry_for(write) for write in writes]
        parents: set[Path] = set()
        for write in writes:
            parents.update(write.path.parents)
        head = None
        if commit:
            head = commit["parent"]
        elif checkout := find_checkout(folder):
            head = checkout.head_commit()
        # Deepest first, the order in which they can be removed.
        new_folders = sorted((path for path in parents if not path.exists()), reverse=True)
        return cls(
            pid=os.getpid(),
            folder=folder,
            head=head,
            entries=entries,
            new_folders=new_folders,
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


def _entry_for(write: Write) -> JournalEntry:
    old_mode, old_time = None, None
    if write.old is not None:
        before = write.path.stat()
        old_mode = before.st_mode & 0o7777
        old_time = before.st_mtime
    return JournalEntry(
        path=write.path, old=write.old, new=write.new, old_mode=old_mode, old_time=old_time
    )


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
    """Turns a stored record into a `Journal`, checking that this clone wrote it.

    Renaming a folder keeps its inode, and some file systems renumber inodes but keep paths.
    So a journal is this clone's if either matches, and may name git's hooks if the inode does.
    """

    def __init__(self, scope: Scope, record: Any) -> None:
        self.scope = scope
        self.record = record

    def read(self) -> Journal:
        scope, record = self.scope, self.record
        commit = record["commit"]
        if not self._has_our_inode() and self._written_in() != scope.root:
            raise _foreign(scope, "it was written in another folder")
        # A record without its own folder and head has them in the commit's description.
        step = commit or {}
        folder = self._place(record.get("folder") or step.get("root") or str(scope.root))
        head = record.get("head", step.get("parent"))
        for name in (head, step.get("target")):
            bytes.fromhex(name or "")  # Raises unless it is an id: these become git arguments.
        if folder is None:  # Its worktree has been removed since.
            folder, head, commit = scope.root, None, None
        if commit:
            self._require_moves_inside(folder, commit["moves"])
        return Journal(
            pid=int(record["pid"]),
            folder=folder,
            head=head,
            entries=self._entries(),
            new_folders=self._new_folders(),
            commit=commit,
        )

    def _require_moves_inside(self, folder: Path, moves: list[list[str]]) -> None:
        for move in moves:
            if not all(self.scope.holds((folder / name).parent) for name in move):
                raise _foreign(self.scope, "it moves a file outside the project")

    def _entries(self) -> list[JournalEntry]:
        entries = [self._entry(stored) for stored in self.record["files"]]
        return [entry for entry in entries if entry is not None]

    def _new_folders(self) -> list[Path]:
        folders = [self._place(stored) for stored in self.record["newFolders"]]
        return [folder for folder in folders if folder is not None]

    def _entry(self, stored: dict[str, Any]) -> JournalEntry | None:
        path = self._place(stored["path"])
        if path is None:
            return None
        if "content" in stored:
            new = _decoded(stored["content"])
        else:  # Format 1 kept only a digest of what was to be written.
            new = files.read_bytes(path)
            if files.digest(new) != stored["new"]:
                return None
        return JournalEntry(
            path=path,
            old=_decoded(stored["old"]),
            new=new,
            old_mode=stored.get("mode"),
            old_time=stored.get("modified"),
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
        if checkout and path.parent == checkout.common_dir / "hooks":
            return path
        return None

    def _written_in(self) -> Path:
        return Path(self.record.get("root", self.scope.root))

    def _has_our_inode(self) -> bool:
        return bool(self.record.get("inode") == self.scope.state.stat().st_ino)


def _foreign(scope: Scope, reason: str) -> ForeignState:
    return ForeignState(
        f"This clone's relay did not write {scope.journal_path}: {reason}.",
        "Delete that file. If you copied the project in the middle of a command, check "
        "`git status` for a half-made change.",
    )


def _encoded(content: bytes | None) -> str | None:
    return None if content is None else base64.b64encode(content).decode()


def _decoded(stored: str | None) -> bytes | None:
    return None if stored is None else base64.b64decode(stored)
