"""Keep the machine awake during a run, and count no time for which it slept all the same."""

import threading
import time
from contextlib import AbstractContextManager

# A clock that is read several times a second, and then not for this long, was not running.
_LONGEST_GAP = 5
# A shorter gap may come of a busy machine, and seldom breaks a connection.
_SLEEP_THAT_DISTURBS = 60


def keeping_awake() -> AbstractContextManager[object]:
    """Keep the machine from sleeping when idle. A server has no means to, and needs none."""
    from wakepy import keep

    return keep.running(on_fail="pass")


class AwakeClock:
    """The seconds for which this process has run. It must be read often, by any thread.

    The system's own clocks will not do, as each platform counts a sleep differently.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last_read = time.time()
        self._seconds = 0.0
        self.has_slept = False

    def now(self) -> float:
        with self._lock:
            now = time.time()
            gap, self._last_read = now - self._last_read, now
            if 0 < gap < _LONGEST_GAP:
                self._seconds += gap
            self.has_slept |= gap > _SLEEP_THAT_DISTURBS
            return self._seconds
