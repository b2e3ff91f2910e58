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
    denied = [*map(_matching, needs.forbidden), _reaching_the_checkout(needs)]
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


def _reaching_the_checkout(needs: Needs) -> dict[str, object]:
    """Return the rule for a tool that is given the user's checkout, or a folder that holds it.

    Gemini takes hooks only from settings files, so the ways to spell such a path must do.
    """
    *folders, _ = (_in_a_command(one) for one in (needs.checkout, *needs.checkout.parents))
    # Within JSON, a double quote has a backslash before it.
    start, end = """[ ='"]""", r"""[ '"\\]"""
    spellings = (
        r"\.\./+\.\.",  # A worktree lies two folders below the one that holds the checkout.
        rf"{start}(~|\$HOME|\$\{{HOME)",
        f"{start}{folders[0]}/",
        f"{start}({'|'.join(folders)})/?{end}",
    )
    path = f"({'|'.join(spellings)})"
    # git and relay take free text, and a path in the manifest's own command is the user's wish.
    exempt = {one.split()[0] for one in needs.commands if re.search(path, f"{one} ")}
    programs = sorted({one.split()[0] for one in needs.commands} - {"git", "relay", *exempt})
    program = "|".join(re.escape(one).replace(r"\*", "[^ ]*") for one in programs) or "$^"
    return {**_SHELL, "commandRegex": rf'({program})([^"\\]|\\.)*\\?{path}'}


def _in_a_command(path: Path) -> str:
    """Return the pattern of a path, whose spaces the shell may have had escaped."""
    return r"\\* ".join(map(re.escape, path.as_posix().split(" ")))


TOOL = HeadlessTool(
    launch=_launch,
    program="gemini",
    how_to_install="npm install -g @google/gemini-cli",
    tokens="at the end",
    cost="never",
    billing_keys=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    how_to_trust='Start `gemini` once in {folder}, and choose "Trust folder".',
)
