"""All-or-nothing changes to several files, with or without a commit.

A journal is written before the first file changes. Whoever takes the lock next and finds a
journal undoes the step, unless its commit was made: then it completes the step.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from relay.errors import CommitFailed, GitError, Refused
from relay.workspace import files

if TYPE_CHECKING:
    from relay.workspace.commit import Commit
    from relay.workspace.fast_forward import FastForward

    Step = Commit | FastForward

LOCK_TIMEOUT = 150
_JOURNAL = "journal.json"
_COMMITTER = "committer.json"


class Write(NamedTuple):
    """Replace a file that held `old`. None stands for no file."""

    path: Path
    old: bytes | None
    new: bytes | None
    mode: int | None = None


@contextmanager
def locked(state: Path) -> Iterator[None]:
    """Hold the lock of a state folder, having cleaned up after any crash."""
    from filelock import FileLock, Timeout

    lock = FileLock(files.ignored_folder(state) / "lock")
    try:
        lock.acquire(timeout=LOCK_TIMEOUT, poll_interval=0.01)
    except Timeout:
        raise Refused(
            f"Another relay command has held the lock for {LOCK_TIMEOUT} seconds.",
            "Wait for it or stop it. A git hook may run `relay verify`, but nothing that writes.",
        ) from None
    try:
        _settle(state)
        yield
    finally:
        lock.release()


def recover(state: Path) -> None:
    """For readers: clean up after a crash, but never wait for a writer that is still alive."""
    if (state / _JOURNAL).exists():
        from filelock import FileLock

        with suppress(OSError), FileLock(state / "lock", timeout=0):
            _settle(state)


def apply(state: Path, writes: list[Write], commit: "Step | None" = None) -> str | None:
    """Carry out the writes and the commit, whose id is returned. The caller holds the lock."""
    writes = [write for write in writes if write.old != write.new]
    for write in writes:
        if files.read_bytes(write.path) != write.old:
            raise Refused(f"{write.path} changed while relay read it.", "Repeat the command.")
    if not writes and commit is None:
        return None
    journal = _journal(writes, commit)
    files.replace(state / _JOURNAL, files.dump_state(journal), durable=True)
    made = None
    try:
        for write in writes:
            _put(write.path, write.new, write.mode)
        if commit:
            made = commit.make(
                journal["commit"]["parent"], lambda pid: files.store_state(state / _COMMITTER, pid)
            )
    except BaseException as error:
        if isinstance(error, CommitFailed | Refused):
            (state / _COMMITTER).unlink(missing_ok=True)
        _settle(state, crashed=False)
        raise
    _settle(state, completed=True)
    return made


def _journal(writes: list[Write], commit: "Step | None") -> dict[str, Any]:
    journal: dict[str, Any] = {"pid": os.getpid(), "commit": None}
    journal["files"] = [*map(_entry, writes)]
    folders = {one for write in writes for one in write.path.parents if not one.exists()}
    journal["newFolders"] = sorted(map(str, folders), reverse=True)
    if commit:
        journal["commit"] = {
            "root": str(commit.repo.root),
            "parent": commit.repo.head(),
            **commit.record,
        }
    return journal


def _entry(write: Write) -> dict[str, Any]:
    import base64

    entry: dict[str, Any] = {"path": str(write.path), "old": None, "new": files.digest(write.new)}
    if write.old is not None:
        before = write.path.stat()
        entry["old"] = base64.b64encode(write.old).decode()
        entry.update(modified=before.st_mtime, mode=before.st_mode & 0o7777)
    return entry


def _settle(state: Path, *, completed: bool = False, crashed: bool = True) -> None:
    journal = files.load_state(state / _JOURNAL)
    if journal is None:
        return
    if journal["commit"]:
        completed = _settle_commit(state, journal["commit"], completed)
    if not completed:
        for entry in reversed(journal["files"]):
            _undo(entry, journal["pid"], crashed)
        for folder in journal["newFolders"]:
            with suppress(OSError):
                Path(folder).rmdir()
    (state / _COMMITTER).unlink(missing_ok=True)
    (state / _JOURNAL).unlink()


def _settle_commit(state: Path, record: dict[str, Any], made: bool) -> bool:
    from relay.workspace import commit, process
    from relay.workspace.repo import open_repo

    root = Path(record["root"])
    if (repo := open_repo(root)) is None:
        return False
    if not made:
        # git has its own process group, so it may have outlived the relay that started it.
        committer = files.load_state(state / _COMMITTER)
        deadline = time.monotonic() + commit.timeout()
        while committer and process.is_alive(committer) and time.monotonic() < deadline:
            time.sleep(0.02)
        if "target" in record:
            made = repo.head() == record["target"]
        else:
            made = commit.is_ours(repo, record["parent"], record["message"])
    if made:
        _patiently(lambda: commit.update_index(repo, record["parent"]))
        return True
    if record.get("carried"):
        repo.attempt("reset", "--quiet", "--", *record["carried"])
    for source, target in reversed(record["moves"]):
        if os.path.lexists(root / target) and not os.path.lexists(root / source):
            os.renames(root / target, root / source)
    return False


def _patiently(update_index: Callable[[], None]) -> None:
    # Editors run `git status` after each commit, which holds the index's lock for a moment.
    for _ in range(20):
        with suppress(GitError):
            update_index()
            return
        time.sleep(0.1)
    update_index()


def _undo(entry: dict[str, Any], pid: int, crashed: bool) -> None:
    import base64

    path = Path(entry["path"])
    with suppress(OSError):
        files.temporary_twin(path, pid).unlink()
    old = None if entry["old"] is None else base64.b64decode(entry["old"])
    current = files.read_bytes(path)
    # After a crash, a file that holds anything else has since been edited by a person.
    if current != old and (not crashed or files.digest(current) == entry["new"]):
        _put(path, old, entry.get("mode"))
        if old is not None:
            os.utime(path, (entry["modified"],) * 2)


def _put(path: Path, content: bytes | None, mode: int | None = None) -> None:
    if content is None:
        path.unlink(missing_ok=True)
    else:
        files.replace(path, content, mode, durable=True)
