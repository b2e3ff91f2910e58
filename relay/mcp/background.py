"""Keep every answer inside the time that clients allow, however long the work takes."""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from dataclasses import dataclass, field

from relay.engines.result import Result

_RUNNING = Result(
    status="running",
    message="This is taking a while, and goes on in the background.",
    fix="Repeat this very call: it attaches to the same run.",
)
# A failure that nobody collected this soon may since have been mended, so it is worked out anew.
_FAILURE_KEPT_SECONDS = 60
_SUCCESS_KEPT_SECONDS = 600
_TICK_SECONDS = 2

# Gives a value that changes whenever an earlier answer to the same call would be out of date.
Conditions = Callable[[], object]


@dataclass
class EngineRun:
    """One run of an engine in a thread of its own. The engine watches `cancelled`."""

    function: Callable[[], Result]
    conditions: Conditions
    on_error: Callable[[Exception], Result]
    cancelled: threading.Event
    # An identical call's work, which its caller left and this one takes over.
    earlier: "EngineRun | None" = field(default=None, init=False)
    future: "Future[Result]" = field(default_factory=Future, init=False)
    conditions_at_start: object = field(default=None, init=False)
    finished_at: float = field(default=0, init=False)

    def run(self) -> None:
        """Reuse the earlier work's answer if it still holds; else do the work."""
        try:
            self.conditions_at_start = self.conditions()
            result = None
            if self.earlier:
                result = self.earlier.answer_under(self.conditions_at_start)
                self.earlier = None
            if result is None:
                result = _RUNNING if self.cancelled.is_set() else self.function()
        except Exception as error:
            result = self.on_error(error)
        self.finished_at = time.monotonic()
        self.future.set_result(result)

    def cancel(self) -> None:
        """Have the engine stop before its next change. Tests that it started go on."""
        self.cancelled.set()
        if earlier := self.earlier:
            earlier.cancel()

    def answer_under(self, conditions: object) -> Result | None:
        """Wait for this work to end, and give its answer if that still holds."""
        result = self.future.result()
        kept_seconds = _SUCCESS_KEPT_SECONDS if result.ok else _FAILURE_KEPT_SECONDS
        is_old = time.monotonic() - self.finished_at > kept_seconds
        if is_old or result.status == "running" or conditions != self.conditions_at_start:
            return None
        return result


class Background:
    """Runs engines in threads. Work that its caller left is picked up by an identical call."""

    def __init__(self) -> None:
        self._uncollected: dict[str, EngineRun] = {}

    async def run(
        self, key: str, work: EngineRun, *, deadline: float, tick: Callable[[], Awaitable[None]]
    ) -> Result:
        """The work's result, or "running" at the deadline. Identical calls share a `key`."""
        work.earlier = self._uncollected.pop(key, None)
        threading.Thread(target=work.run, daemon=True).start()
        waiter = asyncio.wrap_future(work.future)
        try:
            while not waiter.done():
                seconds_left = deadline - time.monotonic()
                if seconds_left <= 0:
                    return _RUNNING
                await asyncio.wait([waiter], timeout=min(seconds_left, _TICK_SECONDS))
                if not waiter.done():
                    await tick()
            return waiter.result()
        except asyncio.CancelledError:
            work.cancel()
            raise
        finally:
            if not waiter.done():  # Out of time, or cancelled by the client.
                self._uncollected[key] = work
