"""land, pr, clean and the merge driver."""

from typing import Any

import click

import relay
from relay.cli import output
from relay.cli.command import complete_task, engine_command
from relay.engines.result import Result


@click.command()
@click.argument("task", shell_complete=complete_task)
@engine_command
def land(**options: Any) -> Result:
    """Merge a finished task into its base branch, if the result passes the gate.

    Example: relay land T4
    """
    return relay.land(**options, waiting=output.waiting())


@click.command()
@click.option("--confirm", is_flag=True, help="Remove them.")
@engine_command
def clean(**options: Any) -> Result:
    """List the worktrees and snapshots that hold no unmerged work.

    Example: relay clean --confirm
    """
    return relay.clean(**options)


@click.command("merge-driver", hidden=True)
@click.argument("paths", nargs=4)
def merge_driver(paths: tuple[str, str, str, str]) -> None:
    """For git: merge BASE, OURS and THEIRS of the file NAME into OURS.

    Example: relay merge-driver %O %A %B %P
    """
    from relay.engines.branches.merge_driver import merge_files
    from relay.errors import RelayError

    try:
        merge_files(*paths)
    except (RelayError, OSError) as error:
        raise click.ClickException(str(error)) from None


@click.command()
@click.argument("tasks", nargs=-1, metavar="[T]...", shell_complete=complete_task)
@engine_command
def pr(root: str | None, tasks: tuple[str, ...]) -> Result:
    """Open or update pull requests, and read back what people did with them.

    With no task named, it sees to all that are finished or held on a branch relay/T.

    Example: relay pr T4
    """
    return relay.pull_requests(root, tasks)
