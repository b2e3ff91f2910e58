"""The commands that coding tools use."""

import click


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

    try:
        server = create_server(root=root, tools=tools.replace(",", " ").split() if tools else None)
    except RelayError as error:
        raise click.UsageError(f"{error.message} {error.fix}") from None
    serve(server)
