"""Codex."""

from relay.agents.base import CodingTool
from relay.agents.settings import HooksFile, TomlServer

_HOOKS = HooksFile(".codex/hooks.json", tool="codex")


class Codex(CodingTool):
    """OpenAI's command-line agent. It rejects a hook reply with any key that it does not know."""

    environment_markers = ("CODEX_THREAD_ID",)
    environment_rank = 10
    session_variable = "CODEX_THREAD_ID"
    other_variables = (
        "CODEX_CI",
        "CODEX_SANDBOX",
        "CODEX_SANDBOX_NETWORK_DISABLED",
        "CODEX_SESSION_ID",
    )

    signs = (".codex",)
    settings = (
        _HOOKS.nested("SessionStart", "start"),
        _HOOKS.nested("PreCompact", "compact"),
        _HOOKS.nested("Stop", "stop"),
        _HOOKS.nested("PreToolUse", "edit", matcher="apply_patch|Edit|Write"),
        _HOOKS.nested("PreToolUse", "shell", matcher="Bash"),
    )
    toml_server = TomlServer(
        file=".codex/config.toml",
        table="mcp_servers",
        block='[mcp_servers.relay]\ncommand = "relay"\nargs = ["mcp"]\ntool_timeout_sec = 900\n',
    )
    trust = "Mark this project as trusted when Codex asks, then trust each hook in /hooks."


TOOL = Codex("codex")
