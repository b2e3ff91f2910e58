"""What a coding tool's module must say about it, and the defaults that most tools share."""

from relay.agents.settings import Setting, TomlServer

HookReply = dict[str, object]


class CodingTool:
    """A program in which an agent works. Each subclass overrides what is particular to its tool.

    The default hook replies are in Claude Code's format, which other tools have adopted.
    """

    # Variables that the tool sets for the commands that it runs.
    environment_markers: tuple[str, ...] = ()
    # A tool started by another inherits its markers too. The lowest rank wins, so the tools that
    # most often start others have the highest.
    environment_rank = 0
    # The variable that holds the tool's own id for the conversation.
    session_variable = ""
    # Variables in which the tool tells an MCP server the project's folder.
    project_variables: tuple[str, ...] = ()
    # Whatever else the tool tells its children about itself. No credentials or user settings.
    other_variables: tuple[str, ...] = ()
    # Keys that only this tool puts in a hook's payload.
    payload_keys: tuple[str, ...] = ()

    # Paths that show that a project uses the tool.
    signs: tuple[str, ...] = ()
    # What `relay connect` writes.
    settings: tuple[Setting, ...] = ()
    toml_server: TomlServer | None = None
    # What a person must still do before the tool honours those settings.
    trust = ""

    def __init__(self, name: str) -> None:
        self.name = name

    def is_mcp_client(self, client_name: str) -> bool:
        return self.name in client_name.lower()

    def add_context(self, text: str) -> HookReply:
        """The reply that puts text before the model as a session starts."""
        return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}}

    def keep_working(self, reason: str) -> HookReply:
        """The reply that gives the model another turn when it was about to stop."""
        return {"decision": "block", "reason": reason}

    def deny(self, reason: str) -> HookReply:
        """The reply that refuses an edit or a shell command."""
        return {
            "hookSpecificOutput": {
                "hookEventName": "PreToolUse",
                "permissionDecision": "deny",
                "permissionDecisionReason": reason,
            }
        }
