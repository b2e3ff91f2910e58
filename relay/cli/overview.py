"""status, board and doctor."""

from pathlib import Path

import click

import relay
from relay.cli.command import engine_command, read_only_command
from relay.engines.result import Result


@click.command()
@engine_command
def status(root: str | None) -> Result:
    """Show what needs a person, who has claimed what, and what is ready.

    Example: relay status
    """
    return relay.status(root)


@click.command()
@click.option("--output", metavar="FILE", help="[default: .relay/run/board.html]")
@click.option("--open", "show", is_flag=True, help="Open it in your browser.")
@engine_command
def board(root: str | None, output: str | None, show: bool) -> Result:
    """Write the whole project as one HTML page that needs no network.

    Example: relay board --open
    """
    result = relay.board(root, output=output)
    if show:
        import webbrowser

        webbrowser.open(Path(result.path).as_uri())
    return result


@click.command()
@click.option("--list-tests", is_flag=True, help="Have the runners list their tests. Runs code.")
@read_only_command
def doctor(root: str | None, list_tests: bool) -> Result:
    """Examine the set-up, and say how to mend it. Changes nothing.

    Example: relay doctor
    """
    return relay.doctor(root, list_tests=list_tests)
