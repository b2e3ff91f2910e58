"""opencode."""

from relay.agents.base import CodingTool
from relay.agents.settings import Setting


class Opencode(CodingTool):
    """The open-source terminal agent. It has no command hooks."""

    environment_markers = ("OPENCODE",)
    environment_rank = 30
    other_variables = ("AGENT", "OPENCODE_PID")

    signs = ("opencode.json", "opencode.jsonc", ".opencode")
    settings = (
        # opencode would add this line itself, and so into some task's commit.
        Setting("opencode.json", ("$schema",), "https://opencode.ai/config.json"),
        Setting("opencode.json", ("mcp", "relay"), {"type": "local", "command": ["relay", "mcp"]}),
    )
    trust = "Nothing: opencode starts the server unasked. It has no command hooks."


TOOL = Opencode("opencode")
