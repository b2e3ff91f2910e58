"""Gemini CLI."""

from relay.agents.base import CodingTool, HookReply
from relay.agents.settings import SERVER_WITH_TIMEOUT, HooksFile, Setting

_FILE = ".gemini/settings.json"
_HOOKS = HooksFile(_FILE, tool="gemini")


class Gemini(CodingTool):
    """Google's command-line agent."""

    environment_markers = ("GEMINI_CLI", "GEMINI_SESSION_ID")
    environment_rank = 20
    has_one_conversation_at_a_time = True
    other_variables = ("GEMINI_CWD", "GEMINI_PLANS_DIR", "GEMINI_PROJECT_DIR")

    announces_compaction_always = True
    how_to_add_folder = "`/directory add {folder}`"

    signs = (".gemini",)
    settings = (
        Setting(_FILE, ("mcpServers", "relay"), SERVER_WITH_TIMEOUT),
        # Gemini joins SessionStart's text to the front of the first prompt, and on resuming drops
        # every message that begins with a hook's text. BeforeAgent's goes after the prompt.
        _HOOKS.nested("BeforeAgent", "prompt"),
        _HOOKS.nested("PreCompress", "compact"),
        _HOOKS.nested("AfterAgent", "stop"),
        _HOOKS.nested("BeforeTool", "edit", matcher="write_file|replace"),
        _HOOKS.nested("BeforeTool", "shell", matcher="run_shell_command"),
    )
    trust = "Start Gemini CLI in this very folder, and trust the folder and its hooks."

    def add_to_prompt(self, text: str) -> HookReply:
        return {"hookSpecificOutput": {"hookEventName": "BeforeAgent", "additionalContext": text}}

    def deny(self, reason: str) -> HookReply:
        return {"decision": "block", "reason": reason}


TOOL = Gemini("gemini")
