"""How each coding tool is started without a screen, with the least permission that will do."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

# What an agent needs of relay. Claiming and landing are for `relay run` to do.
_RELAY_COMMANDS = ("session", "note", "task", "decide", "recall", "rescue", "verify", "status")
_MCP_TOOLS = (
    "relay_session_start",
    "relay_session_end",
    "relay_note",
    "relay_task",
    "relay_recall",
    "relay_verify",
)
_MCP_TIMEOUT_SECONDS = 900


@dataclass(frozen=True, kw_only=True)
class Needs:
    """What one attempt needs from whichever tool makes it."""

    # The path of the `relay` program.
    relay: str
    # The shell commands that the agent may run beside relay's, each with any further arguments.
    commands: tuple[str, ...]
    # The user's own arguments for this tool.
    arguments: tuple[str, ...]
    # The names of the variables that relay's server, and so the project's tests, must be given.
    server_variables: tuple[str, ...]
    # A folder outside the worktree, for files that the tool is to read.
    folder: Path
    most_dollars: float | None = None

    @property
    def allowed_commands(self) -> list[str]:
        return [*self.commands, *(f"relay {name}" for name in _RELAY_COMMANDS)]

    @property
    def server_arguments(self) -> list[str]:
        return ["mcp", "--tools", ",".join(_MCP_TOOLS)]


@dataclass(frozen=True)
class Launch:
    """A command that reads its prompt from stdin, and the files to write before it starts."""

    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    files: dict[Path, str] = field(default_factory=dict)


def _claude(needs: Needs) -> Launch:
    server = {
        "command": needs.relay,
        "args": needs.server_arguments,
        "timeout": _MCP_TIMEOUT_SECONDS * 1000,
        "alwaysLoad": True,
    }
    allowed = ["mcp__relay", *(f"Bash({command} *)" for command in needs.allowed_commands)]
    command = ["claude", "-p", "--output-format", "stream-json", "--verbose"]
    command += ["--permission-mode", "acceptEdits", "--permission-prompts", "none"]
    command += ["--mcp-config", json.dumps({"mcpServers": {"relay": server}})]
    command += ["--allowedTools", *allowed]
    if needs.most_dollars is not None:
        command += ["--max-budget-usd", f"{needs.most_dollars:.4f}"]
    # Without the wait, the model's first request lacks relay's tools.
    return Launch([*command, *needs.arguments], {"CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "30000"})


def _codex(needs: Needs) -> Launch:
    server = {
        "command": needs.relay,
        "args": needs.server_arguments,
        "required": True,
        "default_tools_approval_mode": "approve",
        "env_vars": needs.server_variables,
        "tool_timeout_sec": _MCP_TIMEOUT_SECONDS,
    }
    table = ",".join(f"{key}={json.dumps(value)}" for key, value in server.items())
    command = ["codex", "exec", "--json", "--sandbox", "workspace-write"]
    # A login shell would reset PATH, and so lose the project's tools.
    command += ["-c", "approval_policy=never", "-c", "allow_login_shell=false"]
    command += ["-c", f"mcp_servers.relay={{{table}}}"]
    return Launch([*command, *needs.arguments, "-"])


def _gemini(needs: Needs) -> Launch:
    policy = needs.folder / "gemini-policy.toml"
    rules = (
        '[[rule]]\ntoolName = "run_shell_command"\n'
        f"commandPrefix = {json.dumps(needs.allowed_commands)}\n"
        'decision = "allow"\npriority = 100\n'
    )
    command = ["gemini", "-o", "stream-json", "--approval-mode", "auto_edit"]
    command += ["--policy", str(policy)]
    return Launch([*command, *needs.arguments], files={policy: rules})


def _opencode(needs: Needs) -> Launch:
    # A permission that is left to be asked for ends the run, so each is allowed or denied.
    shell = {"*": "deny", **{f"{command} *": "allow" for command in needs.allowed_commands}}
    permission = {"edit": "allow", "bash": shell, "webfetch": "deny", "external_directory": "deny"}
    server = {"type": "local", "command": [needs.relay, *needs.server_arguments]}
    environment = {
        "OPENCODE_PERMISSION": json.dumps(permission),
        "OPENCODE_CONFIG_CONTENT": json.dumps({"mcp": {"relay": server}}),
    }
    return Launch(["opencode", "run", "--format", "json", *needs.arguments], environment)


@dataclass(frozen=True)
class HeadlessTool:
    """A tool that `relay run` can start. Its program has the tool's name."""

    launch: Callable[[Needs], Launch]
    # The npm package that has the program.
    package: str
    # When it reports what it has used: "live", "at the end" of a session, or "never".
    tokens: str
    cost: str
    # What a user must do if it refuses to work in a folder that they have not trusted.
    how_to_trust: str = ""


HEADLESS_TOOLS = {
    # It enforces a cap on cost itself.
    "claude": HeadlessTool(_claude, "@anthropic-ai/claude-code", tokens="live", cost="live"),
    "codex": HeadlessTool(_codex, "@openai/codex", tokens="at the end", cost="never"),
    "gemini": HeadlessTool(
        _gemini,
        "@google/gemini-cli",
        tokens="at the end",
        cost="never",
        how_to_trust="Start Gemini CLI once in the folder above the worktrees, and trust it.",
    ),
    "opencode": HeadlessTool(_opencode, "opencode-ai", tokens="live", cost="live"),
}
