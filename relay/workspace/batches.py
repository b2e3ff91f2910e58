"""git commands that keep running and answer one request after another, as `cat-file --batch`."""

import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from relay.workspace import process
from relay.workspace.git import TIMEOUT, Git, failure


class Batches:
    """Keeps such commands running while its `with` block lasts, each from its first request on.

    Outside the block it still works, but ends a command after each request.
    """

    def __init__(self) -> None:
        self._running: dict[object, _Batch] = {}
        self._keeps_them = False
        self._lock = threading.Lock()

    def __enter__(self) -> "Batches":
        self._keeps_them = True
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._keeps_them = False
            while self._running:
                self._running.popitem()[1].end()

    @contextmanager
    def request(self, git: Git, *args: str) -> Iterator[subprocess.Popen[bytes]]:
        """Lend the running command to one thread, which writes a request and reads all the answer.

        A broken pipe in the block, or an EOFError for an answer that is cut off, becomes GitError.
        """
        key = git.root, tuple(git.env.items()), args
        with self._lock:
            batch = self._running.pop(key, None) or _Batch(git, args)
            batch.asked_at = time.monotonic()
            try:
                yield batch.child
            except (OSError, EOFError):
                raise failure(args, batch.end()) from None
            except BaseException:
                batch.end()  # Or the rest of this answer would be taken for the next one.
                raise
            batch.asked_at = None
            if self._keeps_them:
                self._running[key] = batch
            else:
                batch.end()


class _Batch:
    """One running command. It is stopped if an answer takes too long, as a lazy fetch may."""

    def __init__(self, git: Git, args: tuple[str, ...]) -> None:
        # A file, not a pipe: nobody reads it meanwhile, and a full pipe would block git.
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (`end` closes it)
        self.child = git.start(*args, errors=self._errors)
        self.asked_at: float | None = None
        self._timed_out = False
        self._ended = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def end(self) -> str:
        """End the command, and return what it complained of."""
        self._ended.set()
        if self.asked_at is not None:
            process.kill_group(self.child.pid)
        with suppress(OSError), self.child:
            pass  # Leaving the block closes the pipes, at which git exits, and waits for that.
        with self._errors as errors:
            errors.seek(0)
            complaint = errors.read().decode(errors="replace")
        return f"no answer in {TIMEOUT:g} seconds" if self._timed_out else complaint

    def _watch(self) -> None:
        while not self._ended.wait(1):
            asked_at = self.asked_at
            if asked_at is not None and time.monotonic() - asked_at > TIMEOUT:
                self._timed_out = True
                process.kill_group(self.child.pid)
                return
