"""plan, which fills the queue; run, which works it while nobody watches; and demo."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import click

from relay.cli.command import complete_task, read_only_command
from relay.engines.result import Result

_COUNT = click.IntRange(1)


def _positive(context: click.Context, parameter: click.Parameter, value: float | None) -> Any:
    if value is not None and not 0 < value < math.inf:
        raise click.BadParameter("It must be a positive number.")
    return value


agents_option = click.option(
    "--agent",
    "agents",
    multiple=True,
    metavar="NAME",
    help="claude, codex, gemini, opencode, cursor, copilot, NAME=acp:COMMAND or NAME=COMMAND. "
    "Repeat it, in order of preference.",
)
timeout_option = click.option(
    "--timeout",
    "timeout_minutes",
    type=float,
    callback=_positive,
    metavar="MINUTES",
    help="For each attempt. [default: 60]",
)
max_tokens_option = click.option("--max-tokens", type=_COUNT, metavar="N", help="In all.")
max_cost_option = click.option(
    "--max-cost", type=float, callback=_positive, metavar="USD", help="In all."
)
no_wait_option = click.option(
    "--no-wait", is_flag=True, help="Stop when every agent is at its limit."
)


@click.command()
@click.argument("text", required=False)
@agents_option
@timeout_option
@max_tokens_option
@max_cost_option
@no_wait_option
@read_only_command
def plan(root: str | None, text: str | None, **flags: Any) -> Result:
    """Have an agent turn a paragraph, or SPEC.md, into criteria and tasks.

    Example: relay plan "Let readers renew a loan online, twice at most" --agent claude
    """
    from relay.cli.front_end import open_front_end
    from relay.engines.planner.plan import plan
    from relay.engines.run.options import Options
    from relay.state.project import open_project

    project = open_project(open_project(root).main_root)
    with open_front_end() as front_end:
        return plan(project, text, Options.of(project, no_review=True, **flags), front_end)


@click.command()
@click.argument("tasks", nargs=-1, metavar="[T]...", shell_complete=complete_task)
@agents_option
@click.option(
    "--reviewer",
    "reviewers",
    multiple=True,
    metavar="NAME",
    help="Named as agents are. [default: the run's coding tools, the work's author last]",
)
@click.option("--no-review", is_flag=True, help='Land work as "not reviewed".')
@click.option("--plan", is_flag=True, help="First plan what SPEC.md has that no task covers.")
@click.option("--jobs", type=_COUNT, metavar="N", help="Tasks at a time. [default: 1]")
@click.option("--attempts", type=_COUNT, metavar="N", help="For each task. [default: 3]")
@timeout_option
@click.option("--max-tasks", type=_COUNT, metavar="N", help="Take no more tasks than this.")
@max_tokens_option
@max_cost_option
@no_wait_option
@click.option("--no-land", is_flag=True, help="Leave each finished task on its branch.")
@click.option("--pr", is_flag=True, help="Open a pull request for each finished or held task.")
@click.option("--dry-run", is_flag=True, help="Print the order of tasks and each agent's command.")
@read_only_command
def run(root: str | None, dry_run: bool, **flags: Any) -> Result:
    """Work the queue unattended: claim, start an agent, have its work reviewed, land it.

    Exits 0 when every task that it took is done, 3 when something awaits a person or a limit, and
    1 on an error. The manifest's `run` may hold the defaults.

    Example: relay run --agent claude --agent codex --jobs 2
    """
    from relay.cli.front_end import open_front_end
    from relay.engines.run.dry_run import describe_run
    from relay.engines.run.loop import run_queue
    from relay.engines.run.options import Options
    from relay.state.credentials import notify_urls
    from relay.state.project import open_project

    project = open_project(open_project(root).main_root)
    options = Options.of(project, **flags)
    if dry_run:
        return describe_run(project, options)
    with open_front_end() as front_end:
        return run_queue(project, options, front_end, notify_urls())


@click.command()
@click.argument("folder", metavar="[DIR]", required=False)
@read_only_command
def demo(root: str | None, folder: str | None) -> Result:
    """Watch scripted stand-in agents work a small queue.

    It needs no coding tool, model or network. The project is made in DIR, which must be new or
    empty, or else in a temporary folder, and is left there for you to look at.

    Example: relay demo
    """
    from relay.cli.front_end import open_front_end
    from relay.engines.demo.demo import demo, empty_folder
    from relay.render.demo import INTRODUCTION

    if root:
        folder = str(Path(root, folder or "."))
    scratch = empty_folder(folder)
    click.echo(INTRODUCTION, err=True)
    with open_front_end() as front_end:
        return demo(scratch, front_end)
