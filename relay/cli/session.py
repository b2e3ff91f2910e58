"""session start, session end, note and rescue."""

from typing import Any

import click

import relay
from relay.cli import output
from relay.cli.command import (
    complete_task,
    engine_command,
    model_option,
    read_only_command,
    session_option,
)
from relay.engines.result import Result

_LEVELS = click.Choice(["full", "standard", "minimal", "emergency"])


@click.group()
def session() -> None:
    """Begin a session with a briefing; end it with a handoff.

    Example: relay session start
    """


@session.command()
@model_option
@session_option
@click.option("--task", metavar="T", shell_complete=complete_task, help="Brief for this task.")
@click.option(
    "--level", type=_LEVELS, default="standard", help="Unbounded, 8,000, 2,000 or 400 bytes."
)
@engine_command
def start(**options: Any) -> Result:
    """Print the briefing: what to do next, and what to know first.

    Example: relay session start --level minimal
    """
    return relay.start_session(**options)


@session.command()
@model_option
@session_option
@click.option(
    "--summary", default="", help="What happened. Its first line is the commit's subject."
)
@click.option(
    "--done", default="", metavar="T", shell_complete=complete_task, help="T is finished."
)
@click.option(
    "--task", default="", metavar="T", shell_complete=complete_task, help="[default: yours]"
)
@click.option("--blocked", default="", metavar="WHY", help="Stop; keep the task from being ready.")
@click.option("--park", is_flag=True, help="Stop; leave the task for someone to continue.")
@click.option("--clean", is_flag=True, help="With --park: clear the saved work from the tree.")
@click.option(
    "--unproved", default="", metavar="WHY", help="With --done: no test can show it; ask a person."
)
@click.option("--maintenance", is_flag=True, help="The work belongs to no task.")
@click.option("--next", "next_title", default="", metavar="TITLE", help="Queue what should follow.")
@click.option("--next-acceptance", default="", help="Its acceptance. Its test may be red.")
@click.option("--next-notes", default="", help="Its notes.")
@click.option("--dead-end", "dead_ends", multiple=True, help="What was tried and failed.")
@click.option("--risk", "risks", multiple=True, help="What may go wrong.")
@click.option("--context", multiple=True, help="A fact that is easy to miss.")
@click.option("--phase", default="", help="The project's phase.")
@click.option("--all", "include_all", is_flag=True, help="Also commit what was dirty at the claim.")
@click.option("--exclude", multiple=True, metavar="PATH", help="Leave this out of the commit.")
@engine_command
def end(root: str | None, model: str | None, session: str | None, **handoff_fields: Any) -> Result:
    """Run the tests and, if they pass, commit the work with its handoff.

    Exits 0 when it is committed, 3 when it needs a person, and 1 when it is red or refused.

    Example: relay session end --done T4 --summary "Add login"
    """
    handoff = relay.Handoff(**handoff_fields)
    return relay.end_session(root, handoff, model=model, session=session, waiting=output.waiting())


@click.command()
@click.argument("text")
@click.option("--dead-end", is_flag=True, help="This is something that did not work.")
@click.option("--task", metavar="T", shell_complete=complete_task, help="[default: yours]")
@model_option
@session_option
@engine_command
def note(**options: Any) -> Result:
    """Record progress, and save a snapshot of the uncommitted work.

    Example: relay note "Parser done; the writer is next"
    """
    return relay.note(**options)


@click.command()
@click.argument("task", required=False, metavar="[T]", shell_complete=complete_task)
@model_option
@session_option
@read_only_command
def rescue(**options: Any) -> Result:
    """Show what a session that left no handoff was doing.

    It reads the coding tool's own transcript, or the last attempt of `relay run`.

    Example: relay rescue T4
    """
    return relay.rescue(**options)
