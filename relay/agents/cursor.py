"""Cursor."""

from relay.agents.base import CodingTool, HookReply
from relay.agents.settings import SERVER, HooksFile, Setting

_HOOKS = HooksFile(".cursor/hooks.json", tool="cursor")


class Cursor(CodingTool):
    """The Cursor editor's agent."""

    environment_markers = ("CURSOR_AGENT",)
    environment_rank = 40
    project_variables = ("CURSOR_PROJECT_DIR", "WORKSPACE_FOLDER_PATHS")
    other_variables = ("CURSOR_CONVERSATION_ID", "CURSOR_TRANSCRIPT_PATH", "CURSOR_VERSION")
    payload_keys = ("conversation_id", "cursor_version")

    signs = (".cursor", ".cursorrules")
    settings = (
        Setting(".cursor/mcp.json", ("mcpServers", "relay"), SERVER),
        _HOOKS.version(1),
        _HOOKS.flat("sessionStart", "start"),
        _HOOKS.flat("preCompact", "compact"),
        _HOOKS.flat("stop", "stop"),
        _HOOKS.flat("preToolUse", "edit"),
        _HOOKS.flat("beforeShellExecution", "shell"),
    )
    trust = "Trust the workspace, and enable the relay server in Cursor's MCP settings."

    def add_context(self, text: str) -> HookReply:
        return {"additional_context": text}

    def keep_working(self, reason: str) -> HookReply:
        return {"followup_message": reason}

    def deny(self, reason: str) -> HookReply:
        return {"permission": "deny", "user_message": reason, "agent_message": reason}


TOOL = Cursor("cursor")
