"""recall, archive and brief."""

from typing import Any

import click

import relay
from relay.cli.command import engine_command
from relay.engines.inputs import read_json
from relay.engines.result import Result


@click.command()
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(1), help="[default: 10; for a task id, all]")
@engine_command
def recall(query: tuple[str, ...], **options: Any) -> Result:
    """Search tasks, log, decisions and archives. A task id gives its whole history.

    Example: relay recall "session store"
    """
    return relay.recall(query=" ".join(query), **options)


@click.command()
@click.option("--keep", type=click.IntRange(0), default=50, show_default=True, help="Of each.")
@engine_command
def archive(**options: Any) -> Result:
    """Move old log entries and finished tasks to the archive.

    Example: relay archive --keep 20
    """
    return relay.archive(**options)


@click.command()
@click.option("--input", "facts", metavar="FILE|-", help="Build it from these facts alone.")
@click.option("--prs", metavar="FILE", help="What `gh pr list --json number,title` printed.")
@engine_command
def brief(root: str | None, facts: str | None, prs: str | None) -> Result:
    """Print a short brief of commits, pull requests and tasks.

    Example: relay brief --prs prs.json
    """
    if facts is not None:
        return relay.brief_from_facts(read_json(facts))
    pull_requests = read_json(prs) if prs else ()
    return relay.brief(root, pull_requests=pull_requests)


@click.command(hidden=True)
@click.argument("ignored", nargs=-1, expose_value=False)
@click.option("--input", "facts", metavar="FILE", required=True)
@engine_command
def build(root: str | None, facts: str) -> Result:
    """handoffgen's name for `brief --input`.

    Example: relay build --input facts.json
    """
    return relay.brief_from_facts(read_json(facts))
