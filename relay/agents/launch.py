"""How each coding tool is started without a screen, with the least permission that will do."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

# What an agent needs of relay in each role. Claiming and landing are for `relay run` to do.
_RELAY_COMMANDS = {
    "author": ("session", "note", "task", "decide", "recall", "rescue", "verify", "status"),
    "review": ("recall",),
    "plan": ("task", "recall", "status"),
}
# For tools whose own file tools can neither show what has changed, nor delete or rename a file.
_GIT_COMMANDS = ("git status", "git diff", "git log", "git show", "git rm", "git mv")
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
_MCP_TIMEOUT_SECONDS = 900
_GEMINI_MODE_FLAGS = ("--approval-mode", "--yolo", "-y")


@dataclass(frozen=True, kw_only=True)
class Needs:
    """What one attempt needs from whichever tool makes it."""

    # The path of the `relay` program.
    relay: str
    # The shell commands that the agent may run beside relay's, each with any further arguments.
    commands: tuple[str, ...]
    # The user's own arguments for this tool.
    arguments: tuple[str, ...]
    # The names of the variables that relay's server must be given.
    server_variables: tuple[str, ...]
    # A folder outside the worktree, for files that the tool is to read.
    folder: Path
    role: str = "author"
    most_dollars: float | None = None

    @property
    def allowed_commands(self) -> list[str]:
        return [*self.commands, *(f"relay {name}" for name in _RELAY_COMMANDS[self.role])]

    @property
    def mcp_tools(self) -> tuple[str, ...]:
        return _MCP_TOOLS[self.role]

    @property
    def server_arguments(self) -> list[str]:
        return ["mcp", "--tools", ",".join(self.mcp_tools)]

    def user_gave(self, *flags: str) -> bool:
        """Tools refuse a flag that is given twice, so relay's gives way to the user's."""
        return any(argument.partition("=")[0] in flags for argument in self.arguments)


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
        # Or the model would have to search for relay's tools before it could call them.
        "alwaysLoad": True,
    }
    allowed = [f"mcp__relay__{tool}" for tool in needs.mcp_tools]
    allowed += [f"Bash({command} *)" for command in needs.allowed_commands]
    command = ["claude", "-p", "--output-format", "stream-json", "--verbose"]
    # Only these events count an answer's output tokens, and show life during a long answer.
    command += ["--include-partial-messages"]
    command += ["--mcp-config", json.dumps({"mcpServers": {"relay": server}})]
    command += ["--allowedTools", *allowed]
    command += ["--permission-mode", "acceptEdits", "--permission-prompts", "none"]
    if needs.most_dollars is not None:
        # It rejects a budget of zero, which a small remainder would round to.
        command += ["--max-budget-usd", f"{max(needs.most_dollars, 0.0001):.4f}"]
    # Without the wait, the model's first request lacks relay's tools.
    return Launch([*command, *needs.arguments], {"CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "30000"})


def _codex(needs: Needs) -> Launch:
    """Codex has no list of commands: any may run, in a sandbox.

    The sandbox keeps git's files read-only, so the handoff goes through the server, outside it.
    """
    server = {
        "command": needs.relay,
        "args": needs.server_arguments,
        # Or Codex may begin before the server is up.
        "required": True,
        "default_tools_approval_mode": "approve",
        "env_vars": needs.server_variables,
        "tool_timeout_sec": _MCP_TIMEOUT_SECONDS,
    }
    command = ["codex", "exec", "--json"]
    if not needs.user_gave("--sandbox", "-s", "--approve-for-me"):
        command += ["--sandbox", "workspace-write"]
    command += ["-c", "approval_policy=never", "-c", "web_search=disabled"]
    # A login shell would reset PATH, and so lose the project's tools.
    command += ["-c", "allow_login_shell=false"]
    command += ["-c", "mcp_servers.relay={" + ",".join(_toml_pairs(server)) + "}"]
    return Launch([*command, *needs.arguments, "-"])


def _gemini(needs: Needs) -> Launch:
    """Gemini CLI takes MCP servers only from settings files, so its agent hands over by shell."""
    policy = needs.folder / "gemini-policy.toml"
    command = ["gemini", "-o", "stream-json", "--policy", str(policy)]
    # Given any --policy, it no longer reads the user's own, and so would lose what they forbid.
    own_policies = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini", "policies")
    if own_policies.is_dir():
        command += ["--policy", str(own_policies)]
    if not needs.user_gave(*_GEMINI_MODE_FLAGS):
        command += ["--approval-mode", "auto_edit"]
    return Launch([*command, *needs.arguments], files={policy: _gemini_policy(needs)})


def _gemini_policy(needs: Needs) -> str:
    shell = "run_shell_command"
    commands = [*needs.allowed_commands, *_GIT_COMMANDS]
    allowed: list[dict[str, object]] = [
        {"toolName": shell, "commandPrefix": commands},
        # A project has the server once `relay connect` has been run.
        {"mcpName": "relay", "toolName": needs.mcp_tools},
    ]
    # With --output, git writes wherever it is told to.
    denied: list[dict[str, object]] = [{"toolName": shell, "commandRegex": "git .*--output"}]
    if not needs.user_gave(*_GEMINI_MODE_FLAGS):
        # The mode that allows edits allows these too.
        denied.append({"toolName": ["web_fetch", "google_web_search"]})
    # Even the lowest priorities outrank the built-in rules, and they yield to the user's own.
    lines = []
    for rule in allowed:
        lines += ["[[rule]]", *_toml_pairs(rule | {"decision": "allow", "priority": 0}), ""]
    for rule in denied:
        lines += ["[[rule]]", *_toml_pairs(rule | {"decision": "deny", "priority": 1}), ""]
    return "\n".join(lines)


def _opencode(needs: Needs) -> Launch:
    server = {
        "type": "local",
        "command": [needs.relay, *needs.server_arguments],
        "enabled": True,
        "timeout": _MCP_TIMEOUT_SECONDS * 1000,
    }
    # Or the first question, which nobody is there to answer, would end the session.
    settings = {"mcp": {"relay": server}, "experimental": {"continue_loop_on_deny": True}}
    environment = {
        "OPENCODE_PERMISSION": json.dumps(_opencode_permissions(needs)),
        "OPENCODE_CONFIG_CONTENT": json.dumps(settings),
    }
    command = ["opencode", "run", "--format", "json"]
    if not needs.user_gave("--print-logs", "--log-level"):
        # At a usage limit it waits, and says why only in its log. This sends that to stderr.
        command += ["--print-logs", "--log-level", "ERROR"]
    return Launch([*command, *needs.arguments], environment)


def _opencode_permissions(needs: Needs) -> dict[str, object]:
    """These are merged into the user's own, key by key. The last rule that matches decides."""
    shell = {"*": "deny"}
    for command in [*needs.allowed_commands, *_GIT_COMMANDS]:
        shell[f"{command} *"] = "allow"
    # opencode does not check where a redirection writes.
    shell["*>*"] = "deny"
    shell["git *--output*"] = "deny"
    return {
        # Edits are allowed by default. To name only exceptions keeps the user's own exceptions.
        "edit": {"opencode.json": "deny", "opencode.jsonc": "deny", ".opencode/*": "deny"},
        # Under "bash", a pattern that the user has too would keep its place, before the "*".
        "bash*": shell,
        "external_directory": "deny",
        "webfetch": "deny",
        "websearch": "deny",
    }


