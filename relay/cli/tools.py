"""The commands that connect coding tools, and that those tools run."""

from typing import Any

import click

import relay
from relay import agents
from relay.cli.command import engine_command
from relay.engines.result import Result

_TOOLS = click.Choice([*agents.NAMES, "git", "actions"])
_CONNECT_HELP = f"""Add relay's MCP server and hooks to this project's settings for a tool.

TOOL is {", ".join(agents.NAMES)}, git or actions. With none, the coding tools that the project
shows signs of. `actions` writes a nightly GitHub workflow that turns labelled issues into pull
requests. Global settings are never touched.

Example: relay connect claude codex
"""


@click.command()
@click.option("--root", metavar="DIR", help="The project, for calls that name none.")
@click.option("--tools", metavar="NAMES", help="Offer only these tools, separated by commas.")
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
def mcp(root: str | None, tools: str | None) -> None:
    """Serve relay's tools over MCP, on stdin and stdout.

    Example: relay mcp --tools relay_session_start,relay_claim,relay_session_end
    """
    from relay.errors import RelayError
    from relay.mcp.server import create_server, serve

    names = tools.replace(",", " ").split() if tools else None
    try:
        server = create_server(root=root, tools=names)
    except RelayError as error:
        raise click.UsageError(f"{error.message} {error.fix}") from None
    serve(server)


@click.command(help=_CONNECT_HELP)
@click.argument("tools", nargs=-1, type=_TOOLS, metavar="[TOOL]…")
@click.option("--dry-run", is_flag=True, help="Say what would change.")
@click.option("--remove", is_flag=True, help="Take relay's entries out again.")
@engine_command
def connect(**options: Any) -> Result:
    return relay.connect(**options)


@click.command()
@click.argument("event")
@click.option("--tool", default="", help="Whose format to answer in. [default: detected]")
def hook(event: str, tool: str) -> None:
    """For coding tools: answer one of their hooks. Always exits 0.

    EVENT is start, prompt, compact, stop, failure, edit, shell or tool.

    Example: relay hook start --tool claude
    """
    from relay.hooks import run_hook

    run_hook([event, "--tool", tool])


@click.command()
@click.option("--all", "everything", is_flag=True, help="The core files and archives too.")
@engine_command
def eject(**options: Any) -> Result:
    """Remove relay's hooks, settings and generated text. Commits nothing.

    Example: relay eject
    """
    return relay.eject(**options)
