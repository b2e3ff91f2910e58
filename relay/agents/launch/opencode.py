"""Start opencode."""

import json

from relay.agents.launch.base import HeadlessTool, Launch, Needs

# Edits are allowed by default. To name only exceptions keeps the user's own exceptions.
_OWN_SETTINGS = {"opencode.json": "deny", "opencode.jsonc": "deny", ".opencode/*": "deny"}
# It puts each shell command before relay's guard, whose command and folder are in GUARD.
_PLUGIN = """\
import { spawnSync } from "node:child_process";
import { resolve } from "node:path";

export const RelayGuard = async ({ directory }) => ({
  "tool.execute.before": async ({ tool }, { args }) => {
    if (tool !== "bash") return;
    const [[program, ...words], cwd] = GUARD;
    const input = JSON.stringify({ cwd: resolve(directory, args.workdir ?? ""), tool_input: args });
    const { status, stderr } = spawnSync(program, words, { cwd, input, encoding: "utf8" });
    if (status === 2) throw new Error(stderr);
  },
});
"""


def _launch(needs: Needs) -> Launch:
    server = {
        "type": "local",
        "command": [needs.relay, *needs.server_arguments],
        "environment": needs.patient_server,
        "enabled": True,
        "timeout": needs.call_seconds * 1000,
    }
    # Or the first question, which nobody is there to answer, would end the session.
    experimental = {"continue_loop_on_deny": True}
    plugin = needs.folder / "opencode-guard.mjs"
    settings = {"mcp": {"relay": server}, "experimental": experimental, "plugin": [plugin.as_uri()]}
    guard = json.dumps([needs.guard.command, str(needs.guard.cwd)])
    files = {**needs.guard.files, plugin: _PLUGIN.replace("GUARD", guard)}
    shell = {"*": "deny"} | {f"{command} *": "allow" for command in needs.commands}
    # opencode does not check where a redirection writes. The last rule that matches decides.
    shell["*>*"] = "deny"
    shell |= {f"{command} *": "deny" for command in needs.forbidden}
    environment = variables(needs, shell, elsewhere="deny")
    environment["OPENCODE_CONFIG_CONTENT"] = json.dumps(settings)
    command = ["opencode", "run", "--format", "json"]
    if not needs.user_gave("--print-logs", "--log-level"):
        # At a usage limit it waits, and says why only in its log. This sends that to stderr.
        command += ["--print-logs", "--log-level", "ERROR"]
    return Launch([*command, *needs.arguments], environment, files)


def variables(needs: Needs, shell: dict[str, str], *, elsewhere: str) -> dict[str, str]:
    """Return the variables that set its permissions, which it merges into the user's own.

    `shell` has the rules for commands, and `elsewhere` is the one for other folders.
    """
    permissions = {
        "edit": _OWN_SETTINGS,
        # Under "bash", a pattern that the user has too would keep its place, before the "*".
        "bash*": shell,
        "external_directory": elsewhere,
        "webfetch": "deny",
        "websearch": "deny",
    }
    return {
        "OPENCODE_PERMISSION": json.dumps(permissions),
        "OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS": str(needs.shell_seconds * 1000),
    }


TOOL = HeadlessTool(
    launch=_launch,
    program="opencode",
    how_to_install="npm install -g opencode-ai",
    tokens="live",
    cost="live",
    billing_keys=("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY", "GEMINI_API_KEY"),
    other_commands="Other commands are refused, and so is any with a `>` in it, as in `2>&1`.",
)
