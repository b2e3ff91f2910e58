"""Show that a slow command is alive, since coding tools kill one that stays silent."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

SECONDS_BETWEEN_BEATS = 30.0
_HOW_TO_ATTACH = (
    " If this command is killed, tests that have begun go on, and the same command attaches to"
    " them."
)


class Heartbeat:
    """Prints a line on stderr at intervals. It has a thread, so no silent step can hold it up."""

    def __init__(self) -> None:
        # The latest progress, from commands that wait for the gate's tests.
        self.step = ""
        self._ended = threading.Event()

    @contextmanager
    def beating(self) -> Iterator[None]:
        """Beat while the block lasts, unless stderr is a terminal."""
        if sys.stderr.isatty():
            yield
            return
        thread = threading.Thread(target=self._beat, daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._ended.set()
            thread.join()

    def _beat(self) -> None:
        started = time.monotonic()
        with suppress(OSError):  # Nobody reads the pipe any longer.
            while not self._ended.wait(SECONDS_BETWEEN_BEATS):
                line = f"relay is still at work after {time.monotonic() - started:.0f} s."
                if self.step:
                    line += f" Running {self.step}.{_HOW_TO_ATTACH}"
                print(line, file=sys.stderr, flush=True)
