"""What an attempt needs from any coding tool, and what a tool's module makes of that."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

# What an agent needs of relay in each role. Claiming and landing are for `relay run` to do.
_MCP_TOOLS = {
    "author": (
        "relay_session_start",
        "relay_session_end",
        "relay_note",
        "relay_task",
        "relay_recall",
        "relay_rescue",
        "relay_verify",
    ),
    "review": ("relay_recall",),
    "plan": ("relay_task", "relay_recall"),
}


@dataclass(frozen=True)
class Launch:
    """A command that reads its prompt from stdin, and the files to write before it starts."""

    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    files: dict[Path, str] = field(default_factory=dict)
    # Where it starts, if not in the agent's folder.
    cwd: Path | None = None


@dataclass(frozen=True, kw_only=True)
class Needs:
    """What one attempt needs from whichever tool makes it."""

    # The path of the `relay` program.
    relay: str
    # The first words of the shell commands that the agent may run, and of those among them that
    # it may not. A `*` stands for any text.
    commands: tuple[str, ...]
    forbidden: tuple[str, ...]
    # The hook that refuses one of those if it names files outside the worktree.
    guard: Launch
    # The top of the user's own checkout, for a tool that can be given no hook.
    checkout: Path
    # The user's own arguments for this tool.
    arguments: tuple[str, ...]
    # The names of the variables that relay's server must be given.
    server_variables: tuple[str, ...]
    # A folder outside the worktree, for files that the tool is to read.
    folder: Path
    # Another, which all attempts share, for the caches of a tool that may not write to HOME.
    caches: Path
    # The files and folders outside the worktree that the agent may read.
    readable: tuple[Path, ...] = ()
    # How long the whole attempt may take, and how long one shell command may.
    seconds: int
    shell_seconds: int
    role: str = "author"
    most_dollars: float | None = None

    @property
    def mcp_tools(self) -> tuple[str, ...]:
        return _MCP_TOOLS[self.role]

    @property
    def server_arguments(self) -> list[str]:
        return ["mcp", "--tools", ",".join(self.mcp_tools)]

    @property
    def patient_server(self) -> dict[str, str]:
        """The variable with which relay's server makes a whole handoff within one call."""
        return {"RELAY_MCP_SECONDS": str(self.seconds)}

    @property
    def call_seconds(self) -> int:
        """How long the tool must wait for such a server's answer."""
        return self.seconds + 60

    def user_gave(self, *flags: str) -> bool:
        """Whether the user's arguments have one of these flags. Tools refuse one given twice."""
        return any(argument.partition("=")[0] in flags for argument in self.arguments)


# When a tool reports what it has used.
Reports = Literal["live", "at the end", "perhaps", "never"]


@dataclass(frozen=True, kw_only=True)
class HeadlessTool:
    """A coding tool that `relay run` starts without a screen."""

    launch: Callable[[Needs], Launch]
    # The program that must be on PATH, and how a user gets it. Empty for a user's own command.
    program: str = ""
    how_to_install: str = ""
    tokens: Reports
    cost: Reports
    # The variables with an API key that it uses, and is then billed by, if they are set.
    billing_keys: tuple[str, ...]
    # What a user must do if it refuses to work in a folder that they have not trusted.
    # `{folder}` stands for the one that holds the worktrees.
    how_to_trust: str = ""
    # What its agent is told about the commands that its prompt does not name.
    other_commands: str = "Other commands are refused, and so is a redirection to a file."
    # If so, its command takes the Agent Client Protocol on stdin, and not a prompt.
    speaks_acp: bool = False


def toml_pairs(table: Mapping[str, object]) -> list[str]:
    """Return `key=value` lines. JSON's values are TOML too, unless it escapes emoji."""
    return [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in table.items()]
