"""Keep the board current while a run works, at a small share of the run's time."""

import threading
import time
from collections.abc import Callable
from pathlib import Path

from relay.engines.reports.board import board
from relay.engines.run import last_board
from relay.errors import RelayError

# Events come in bursts, as when a verdict, a landing and the next claim follow each other.
_SECONDS_TO_GATHER = 2
# After a page that took a second to write, the next one waits for this many.
_REST = 20


class LiveBoard:
    """Writes the board in a thread of its own after a change, and once more when it is closed."""

    def __init__(self, root: Path, on_failure: Callable[[str], None]) -> None:
        self._root = root
        self._on_failure = on_failure
        self._is_stale = threading.Event()
        self._is_closed = threading.Event()
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._thread.start()
        self._stand_by = last_board.stand_by(root)

    def mark_as_stale(self) -> None:
        self._is_stale.set()

    def close(self) -> str:
        """Write the board for the last time. Return its path, or nothing if that has failed."""
        self._is_closed.set()
        self._is_stale.set()
        self._thread.join()
        path = self._write(may_fail_quietly=False)
        self._stand_by.kill()
        self._stand_by.communicate()
        return path

    def _follow(self) -> None:
        next_turn, failures = time.monotonic(), 0
        while not self._is_closed.is_set() and self._is_stale.wait():
            if self._is_closed.wait(max(_SECONDS_TO_GATHER, next_turn - time.monotonic())):
                return
            self._is_stale.clear()
            began = time.monotonic()
            # One failure says little: a job may have removed a worktree while it was being read.
            failures = 0 if self._write(may_fail_quietly=not failures) else failures + 1
            if failures == 1:
                self._is_stale.set()
            next_turn = time.monotonic() + (time.monotonic() - began) * _REST

    def _write(self, *, may_fail_quietly: bool) -> str:
        try:
            return board(self._root).path
        except Exception as error:  # No fault of a page may cost the night.
            if not may_fail_quietly:
                self._on_failure(error.message if isinstance(error, RelayError) else repr(error))
            return ""
