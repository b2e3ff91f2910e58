"""How long the server may take over a call before it must answer that the work goes on."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from relay import agents
from relay.engines.setup import tool_settings
from relay.errors import RelayError
from relay.state.project import open_project

# When a client that was told nothing else cuts a call.
_USUAL_TIMEOUT = 60
# What is left to the client for its own delays. It is less where the timeout is short.
_MARGIN_SECONDS = 17
_LEAST_SHARE = 0.7


@cache
def answer_seconds(client_name: str) -> float:
    """Return the seconds within which to answer the MCP client of this name."""
    if chosen := os.environ.get("RELAY_MCP_SECONDS"):
        return float(chosen)
    timeout = _timeout_of(client_name) or _USUAL_TIMEOUT
    return max(timeout - _MARGIN_SECONDS, timeout * _LEAST_SHARE)


def _timeout_of(client_name: str) -> float | None:
    """Return how long the project's settings have this client wait for a call, if they say."""
    tool = next((one for one in agents.all_tools() if one.is_mcp_client(client_name)), None)
    if tool is None:
        return None
    with suppress(RelayError, OSError):
        # Not the project of a call: a client starts the server where it found its settings.
        if timeout := tool_settings.call_timeout(open_project(Path.cwd()), tool):
            return min(timeout, tool.longest_mcp_call)
    return None
