"""The command line. Each command parses, calls one engine and prints."""

import sys
from importlib import import_module

import click

from relay import __version__
from relay.cli import output

# Each command's module, in the order of `--help`. A module is imported only when it is used.
_COMMANDS = {
    **dict.fromkeys(("init", "onboard", "restructure", "sync"), "setup"),
    **dict.fromkeys(("session", "note", "approve"), "session"),
    **dict.fromkeys(("task", "claim", "release", "decide"), "tasks"),
    **dict.fromkeys(("verify", "rules"), "checks"),
    **dict.fromkeys(("recall", "archive", "brief", "build"), "memory"),
    **dict.fromkeys(("land", "clean", "merge-driver"), "parallel"),
    "pkg": "packages",
    **dict.fromkeys(("status", "board", "doctor"), "overview"),
    **dict.fromkeys(("connect", "mcp", "hook", "eject"), "tools"),
}


class _LazyGroup(click.Group):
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
            import_module("relay.cli.overview").status.main([], standalone_mode=False)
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
