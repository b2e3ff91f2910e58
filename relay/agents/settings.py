"""What each coding tool needs in a project's own settings in order to use relay."""

from dataclasses import dataclass

_CALL_MILLISECONDS = 900_000
_SERVER = {"command": "relay", "args": ["mcp"]}
_PATIENT_SERVER = {**_SERVER, "timeout": _CALL_MILLISECONDS}
CODEX_SERVER = '[mcp_servers.relay]\ncommand = "relay"\nargs = ["mcp"]\ntool_timeout_sec = 900\n'


@dataclass(frozen=True)
class Setting:
    """A value at a path in a JSON file; with `listed`, one item of the array there."""

    file: str
    path: tuple[str, ...]
    value: object
    listed: bool = False


@dataclass(frozen=True)
class CodingTool:
    """`signs` are paths that show the tool is in use; `trust` is what a person must still do."""

    signs: tuple[str, ...]
    settings: tuple[Setting, ...]
    trust: str
    toml: str = ""


def _command(tool: str, event: str) -> str:
    # Several tools take any failure for a refusal, "command not found" included.
    return f"relay hook {event} --tool {tool} 2>/dev/null || true"


def _nested(file: str, tool: str, *hooks: tuple[str, str, str]) -> list[Setting]:
    return [
        Setting(
            file,
            ("hooks", theirs),
            ({"matcher": matcher} if matcher else {})
            | {"hooks": [{"type": "command", "command": _command(tool, ours)}]},
            listed=True,
        )
        for theirs, ours, matcher in hooks
    ]


def _flat(file: str, tool: str, keys: tuple[str, ...], **hooks: str) -> list[Setting]:
    handlers = [
        Setting(
            file,
            ("hooks", theirs),
            {"type": "command", **dict.fromkeys(keys, _command(tool, ours))},
            listed=True,
        )
        for theirs, ours in hooks.items()
    ]
    return [Setting(file, ("version",), 1), *handlers]


_SESSION_HOOKS = (
    ("SessionStart", "start", ""),
    ("PreCompact", "compact", ""),
    ("Stop", "stop", ""),
)
_SHARED_MCP = Setting(".mcp.json", ("mcpServers", "relay"), _PATIENT_SERVER)

TOOLS = {
    "claude": CodingTool(
        (".claude", ".mcp.json", "CLAUDE.local.md"),
        (
            _SHARED_MCP,
            *_nested(
                ".claude/settings.json",
                "claude",
                *_SESSION_HOOKS,
                ("PreToolUse", "edit", "Edit|Write|MultiEdit|NotebookEdit"),
                ("PreToolUse", "shell", "Bash"),
            ),
        ),
        "Start Claude Code here, trust the folder, and approve the relay server.",
    ),
    "codex": CodingTool(
        (".codex",),
        (
            *_nested(
                ".codex/hooks.json",
                "codex",
                *_SESSION_HOOKS,
                ("PreToolUse", "edit", "apply_patch|Edit|Write"),
                ("PreToolUse", "shell", "Bash"),
            ),
        ),
        "Mark this project as trusted when Codex asks, then trust each hook in /hooks.",
        toml=".codex/config.toml",
    ),
    "gemini": CodingTool(
        (".gemini",),
        (
            Setting(".gemini/settings.json", ("mcpServers", "relay"), _PATIENT_SERVER),
            *_nested(
                ".gemini/settings.json",
                "gemini",
                ("SessionStart", "start", ""),
                ("PreCompress", "compact", ""),
                ("AfterAgent", "stop", ""),
                ("BeforeTool", "edit", "write_file|replace"),
                ("BeforeTool", "shell", "run_shell_command"),
            ),
        ),
        "Start Gemini CLI in this very folder, and trust the folder and its hooks.",
    ),
    "cursor": CodingTool(
        (".cursor", ".cursorrules"),
        (
            Setting(".cursor/mcp.json", ("mcpServers", "relay"), _SERVER),
            *_flat(
                ".cursor/hooks.json",
                "cursor",
                ("command",),
                sessionStart="start",
                preCompact="compact",
                stop="stop",
                preToolUse="edit",
                beforeShellExecution="shell",
            ),
        ),
        "Trust the workspace, and enable the relay server in Cursor's MCP settings.",
    ),
    "copilot": CodingTool(
        (
            ".github/copilot-instructions.md",
            ".github/hooks",
            ".github/mcp.json",
            ".vscode/mcp.json",
        ),
        (
            _SHARED_MCP,
            *_flat(
                ".github/hooks/relay.json",
                "copilot",
                ("command", "bash"),
                sessionStart="start",
                preCompact="compact",
                agentStop="stop",
                preToolUse="tool",
            ),
        ),
        "Trust the folder and the relay server when Copilot CLI or VS Code asks.",
    ),
    "opencode": CodingTool(
        ("opencode.json", "opencode.jsonc", ".opencode"),
        (
            Setting(
                "opencode.json", ("mcp", "relay"), {"type": "local", "command": ["relay", "mcp"]}
            ),
        ),
        "Nothing: opencode starts the server unasked. It has no command hooks.",
    ),
}
