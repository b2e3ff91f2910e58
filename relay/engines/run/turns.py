"""Let one job have the machine to itself, to rule out that another took its port or database."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(eq=False)
class Turn:
    had_company: bool = False


class Turns:
    """Gives out the turns within which jobs run tests or agents: beside others, or alone."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._under_way: list[Turn] = []
        self._wanting_to_be_alone = 0
        self._one_at_a_time = threading.Lock()

    @contextmanager
    def beside_others(self) -> Iterator[Turn]:
        turn = Turn()
        with self._changed:
            self._changed.wait_for(lambda: not self._wanting_to_be_alone)
            self._under_way.append(turn)
            for one in self._under_way:
                one.had_company |= len(self._under_way) > 1
        try:
            yield turn
        finally:
            with self._changed:
                self._under_way.remove(turn)
                self._changed.notify_all()

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Wait for the turns that are under way, and let no other begin."""
        with self._changed:
            self._wanting_to_be_alone += 1
            self._changed.wait_for(lambda: not self._under_way)
        try:
            with self._one_at_a_time:
                yield
        finally:
            with self._changed:
                self._wanting_to_be_alone -= 1
                self._changed.notify_all()

    def alone_if_it_fails(self, step: Callable[[], T], has_failed: Callable[[T], bool]) -> T:
        """Take a step beside the other jobs and, if it fails there, once more alone."""
        with self.beside_others() as turn:
            result = step()
        if not has_failed(result) or not turn.had_company:
            return result
        with self.alone():
            return step()
