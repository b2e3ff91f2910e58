"""Start an agent that speaks the Agent Client Protocol. `engines/run/acp` then talks to it."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace

from relay.agents.launch import opencode
from relay.agents.launch.base import HeadlessTool, Launch, Needs


def any_agent(command_with: Callable[[Sequence[str]], list[str]]) -> HeadlessTool:
    """Return the tool that a command starts. `command_with` adds the user's arguments to it."""

    def launch(needs: Needs) -> Launch:
        # Unlike other agents, opencode runs any command without asking, unless it is told to ask.
        asking = opencode.variables(needs, {"*": "ask"}, elsewhere="ask")
        return Launch(command_with(needs.arguments), asking)

    return HeadlessTool(
        launch=launch,
        tokens="perhaps",
        cost="perhaps",
        billing_keys=opencode.TOOL.billing_keys,  # It too may use any vendor's model.
        speaks_acp=True,
    )


def _launch_copilot(needs: Needs) -> Launch:
    """Copilot turns down a local server that it is given through the protocol."""
    server = {
        "type": "local",
        "command": needs.relay,
        "args": needs.server_arguments,
        "env": {name: f"${{{name}}}" for name in needs.server_variables} | needs.patient_server,
        "tools": ["*"],
        "timeout": needs.call_seconds * 1000,
    }
    servers = json.dumps({"mcpServers": {"relay": server}})
    return Launch(["copilot", "--acp", "--additional-mcp-config", servers, *needs.arguments])


CURSOR = replace(
    any_agent(lambda arguments: ["cursor-agent", *arguments, "acp"]),
    program="cursor-agent",
    how_to_install="curl https://cursor.com/install -fsS | bash",
    billing_keys=(),
)
COPILOT = HeadlessTool(
    launch=_launch_copilot,
    program="copilot",
    how_to_install="npm install -g @github/copilot",
    tokens="at the end",
    cost="never",
    billing_keys=("COPILOT_PROVIDER_API_KEY",),
    speaks_acp=True,
)
