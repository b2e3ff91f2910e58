"""task, claim, release, answer and decide."""

from typing import Any

import click

import relay
from relay.cli.command import complete_task, engine_command, model_option, session_option
from relay.documents.tasks import PRIORITIES, PROOFS
from relay.engines.result import Result
from relay.lifecycle.standing import STANDINGS

_PRIORITIES = click.Choice(PRIORITIES)
_STATUSES = click.Choice(["open", *STANDINGS])
_ACCEPTANCE = "test:PATH, test:PATH::NAME, person:WHAT TO SIGN OFF, or free text."
_LISTED_BY_DEFAULT = 20

task_argument = click.argument("task", shell_complete=complete_task)
local_option = click.option("--local", is_flag=True, help="Do not ask claims.remote.")
proof_option = click.option(
    "--proof",
    type=click.Choice(PROOFS),
    help="Optional for docs, research and other work that no test can show.",
)
spec_option = click.option(
    "--spec", multiple=True, metavar="TEXT", help="Its criterion in SPEC.md: words, or a number."
)
why_option = click.option("--why", default="", help="The reason, for the log.")
after_option = click.option(
    "--after", metavar="T", multiple=True, shell_complete=complete_task, help="Wait for this task."
)


@click.group()
def task() -> None:
    """Add, list, show, edit, split, drop and import tasks.

    Example: relay task list --ready
    """


@task.command()
@click.argument("title")
@click.option("--acceptance", default="", help=_ACCEPTANCE)
@click.option("--notes", default="", help="What whoever takes it should know.")
@after_option
@click.option("--priority", type=_PRIORITIES, default="normal")
@proof_option
@spec_option
@click.option(
    "--blocked", default="", metavar="WHY", help="A question that must be answered first."
)
@local_option
@engine_command
def add(**options: Any) -> Result:
    """Queue a task.

    Example: relay task add "Add login" --acceptance test:tests/test_login.py
    """
    return relay.add_task(**options)


@task.command("list")
@click.option("--ready", is_flag=True, help="Only tasks that can be claimed, the best first.")
@click.option("--status", type=_STATUSES)
@click.option("--limit", type=click.IntRange(0), help="0 for all. [default: 20; with --json, all]")
@engine_command
def list_(limit: int | None, **options: Any) -> Result:
    """List tasks, unfinished ones first.

    Example: relay task list --ready
    """
    if limit is None and not click.get_current_context().params["as_json"]:
        limit = _LISTED_BY_DEFAULT
    return relay.list_tasks(limit=limit, **options)


@task.command()
@task_argument
@engine_command
def show(**options: Any) -> Result:
    """Show a task and its history.

    Example: relay task show T4
    """
    return relay.show_task(**options)


@task.command()
@task_argument
@click.option("--title")
@click.option("--acceptance", help=_ACCEPTANCE)
@click.option("--notes")
@click.option("--append-notes", metavar="TEXT", help="Add a line to its notes.")
@spec_option
@after_option
@click.option("--priority", type=_PRIORITIES)
@proof_option
@click.option("--blocked", metavar="WHY", help="Keep it from being ready.")
@click.option("--reopen", is_flag=True, help="Make a done or dropped task open again.")
@why_option
@model_option
@engine_command
def edit(after: tuple[str, ...], spec: tuple[str, ...], **options: Any) -> Result:
    """Change parts of a task. An empty value removes that part.

    Example: relay task edit T4 --priority high --blocked ""
    """
    return relay.edit_task(after=after or None, spec=spec or None, **options)


@task.command()
@task_argument
@click.argument("titles", nargs=-1, required=True)
@model_option
@session_option
@local_option
@engine_command
def split(**options: Any) -> Result:
    """Replace a task by its parts. What waited for it waits for them all.

    Example: relay task split T4 "Parse the file" "Print the report"
    """
    return relay.split_task(**options)


@task.command()
@task_argument
@why_option
@model_option
@session_option
@engine_command
def drop(**options: Any) -> Result:
    """Give a task up for good. Its id is never used again.

    Example: relay task drop T4
    """
    return relay.drop_task(**options)


@task.command("import")
@click.argument("path", required=False)
@click.option("--issues", "label", metavar="LABEL", help="Take the open issues with this label.")
@click.option("--dry-run", is_flag=True, help="Say what would be imported.")
@local_option
@engine_command
def import_(path: str | None, label: str | None, **options: Any) -> Result:
    """Plan SPEC.md, or adopt labelled issues, a checklist or another tool's tasks.

    PATH is a file, or a folder to search. relay reads Backlog.md, Task Master, beads, spec-kit,
    Kiro, OpenSpec and Ralph lists, and names whatever it does not import.

    Example: relay task import backlog --dry-run
    """
    if label is not None and path is None:
        return relay.import_issues(label=label, **options)
    if path is not None and label is None:
        return relay.import_tasks(path=path, **options)
    raise click.UsageError("Give either a PATH or --issues LABEL.")


@click.command()
@click.argument("task", required=False, shell_complete=complete_task)
@model_option
@session_option
@click.option("--ttl", "ttl_minutes", type=float, metavar="MINUTES", help="[default: 240]")
@click.option("--resume", is_flag=True, help="Continue your model's claim without its session id.")
@click.option("--takeover", is_flag=True, help="Take a claim before it expires. This is logged.")
@local_option
@click.option("--worktree/--no-worktree", default=None, help="Work on the branch relay/T, apart.")
@click.option("--owns", metavar="GLOB", multiple=True, help="Keep other agents off these paths.")
@engine_command
def claim(**options: Any) -> Result:
    """Take a task; with none named, the best ready one.

    Example: relay claim T4 --model claude
    """
    return relay.claim_task(**options)


@click.command()
@task_argument
@model_option
@session_option
@click.option("--force", is_flag=True, help="Release someone else's claim.")
@engine_command
def release(**options: Any) -> Result:
    """Give a claimed task back, with no handoff.

    Example: relay release T4
    """
    return relay.release_task(**options)


@click.command()
@task_argument
@click.argument("text")
@engine_command
def answer(**options: Any) -> Result:
    """Answer the question that blocks a task, and so unblock it.

    Example: relay answer T4 "Round down, in the customer's favour"
    """
    return relay.answer(**options)


@click.command()
@click.argument("title")
@click.option("--why", default="", help="The reason.")
@click.option("--rejected", default="", help="What else was considered.")
@click.option("--supersedes", default="", metavar="TITLE", help="The decision that this replaces.")
@engine_command
def decide(**options: Any) -> Result:
    """Record a decision in DECISIONS.md.

    Example: relay decide "Keep sessions in Redis" --why "Two workers share them"
    """
    return relay.decide(**options)
