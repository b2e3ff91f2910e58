"""What a coding tool sent to a hook, whichever tool it was."""

from __future__ import annotations

import json
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Event:
    def __init__(self, name: str, tool: str, root: str, sent: bytes) -> None:
        try:
            data = json.loads(sent)
        except ValueError:
            data = {}
        self.name = name
        self.data: dict[str, Any] = data if isinstance(data, dict) else {}
        self.tool = self._sender() or tool or _tool_from_environment()
        hints = (root, self.data.get("cwd"), *(self.data.get("workspace_roots") or ()))
        self.folder: str = next((one for one in hints if isinstance(one, str) and one), os.getcwd())
        self.root = nearest_project(self.folder)

    @property
    def session(self) -> str:
        """The tool's own id for the conversation."""
        keys = ("session_id", "sessionId", "conversation_id")
        return str(next((self.data[key] for key in keys if self.data.get(key)), ""))

    @property
    def tool_name(self) -> str:
        return str(self.data.get("tool_name") or self.data.get("toolName") or "").lower()

    @property
    def tool_input(self) -> dict[str, Any]:
        given = self.data.get("tool_input") or self.data.get("toolArgs") or self.data
        if isinstance(given, str):
            given = json.loads(given) if given.startswith("{") else {"command": given}
        return given if isinstance(given, dict) else {}

    def _sender(self) -> str:
        # Cursor and Copilot also run the hooks that were written for Claude Code.
        if "conversation_id" in self.data or "cursor_version" in self.data:
            return "cursor"
        return "copilot" if "sessionId" in self.data or "toolName" in self.data else ""


def nearest_project(path: str) -> str:
    path = os.path.realpath(path)
    while not os.path.exists(os.path.join(path, ".relay", "manifest.json")):
        if path == (parent := os.path.dirname(path)):
            return ""
        path = parent
    return path


def _tool_from_environment() -> str:
    markers = (
        ("GEMINI_SESSION_ID", "gemini"),
        ("GEMINI_CLI", "gemini"),
        ("CODEX_THREAD_ID", "codex"),
    )
    return next((tool for marker, tool in markers if os.environ.get(marker)), "claude")