def _toml_pairs(table: Mapping[str, object]) -> list[str]:
    """JSON's strings, numbers and lists are TOML too, unless it escapes emoji and the like."""
    return [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in table.items()]


@dataclass(frozen=True)
class HeadlessTool:
    """A tool that `relay run` can start. Its program has the tool's name."""

    launch: Callable[[Needs], Launch]
    # The npm package that has the program.
    package: str
    # When it reports what it has used: "live", "at the end" of a session, or "never".
    tokens: str
    cost: str
    # The variables with an API key that it uses, and is then billed by, if they are set.
    billing_keys: tuple[str, ...]
    # What a user must do if it refuses to work in a folder that they have not trusted.
    # `{folder}` stands for the one that holds the worktrees.
    how_to_trust: str = ""


HEADLESS_TOOLS = {
    # It enforces a cap on cost itself.
    "claude": HeadlessTool(
        _claude,
        "@anthropic-ai/claude-code",
        tokens="live",
        cost="live",
        billing_keys=("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    ),
    "codex": HeadlessTool(
        _codex, "@openai/codex", tokens="at the end", cost="never", billing_keys=("CODEX_API_KEY",)
    ),
    "gemini": HeadlessTool(
        _gemini,
        "@google/gemini-cli",
        tokens="at the end",
        cost="never",
        billing_keys=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        how_to_trust='Start `gemini` once in {folder}, and choose "Trust folder".',
    ),
    "opencode": HeadlessTool(
        _opencode,
        "opencode-ai",
        tokens="live",
        cost="live",
        billing_keys=(
            "ANTHROPIC_API_KEY",
            "OPENAI_API_KEY",
            "OPENROUTER_API_KEY",
            "GEMINI_API_KEY",
        ),
    ),
}
