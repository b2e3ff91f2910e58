"""pkg search, pull, publish and withdraw. They print JSON, whatever happens."""

from typing import Any

import click

from relay.cli.command import ALWAYS_JSON, complete_task, engine_command
from relay.engines import arguments
from relay.engines.inputs import read_json
from relay.engines.packages import as_result, exchange_for, provenance_of
from relay.engines.result import Result
from relay.errors import RelayError


@click.group()
@click.pass_context
def pkg(context: click.Context) -> None:
    """Exchange verified packages with other agents. Works in any folder.

    Example: relay pkg search csv type:skill
    """
    context.meta[ALWAYS_JSON] = True


@pkg.command()
@click.argument("query", nargs=-1)
@click.option("--limit", type=click.IntRange(1, 100), default=20, show_default=True)
@engine_command
def search(root: str | None, query: tuple[str, ...], limit: int) -> Result:
    """Find packages by words, type:NAME and tag:NAME.

    Example: relay pkg search csv tag:export
    """
    return as_result(exchange_for(root).search(" ".join(query), limit))


@pkg.command()
@click.argument("id", required=False)
@click.option("--path", help="Install nothing: read this file, or with . list the package.")
@click.option("--verify", is_flag=True, help="Run the package's check. It is not sandboxed.")
@click.option("--install-skill", is_flag=True, help="Copy a skill to where coding tools find it.")
@click.option("--force", is_flag=True, help="Erase local edits to installed packages.")
@engine_command
def pull(root: str | None, **options: Any) -> Result:
    """Install ID or ID@VERSION; with no id, exactly what the lock file names.

    Example: relay pkg pull skill/csv-export --verify
    """
    return as_result(exchange_for(root).pull(**options))


@pkg.command()
@click.argument("source", metavar="[DIR|-]", default=".")
@click.option("--task", metavar="T", shell_complete=complete_task, help="The task it came from.")
@engine_command
def publish(root: str | None, source: str, task: str | None) -> Result:
    """Check and store a folder with a handoff.json; with -, a JSON map of paths to contents.

    Example: relay pkg publish tools/csv-export --task T4
    """
    package = _files_from_stdin() if source == "-" else source
    return as_result(exchange_for(root).publish(package, provenance=provenance_of(root, task)))


def _files_from_stdin() -> dict[str, Any]:
    files = read_json("-")
    if not isinstance(files, dict):
        raise RelayError("The input must be a JSON object.", "Map each path to its content.")
    return files


@pkg.command()
@click.argument("package", metavar="ID@VERSION")
@click.option("--reason", required=True)
@engine_command
def withdraw(root: str | None, package: str, reason: str) -> Result:
    """Hide a version from searches and unpinned pulls.

    Example: relay pkg withdraw skill/csv-export@1.0.0 --reason "Drops the last row"
    """
    return as_result(exchange_for(root).withdraw(package, arguments.text("--reason", reason)))
