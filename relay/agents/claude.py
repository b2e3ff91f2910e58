"""Claude Code."""

from relay.agents.base import CodingTool
from relay.agents.settings import SHARED_MCP_SERVER, HooksFile

_HOOKS = HooksFile(".claude/settings.json", tool="claude")


class ClaudeCode(CodingTool):
    """Anthropic's command-line agent."""

    environment_markers = ("CLAUDECODE",)
    environment_rank = 60
    session_variable = "CLAUDE_CODE_SESSION_ID"
    has_one_conversation_at_a_time = True
    project_variables = ("CLAUDE_PROJECT_DIR",)
    other_variables = (
        "AI_AGENT",
        "CLAUDE_CODE_CHILD_SESSION",
        "CLAUDE_CODE_ENTRYPOINT",
        "CLAUDE_CODE_EXECPATH",
        "CLAUDE_CODE_SSE_PORT",
        "CLAUDE_ENV_FILE",
        "CLAUDE_PID",
    )

    how_to_add_folder = "`/add-dir {folder}`"

    signs = (".claude", ".mcp.json", "CLAUDE.local.md")
    settings = (
        SHARED_MCP_SERVER,
        _HOOKS.nested("SessionStart", "start"),
        _HOOKS.nested("PreCompact", "compact"),
        _HOOKS.nested("Stop", "stop"),
        # It fires in place of Stop when an API error, such as a usage limit, ends the turn.
        _HOOKS.nested("StopFailure", "failure"),
        _HOOKS.nested("PreToolUse", "edit", matcher="Edit|Write|MultiEdit|NotebookEdit"),
        _HOOKS.nested(
            "PreToolUse", "shell", matcher="Bash|Monitor|PowerShell", outdated_matchers=("Bash",)
        ),
    )
    # After that it moves the call to the background, and the model goes on without the answer.
    longest_mcp_call = 120
    trust = (
        "Start Claude Code here, trust the folder, and approve the relay server. "
        "`claude -p` runs the hooks and the server without asking."
    )


TOOL = ClaudeCode("claude")
