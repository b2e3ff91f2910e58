"""Start Claude Code."""

import json
import shlex
from collections.abc import Sequence

from relay.agents.launch.base import HeadlessTool, Launch, Needs


def _launch(needs: Needs) -> Launch:
    server = {
        "command": needs.relay,
        "args": needs.server_arguments,
        "env": needs.patient_server,
        "timeout": needs.call_seconds * 1000,
        # Or the model would have to search for relay's tools before it could call them.
        "alwaysLoad": True,
    }
    allowed = [f"mcp__relay__{tool}" for tool in needs.mcp_tools]
    allowed += _shell_rules(needs.commands)
    # Two slashes begin an absolute path.
    allowed += [f"Read(/{path.as_posix()}{end})" for path in needs.readable for end in ("", "/**")]
    command = ["claude", "-p", "--output-format", "stream-json", "--verbose"]
    # Only these events count an answer's output tokens, and show life during a long answer.
    command += ["--include-partial-messages"]
    command += ["--mcp-config", json.dumps({"mcpServers": {"relay": server}})]
    command += ["--settings", json.dumps({"hooks": _hooks(needs.guard)})]
    command += ["--allowedTools", *allowed]
    command += ["--disallowedTools", *_shell_rules(needs.forbidden)]
    command += ["--permission-mode", "acceptEdits", "--permission-prompts", "none"]
    if needs.most_dollars is not None:
        # It rejects a budget of zero, which a small remainder would round to.
        command += ["--max-budget-usd", f"{max(needs.most_dollars, 0.0001):.4f}"]
    environment = {
        # Without the wait, the model's first request lacks relay's tools.
        "CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "30000",
        # Or a slow command or call would go to the background, and be ended with the turn.
        "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
        "BASH_DEFAULT_TIMEOUT_MS": str(needs.shell_seconds * 1000),
        "BASH_MAX_TIMEOUT_MS": str(max(needs.seconds, needs.shell_seconds) * 1000),
    }
    return Launch([*command, *needs.arguments], environment, needs.guard.files)


def _hooks(guard: Launch) -> dict[str, object]:
    line = f"cd {shlex.quote(str(guard.cwd))} && {shlex.join(guard.command)}"
    return {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": line}]}]}


def _shell_rules(commands: Sequence[str]) -> list[str]:
    # A last ` *` needs an argument to match, unless it is the rule's only `*`.
    alone = [f"Bash({command})" for command in commands if "*" in command]
    return [*(f"Bash({command} *)" for command in commands), *alone]


TOOL = HeadlessTool(
    launch=_launch,
    program="claude",
    how_to_install="npm install -g @anthropic-ai/claude-code",
    tokens="live",
    cost="live",  # It enforces a cap on cost itself.
    billing_keys=("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
)
