"""Start Gemini CLI. It takes MCP servers only from settings files, so it hands over by shell."""

import os
import re
from pathlib import Path

from relay.agents.launch.base import HeadlessTool, Launch, Needs, toml_pairs

_MODE_FLAGS = ("--approval-mode", "--yolo", "-y")
_SHELL: dict[str, object] = {"toolName": "run_shell_command"}


def _launch(needs: Needs) -> Launch:
    policy = needs.folder / "gemini-policy.toml"
    command = ["gemini", "-o", "stream-json", "--policy", str(policy)]
    # Given any --policy, it no longer reads the user's own, and so would lose what they forbid.
    own_policies = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini", "policies")
    if own_policies.is_dir():
        command += ["--policy", str(own_policies)]
    if not needs.user_gave(*_MODE_FLAGS):
        command += ["--approval-mode", "auto_edit"]
    return Launch([*command, *needs.arguments], files={policy: _policy(needs)})


def _policy(needs: Needs) -> str:
    patterns = [command for command in needs.commands if "*" in command]
    allowed: list[dict[str, object]] = [
        {**_SHELL, "commandPrefix": [one for one in needs.commands if one not in patterns]},
        *map(_matching, patterns),
        # A project has the server once `relay connect` has been run.
        {"mcpName": "relay", "toolName": needs.mcp_tools},
    ]
    denied = list(map(_matching, needs.forbidden))
    if not needs.user_gave(*_MODE_FLAGS):
        # The mode that allows edits allows these too.
        denied.append({"toolName": ["web_fetch", "google_web_search"]})
    # Even the lowest priorities outrank the built-in rules, and they yield to the user's own.
    lines = []
    for rule in allowed:
        lines += ["[[rule]]", *toml_pairs(rule | {"decision": "allow", "priority": 0}), ""]
    for rule in denied:
        lines += ["[[rule]]", *toml_pairs(rule | {"decision": "deny", "priority": 1}), ""]
    return "\n".join(lines)


def _matching(pattern: str) -> dict[str, object]:
    """Return the rule for a command with a `*`. It is matched within JSON, so a quote ends it."""
    return {**_SHELL, "commandRegex": '[^"]*'.join(map(re.escape, pattern.split("*"))) + '[ "]'}


TOOL = HeadlessTool(
    launch=_launch,
    program="gemini",
    how_to_install="npm install -g @google/gemini-cli",
    tokens="at the end",
    cost="never",
    billing_keys=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    how_to_trust='Start `gemini` once in {folder}, and choose "Trust folder".',
)
