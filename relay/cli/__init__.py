"""The command line. Each command parses, calls one engine and prints."""

import sys
from importlib import import_module

import click

from relay import __version__
from relay.cli import output

# Each command's module, in the order of `--help`.
_COMMANDS = {
    "init": "setup",
    "onboard": "setup",
    "restructure": "setup",
    "sync": "setup",
    "session": "session",
    "note": "session",
    "rescue": "session",
    "review": "review",
    "approve": "review",
    "reject": "review",
    "task": "tasks",
    "claim": "tasks",
    "release": "tasks",
    "decide": "tasks",
    "verify": "checks",
    "rules": "checks",
    "allow": "checks",
    "recall": "memory",
    "archive": "memory",
    "brief": "memory",
    "build": "memory",
    "run": "unattended",
    "land": "parallel",
    "clean": "parallel",
    "merge-driver": "parallel",
    "pkg": "packages",
    "status": "overview",
    "board": "overview",
    "doctor": "overview",
    "connect": "tools",
    "mcp": "tools",
    "hook": "tools",
    "eject": "tools",
}


class _LazyGroup(click.Group):
    """A group that imports a command's module only when the command is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = import_module(f"relay.cli.{_COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, cmd_name.replace("-", "_"))
        return command


@click.group(
    cls=_LazyGroup,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, message="relay %(version)s")
@click.pass_context
def relay(context: click.Context) -> None:
    """Let any coding agent carry on the work of any other.

    \b
    Example:
      relay onboard
      relay session start
    """
    if context.invoked_subcommand is None:
        from relay.state.project import find_root

        if find_root():
            from relay.cli.overview import status

            status.main([], standalone_mode=False)
        click.echo(context.get_help())


def run() -> None:
    output.tolerate_any_encoding()
    try:
        sys.exit(relay.main(prog_name="relay", standalone_mode=False))
    except click.ClickException as error:
        output.usage_error(error, as_json="--json" in sys.argv)
    except click.Abort:
        click.echo("Cancelled.", err=True)
        sys.exit(130)
    except Exception as error:  # Raised outside any engine, as in printing a result.
        output.finish(output.failure(error, root=None), as_json="--json" in sys.argv)
