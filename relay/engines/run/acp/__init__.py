"""relay as a client of the Agent Client Protocol.

The client is a process of its own, which a run starts like any other agent: it reads the prompt on
stdin, and prints what the agent sends, which `agents/readers/acp.py` reads.
"""

import json
from dataclasses import dataclass
from pathlib import Path

from relay.agents.launch import Launch, Needs
from relay.engines.run.permissions import Permissions
from relay.state import typed_json
from relay.workspace import process


@dataclass(frozen=True)
class ClientSettings:
    """What the client is to start, and what it allows."""

    command: tuple[str, ...]
    # The command of relay's MCP server, and the names of the variables that it needs.
    server: tuple[str, ...]
    server_variables: tuple[str, ...]
    permissions: Permissions


def through_the_client(agent: Launch, needs: Needs, folder: Path) -> Launch:
    """Return the launch of a client that starts the agent in a folder."""
    settings = ClientSettings(
        command=tuple(agent.command),
        server=(needs.relay, *needs.server_arguments),
        server_variables=(*needs.server_variables, "PATH"),
        permissions=Permissions(
            folder=str(folder),
            readable=tuple(map(str, needs.readable)),
            commands=needs.commands,
            forbidden=needs.forbidden,
            mcp_tools=needs.mcp_tools,
        ),
    )
    file = needs.folder / "acp-client.json"
    command, cwd = process.own_module(f"{__name__}.client")
    text = json.dumps(typed_json.to_json(settings), ensure_ascii=False)
    return Launch([*command, str(file)], agent.environment, {file: text}, cwd)
