"""Keep every answer inside the time that clients allow, however long the work takes."""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from dataclasses import dataclass, field

from relay import render
from relay.engines.result import Result

_RUNNING = Result(
    status="running",
    message="This is taking a while, and goes on in the background.",
    fix="Repeat this very call: it attaches to the same run.",
)
# A failure that nobody collected this soon may since have been mended, so it is worked out anew.
_FAILURE_KEPT = 60
_SUCCESS_KEPT = 600

# Gives a value that changes whenever an earlier answer to the same call would be out of date.
Conditions = Callable[[], object]


@dataclass
class _Work:
    """`conditions` are those under which it began, as far as its answer depends on them."""

    future: "Future[Result]" = field(default_factory=Future)
    finished_at: float = 0
    conditions: object = None

    def do(
        self, function: Callable[[], Result], conditions: Conditions, left: "_Work | None"
    ) -> None:
        try:
            self.conditions = conditions()
            result = left.answer_under(self.conditions) if left else None
            result = result or function()
        except Exception as error:
            result = render.failure(error)
        self.finished_at = time.monotonic()
        self.future.set_result(result)

    def answer_under(self, conditions: object) -> Result | None:
        """Wait for this work to end, and give its answer if that still holds."""
        result = self.future.result()
        kept = _SUCCESS_KEPT if result.ok else _FAILURE_KEPT
        is_old = time.monotonic() - self.finished_at > kept
        if is_old or result.status == "running" or conditions != self.conditions:
            return None
        return result


class Background:
    """Runs engines in threads. Work that its caller left is picked up by an identical call."""

    def __init__(self) -> None:
        self._left: dict[str, _Work] = {}

    async def run(
        self,
        key: str,
        function: Callable[[], Result],
        deadline: float,
        tick: Callable[[], Awaitable[None]],
        conditions: Conditions,
    ) -> Result:
        work = _Work()
        arguments = (function, conditions, self._left.pop(key, None))
        threading.Thread(target=work.do, args=arguments, daemon=True).start()
        waiter = asyncio.wrap_future(work.future)
        try:
            while not waiter.done() and (left := deadline - time.monotonic()) > 0:
                await asyncio.wait([waiter], timeout=min(left, 2))
                if not waiter.done():
                    await tick()
        finally:
            if not waiter.done():
                self._left[key] = work
        return waiter.result() if waiter.done() else _RUNNING
