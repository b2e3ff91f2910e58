"""What a coding tool's module must say about it, and the defaults that most tools share."""

from collections.abc import Mapping

from relay.agents.settings import Setting, TomlServer

HookReply = dict[str, object]


class CodingTool:
    """A program in which an agent works. Each subclass overrides what is particular to its tool.

    The default hook replies are in Claude Code's format, which other tools have adopted.
    """

    # Variables that the tool sets for the commands that it runs.
    environment_markers: tuple[str, ...] = ()
    # A tool started by another inherits its markers too. Where the processes do not show which
    # is the inner one, the lowest rank wins, so the tools that most often start others rank high.
    environment_rank = 0
    # The variable that holds the tool's own id for the conversation.
    session_variable = ""
    # The key of an MCP call's `_meta` that holds the same id.
    session_meta_key = ""
    # If so, a new conversation in the same process takes the place of the last, with its claims.
    has_one_conversation_at_a_time = False
    # Variables in which the tool tells an MCP server the project's folder.
    project_variables: tuple[str, ...] = ()
    # Whatever else the tool tells its children about itself. No credentials or user settings.
    other_variables: tuple[str, ...] = ()
    # Keys that only this tool puts in a hook's payload.
    payload_keys: tuple[str, ...] = ()

    # Whether its hook before compaction also fires when it only considers compacting.
    announces_compaction_always = False
    # What to do instead, if its sandbox keeps shell commands from writing to `.git`.
    sandbox_advice = ""
    # How a person lets it write in a `{folder}` outside the one in which it was started.
    how_to_add_folder = ""

    # Paths that show that a project uses the tool.
    signs: tuple[str, ...] = ()
    # What `relay connect` writes.
    settings: tuple[Setting, ...] = ()
    toml_server: TomlServer | None = None
    # The seconds for which it waits for an MCP call at most, whatever timeout those give it.
    longest_mcp_call = float("inf")
    # What a person must still do before the tool honours those settings.
    trust = ""

    def __init__(self, name: str) -> None:
        self.name = name

    def is_mcp_client(self, client_name: str) -> bool:
        return self.name in client_name.lower()

    def marks(self, environment: Mapping[str, str]) -> list[str | None]:
        """What an environment holds of the variables by which the tool is known."""
        names = (*self.environment_markers, self.session_variable)
        return [environment.get(name) for name in names]

    def add_context(self, text: str) -> HookReply:
        """The reply that puts text before the model as a session starts."""
        return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}}

    def add_to_prompt(self, text: str) -> HookReply:
        """The reply that puts text after the user's prompt."""
        output = {"hookEventName": "UserPromptSubmit", "additionalContext": text}
        return {"hookSpecificOutput": output}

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
