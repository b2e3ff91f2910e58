"""How an agent's command asks `relay run` to do something in its place, and waits for the answer.

Both use files in one folder of the run state, which any sandbox allows that lets relay work at
all. Each side holds a lock while it lives, so the other can tell when it has gone.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from relay.state.deadline import Waiting
from relay.workspace import files

SECONDS_BETWEEN_LOOKS = 0.03
_RUNNERS_LOCK = "runner.lock"


@dataclass(frozen=True)
class Request:
    """The folder of one request."""

    path: Path

    def read(self) -> Any:
        return files.load_state(self.path / "request.json")

    @property
    def is_awaited(self) -> bool:
        return _is_held(self.path / "asker.lock")

    def report(self, progress: str) -> None:
        files.store_state(self.path / "progress.json", progress)

    def answer(self, answer: Any) -> None:
        files.store_state(self.path / "answer.json", answer)


def ask(folder: Path, request: Any, waiting: Waiting) -> Any:
    """Ask the runner, and return its answer; None if there is no runner, or it goes away."""
    from filelock import FileLock

    if not _is_held(folder / _RUNNERS_LOCK):
        return None
    own, shown = folder / f"{time.time_ns()}-{os.getpid()}", None
    own.mkdir()
    with FileLock(own / "asker.lock"):
        files.store_state(own / "request.json", request)
        while _is_held(folder / _RUNNERS_LOCK) and not (own / "answer.json").exists():
            waiting.stop_if_cancelled()  # Letting go of the lock tells the runner.
            if (progress := files.load_state(own / "progress.json")) != shown:
                waiting.progress(shown := progress)
            time.sleep(SECONDS_BETWEEN_LOOKS)
        answer = files.load_state(own / "answer.json")
    files.remove_tree(own)
    return answer


@contextmanager
def serving(folder: Path) -> Iterator[None]:
    """While the block lasts, commands leave their requests in the folder."""
    from filelock import FileLock

    files.remove_tree(folder)
    folder.mkdir(parents=True)
    with FileLock(folder / _RUNNERS_LOCK):
        yield


def open_requests(folder: Path) -> list[Request]:
    """Return the requests that someone still waits for, oldest first."""
    requests = [Request(path) for path in sorted(folder.glob("*-*"))]
    asked = [one for one in requests if one.read() and not (one.path / "answer.json").exists()]
    return [one for one in asked if one.is_awaited]


def _is_held(lock: Path) -> bool:
    from filelock import FileLock, Timeout

    if not lock.exists():
        return False
    try:
        with FileLock(lock, timeout=0):
            return False
    except Timeout:
        return True
