"""run, which works the queue while nobody watches, and demo, which shows it at work."""

from __future__ import annotations

import gc
import math
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from relay import render
from relay.cli.command import complete_task, read_only_command
from relay.engines.result import Result

if TYPE_CHECKING:
    from relay.engines.run.context import FrontEnd

_COUNT = click.IntRange(1)


def _positive(context: click.Context, parameter: click.Parameter, value: float | None) -> Any:
    if value is not None and not 0 < value < math.inf:
        raise click.BadParameter("It must be a positive number.")
    return value


@click.command()
@click.argument("tasks", nargs=-1, metavar="[T]...", shell_complete=complete_task)
@click.option(
    "--agent",
    "agents",
    multiple=True,
    metavar="NAME",
    help="claude, codex, gemini, opencode, or NAME=COMMAND. Repeat it, in order of preference.",
)
@click.option("--jobs", type=_COUNT, metavar="N", help="Tasks at a time. [default: 1]")
@click.option("--attempts", type=_COUNT, metavar="N", help="For each task. [default: 3]")
@click.option(
    "--timeout",
    "timeout_minutes",
    type=float,
    callback=_positive,
    metavar="MINUTES",
    help="For each attempt. [default: 60]",
)
@click.option("--max-tasks", type=_COUNT, metavar="N", help="Take no more tasks than this.")
@click.option("--max-tokens", type=_COUNT, metavar="N", help="For the whole run.")
@click.option(
    "--max-cost", type=float, callback=_positive, metavar="USD", help="For the whole run."
)
@click.option("--no-wait", is_flag=True, help="Stop when every agent is at its limit.")
@click.option("--no-land", is_flag=True, help="Leave each finished task on its branch.")
@click.option("--dry-run", is_flag=True, help="Print the order of tasks and each agent's command.")
@read_only_command
def run(root: str | None, dry_run: bool, **flags: Any) -> Result:
    """Work the queue unattended: claim, start an agent, judge its work, land it.

    Exits 0 when every task that it took is done, 3 when something awaits a person or a limit, and
    1 on an error. The manifest's `run` may hold the defaults.

    Example: relay run --agent claude --agent codex --jobs 2
    """
    from relay.engines.run.loop import run_queue
    from relay.engines.run.options import Options
    from relay.engines.run.plan import plan_run
    from relay.state.project import open_project

    project = open_project(open_project(root).main_root)
    options = Options.of(project, **flags)
    if dry_run:
        return plan_run(project, options)
    with _front_end() as front_end:
        return run_queue(project, options, front_end)


@click.command()
@click.argument("folder", metavar="[DIR]", required=False)
@read_only_command
def demo(root: str | None, folder: str | None) -> Result:
    """Watch scripted stand-in agents work a small queue.

    It needs no coding tool, model or network. The project is made in DIR, which must be new or
    empty, or else in a temporary folder, and is left there for you to look at.

    Example: relay demo
    """
    from relay.engines.demo.demo import demo, empty_folder
    from relay.render.demo import INTRODUCTION

    if root:
        folder = str(Path(root, folder or "."))
    scratch = empty_folder(folder)
    click.echo(INTRODUCTION, err=True)
    with _front_end() as front_end:
        return demo(scratch, front_end)


@contextmanager
def _front_end() -> Iterator[FrontEnd]:
    from relay.cli.run_display import RunDisplay
    from relay.engines.run.context import FrontEnd

    gc.enable()  # Other commands are over too soon to need it.
    display = RunDisplay()
    with _stopped_by_signals() as interrupted:
        try:
            yield FrontEnd(display=display, as_text=render.as_text, interrupted=interrupted)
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
