"""All-or-nothing changes to several files, with or without a commit.

A journal is written before the first file changes. Whoever takes the lock next and finds a
journal undoes the step, unless its commit was made: then it completes the step.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from relay.errors import Refused, RelayError
from relay.workspace import files
from relay.workspace.journal import Journal, Progress, Scope, Write, load_journal

if TYPE_CHECKING:
    from relay.workspace.commit import Commit
    from relay.workspace.fast_forward import FastForward

    Step = Commit | FastForward

LOCK_TIMEOUT = 150


@contextmanager
def lock_folder(folder: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    lock = FileLock(files.ignored_folder(folder) / "lock")
    try:
        lock.acquire(timeout=LOCK_TIMEOUT, poll_interval=0.01)
    except Timeout:
        raise Refused(
            f"Another relay command has held the lock for {LOCK_TIMEOUT} seconds.",
            "Wait for it or stop it. A git hook may run `relay verify`, but nothing that writes.",
        ) from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def locked(scope: Scope) -> Iterator[None]:
    """Hold a project's lock, having cleaned up after any crash."""
    with lock_folder(scope.state):
        _recover(scope)
        yield


def recover(scope: Scope) -> None:
    """For readers: clean up after a crash, but never wait for a writer that is still alive."""
    if scope.journal_path.exists():
        from filelock import FileLock

        with suppress(OSError), FileLock(scope.state / "lock", timeout=0):
            _recover(scope)


def apply(scope: Scope, folder: Path, writes: list[Write], step: "Step | None") -> str | None:
    """Carry out the writes in `folder`, then the step, whose commit is returned.

    The caller holds the lock.
    """
    from relay.workspace.destroy import replace_if_unchanged, require_unchanged

    writes = [write for write in writes if write.old != write.new]
    if not writes and step is None:
        return None
    for write in writes:
        require_unchanged(write.path, write.old)
    step_record = step.record() if step else None
    journal = Journal.begin(folder, writes, step_record)
    journal.store(scope)
    made = None
    try:
        for write in writes:
            replace_if_unchanged(write.path, write.old, write.new, write.mode)
        if step:
            made = step.make(journal.head, Progress(scope))
    except BaseException as error:
        left = _settle(scope, journal)
        if left and isinstance(error, RelayError):
            names = ", ".join(path.name for path in left)
            error.message += f"\n{names} was edited meanwhile, so relay could not undo its change."
            error.fix = f"Take relay's lines out of {names}; `git diff` shows them. {error.fix}"
        raise
    _forget(scope)
    return made


def _recover(scope: Scope) -> None:
    if journal := load_journal(scope):
        _settle(scope, journal)


def _settle(scope: Scope, journal: Journal) -> list[Path]:
    from relay.workspace.rollback import settle

    left = settle(scope, journal)
    _forget(scope)
    return left


def _forget(scope: Scope) -> None:
    scope.progress_path.unlink(missing_ok=True)
    scope.journal_path.unlink()
