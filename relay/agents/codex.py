"""Codex."""

from relay.agents.base import CodingTool
from relay.agents.settings import SERVER, HooksFile, TomlServer

_HOOKS = HooksFile(".codex/hooks.json", tool="codex")


class Codex(CodingTool):
    """OpenAI's command-line agent. It rejects a hook reply with any key that it does not know."""

    environment_markers = ("CODEX_THREAD_ID",)
    environment_rank = 10
    session_variable = "CODEX_THREAD_ID"
    session_meta_key = "threadId"
    other_variables = (
        "CODEX_CI",
        "CODEX_SANDBOX",
        "CODEX_SANDBOX_NETWORK_DISABLED",
        "CODEX_SESSION_ID",
    )

    sandbox_advice = (
        "Codex's sandbox keeps shell commands from writing to .git and outside the workspace, so "
        "use relay's MCP tools, such as relay_claim, relay_note and relay_session_end."
    )
    how_to_add_folder = "Codex's option `--add-dir {folder}`"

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
        timeout_key="tool_timeout_sec",
        values={
            **SERVER,
            "tool_timeout_sec": 900,
            # Otherwise the first turn begins before the server is up, and lacks its tools.
            "required": True,
            # `codex exec` cannot ask, and so would refuse every tool that writes.
            "default_tools_approval_mode": "approve",
            # Codex gives a server next to none of its own environment.
            "env_vars": ["RELAY_SESSION", "RELAY_MODEL", "RELAY_TASK"],
        },
    )
    trust = "Mark this project as trusted when Codex asks, then trust each hook in /hooks."


TOOL = Codex("codex")
