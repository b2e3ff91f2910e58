"""GitHub Copilot."""

from relay.agents.base import CodingTool, HookReply
from relay.agents.settings import SHARED_MCP_SERVER, HooksFile

_HOOKS = HooksFile(".github/hooks/relay.json", tool="copilot")
_COMMAND_KEYS = ("command", "bash")


class Copilot(CodingTool):
    """Copilot CLI, and Copilot's agent in VS Code."""

    environment_markers = ("COPILOT_CLI",)
    environment_rank = 50
    other_variables = ("COPILOT_AGENT_SESSION_ID",)
    payload_keys = ("sessionId", "toolName")

    signs = (
        ".github/copilot-instructions.md",
        ".github/hooks",
        ".github/mcp.json",
        ".vscode/mcp.json",
    )
    settings = (
        SHARED_MCP_SERVER,
        _HOOKS.version(1),
        _HOOKS.flat("sessionStart", "start", keys=_COMMAND_KEYS),
        _HOOKS.flat("preCompact", "compact", keys=_COMMAND_KEYS),
        _HOOKS.flat("agentStop", "stop", keys=_COMMAND_KEYS),
        _HOOKS.flat("preToolUse", "tool", keys=_COMMAND_KEYS),
    )
    trust = "Trust the folder and the relay server when Copilot CLI or VS Code asks."

    def add_context(self, text: str) -> HookReply:
        return {"additionalContext": text}

    def deny(self, reason: str) -> HookReply:
        return {"permissionDecision": "deny", "permissionDecisionReason": reason}


TOOL = Copilot("copilot")
