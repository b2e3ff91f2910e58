"""review, approve and reject: the person's commands."""

import sys
from functools import partial
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

import relay
from relay import render
from relay.cli import output
from relay.cli.command import complete_task, engine_command
from relay.engines.result import Result
from relay.errors import Refused, RelayError

if TYPE_CHECKING:
    from relay.engines.review.approve import Review

_LISTED_BY_DEFAULT = 30

optional_task = click.argument("task", required=False, shell_complete=complete_task)


@click.command()
@optional_task
@click.option("--each", is_flag=True, help="For a person: decide on each, with one key.")
@click.option("--since", metavar="REF", help="List the handoffs that this commit lacks.")
@click.option("--seen", is_flag=True, help="Leave these handoffs out of later reviews.")
@click.option("--format", type=click.Choice(["text", "pr"]), default="text", help="pr: its body.")
@click.option("--limit", type=click.IntRange(0), help="0 for all. [default: 30; with --json, all]")
@click.option(
    "--reviewer", "reviewers", multiple=True, metavar="NAME", help="Have this agent review TASK."
)
@engine_command
def review(limit: int | None, reviewers: tuple[str, ...], each: bool, **options: Any) -> Result:
    """List what awaits you and what was handed over; or show one task with its diff.

    Example: relay review --each
    """
    if each:
        return _review_each(options["root"], options["task"])
    if reviewers:
        return _have_reviewed(options["root"], options["task"], reviewers)
    is_for_reading = (
        options["format"] == "text" and not click.get_current_context().params["as_json"]
    )
    if limit is None and is_for_reading:
        limit = _LISTED_BY_DEFAULT
    return relay.review(limit=limit, **options)


@click.command()
@optional_task
@click.argument("others", nargs=-1, metavar="[TASK]…")
@click.option(
    "--may-change", metavar="GLOB…", multiple=True, help="Allow in advance that these tests change."
)
@click.option("--no-land", is_flag=True, help="Leave the approved work on its branch.")
@engine_command
def approve(
    root: str | None,
    task: str | None,
    may_change: tuple[str, ...],
    others: tuple[str, ...],
    no_land: bool,
) -> Result:
    """For a person: complete and land held work, or allow a task to change some tests.

    Example: relay approve T4 T5
    """
    from relay.engines.review.approve import Declined, approve, approve_each

    if not sys.stdin.isatty():
        raise Refused(
            "Only a person at a terminal can approve.",
            "Ask the user to run `relay approve` in their own terminal.",
        )
    if may_change:
        from relay.engines.review.may_change import allow_changes

        if not task:
            raise RelayError("--may-change needs a task.", "Name it: `relay approve T4 …`.")
        return allow_changes(root, task, (*may_change, *others), confirm=_ask)
    approve_one = partial(approve, root, confirm=_ask, land=not no_land, waiting=output.waiting())
    if task and others:
        return approve_each(root, (task, *others), approve_one)
    try:
        return approve_one(task)
    except Declined as declined:
        click.echo("Why not? A reason sends it back; none leaves it held: ", nl=False, err=True)
        if why := sys.stdin.readline().strip():
            return relay.reject(root, declined.task, why=why, waiting=output.waiting())
        raise


@click.command()
@optional_task
@click.option("--why", required=True, help="The reason. It leads the task's next briefing.")
@click.option("--keep-code", is_flag=True, help="Only reopen the task.")
@engine_command
def reject(**options: Any) -> Result:
    """For a person: take a task's work back, and reopen it.

    Example: relay reject T4 --why "The cap must be per order"
    """
    return relay.reject(**options, waiting=output.waiting())


def _review_each(root: str | None, task: str | None) -> Result:
    from relay.cli.review_each import review_each

    context = click.get_current_context()
    for option in context.command.params:
        source = context.get_parameter_source(option.name or "")
        if option.name not in ("each", "root", "task") and source == ParameterSource.COMMANDLINE:
            raise click.UsageError(f"--each does not go with {option.opts[0]}.")
    return review_each(root, task, _ask)


def _have_reviewed(root: str | None, task: str | None, reviewers: tuple[str, ...]) -> Result:
    from relay.cli.front_end import open_front_end
    from relay.engines.reviewer.on_demand import review_now
    from relay.engines.run.options import Options
    from relay.state.project import open_project

    if not task:
        raise RelayError("--reviewer needs a task.", "Name it: `relay review T4 --reviewer …`.")
    project = open_project(open_project(root).main_root)
    options = Options.of(project, agents=reviewers, reviewers=reviewers, no_wait=True)
    with open_front_end() as front_end:
        return review_now(project, task, options, front_end)


def _ask(asked: "Review") -> bool:
    from relay.render.handoff import review as render_review

    output.write(render.printable(render_review(asked)), err=True)
    return click.confirm(asked.question, default=False, err=True)
