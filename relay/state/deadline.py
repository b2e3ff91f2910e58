"""How long a caller can wait for tests."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Waiting:
    """`deadline` is a `time.monotonic` value, if there is one. `progress` is told each second."""

    deadline: float | None = None
    progress: Callable[[str], None] = lambda message: None
