"""Gemini CLI."""

from relay.agents.base import CodingTool, HookReply
from relay.agents.settings import SERVER_WITH_TIMEOUT, HooksFile, Setting

_FILE = ".gemini/settings.json"
_HOOKS = HooksFile(_FILE, tool="gemini")


class Gemini(CodingTool):
    """Google's command-line agent."""

    environment_markers = ("GEMINI_CLI", "GEMINI_SESSION_ID")
    environment_rank = 20
    other_variables = ("GEMINI_CWD", "GEMINI_PLANS_DIR", "GEMINI_PROJECT_DIR")

    signs = (".gemini",)
    settings = (
        Setting(_FILE, ("mcpServers", "relay"), SERVER_WITH_TIMEOUT),
        _HOOKS.nested("SessionStart", "start"),
        _HOOKS.nested("PreCompress", "compact"),
        _HOOKS.nested("AfterAgent", "stop"),
        _HOOKS.nested("BeforeTool", "edit", matcher="write_file|replace"),
        _HOOKS.nested("BeforeTool", "shell", matcher="run_shell_command"),
    )
    trust = "Start Gemini CLI in this very folder, and trust the folder and its hooks."

    def deny(self, reason: str) -> HookReply:
        return {"decision": "block", "reason": reason}


TOOL = Gemini("gemini")
