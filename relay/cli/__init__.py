"""The command line. Each command parses, calls one engine and prints."""

import sys
from importlib import import_module

import click

from relay import __version__
from relay.cli import output

# The sections of `--help`, and in them each command with its module.
_SECTIONS = {
    "Every day": {
        "status": "overview",
        "task": "tasks",
        "plan": "unattended",
        "run": "unattended",
        "pr": "branches",
        "review": "review",
        "answer": "tasks",
        "approve": "review",
        "reject": "review",
        "board": "overview",
    },
    "Getting started": {
        "demo": "unattended",
        "init": "setup",
        "onboard": "setup",
        "connect": "tools",
        "doctor": "overview",
    },
    "For agents, during a session": {
        "session": "session",
        "claim": "tasks",
        "note": "session",
        "decide": "tasks",
        "recall": "memory",
        "rescue": "session",
        "release": "tasks",
        "land": "branches",
        "pkg": "packages",
    },
    "Now and then": {
        "sync": "setup",
        "rules": "checks",
        "allow": "checks",
        "brief": "memory",
        "archive": "memory",
        "clean": "branches",
        "restructure": "setup",
        "eject": "tools",
    },
    "For CI, git and coding tools": {
        "verify": "checks",
        "mcp": "tools",
        "hook": "tools",
        "merge-driver": "branches",
        "build": "memory",
    },
}
_COMMANDS = {name: module for section in _SECTIONS.values() for name, module in section.items()}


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

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name = args[0]
        if name in _COMMANDS or name.startswith("-") or ctx.resilient_parsing:
            return super().resolve_command(ctx, args)
        from difflib import get_close_matches

        nearest = get_close_matches(name, [*_COMMANDS, "--help"], n=1)
        hint = f" Did you mean `relay {nearest[0]}`?" if nearest else ""
        raise click.UsageError(f"No such command {name!r}.{hint}", ctx)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _COMMANDS))
        for heading, names in _SECTIONS.items():
            rows = []
            for name in names:
                command = self.get_command(ctx, name)
                if command and not command.hidden:
                    rows.append((name.ljust(width), command.get_short_help_str(limit=200)))
            with formatter.section(heading):
                formatter.write_dl(rows)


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
      relay demo       # see it at work, in a scratch folder
      relay onboard    # add it to this repository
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
