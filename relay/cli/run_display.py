"""What `relay run` prints on stderr while it works."""

import shutil
import sys
import threading
import time
from contextlib import suppress

import click

from relay.render import printable

_ERASE_LINE_ABOVE = "\x1b[F\x1b[K"


class RunDisplay:
    """A line for each event and, at a terminal, a live line for each job below them."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._is_live = sys.stderr.isatty()
        self._job_lines: list[str] = []

    def event(self, text: str) -> None:
        line = " ".join(printable(text).split())
        with self._lock:
            self._draw([f"{time.strftime('%H:%M:%S')} {line}"], self._job_lines)

    def jobs(self, lines: list[str]) -> None:
        with self._lock:
            if self._is_live and lines != self._job_lines:
                self._draw([], lines)

    def _draw(self, events: list[str], job_lines: list[str]) -> None:
        # A line that wrapped or scrolled away could not be erased.
        columns, rows = shutil.get_terminal_size()
        erase = _ERASE_LINE_ABOVE * len(self._job_lines)
        self._job_lines = [printable(line)[: columns - 1] for line in job_lines[: rows - 1]]
        text = "".join(f"{line}\n" for line in (*events, *self._job_lines))
        with suppress(OSError):  # The work goes on after its terminal or pipe has closed.
            click.echo(erase + text, nl=False, err=True, color=True)
