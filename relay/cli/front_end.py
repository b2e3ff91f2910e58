"""What the commands that start agents lend to a run: a display, and an orderly stop.

While it is open, nothing that relay starts inherits relay's credentials.
"""

import gc
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from relay import render
from relay.cli.run_display import RunDisplay
from relay.engines.run.context import FrontEnd
from relay.errors import GitError
from relay.state.credentials import credentials_withheld


@contextmanager
def open_front_end() -> Iterator[FrontEnd]:
    gc.enable()  # Other commands are over too soon to need it.
    display = RunDisplay()
    with credentials_withheld(), _stopped_by_signals() as interrupted:
        try:
            yield FrontEnd(display=display, as_text=render.as_text, interrupted=interrupted)
        except GitError:
            # A terminal's Ctrl-C also ends a git that is only just starting.
            if interrupted.is_set():
                raise click.Abort from None
            raise
        finally:
            display.jobs([])


@contextmanager
def _stopped_by_signals() -> Iterator[threading.Event]:
    """The first signal asks the run to park its work. A second ends the process at once."""
    interrupted = threading.Event()
    before: dict[signal.Signals, Callable[..., Any] | int | None] = {}

    def on_signal(number: int, frame: object) -> None:
        interrupted.set()
        signal.signal(number, signal.SIG_DFL)

    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        # `nohup` has SIGHUP ignored, so that the run outlives its terminal.
        if number and signal.getsignal(number) != signal.SIG_IGN:
            before[number] = signal.signal(number, on_signal)
    try:
        yield interrupted
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
