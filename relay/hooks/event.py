"""What a coding tool sent to a hook, whichever tool it was."""

from __future__ import annotations

import json
import os

TYPE_CHECKING = False  # As in `typing`, which is slow to import.
if TYPE_CHECKING:
    from typing import Any

    from relay.agents.base import CodingTool

_SESSION_KEYS = ("session_id", "sessionId", "conversation_id")


class Event:
    """One call of a hook. `root` is the project around its folder, or "" if there is none."""

    def __init__(self, name: str, payload: bytes, *, tool: str, root: str) -> None:
        self.name = name
        self.data = _json_object(payload)
        self.folder = root or self._working_folder()
        self.root = nearest_project(self.folder)
        self._declared_tool = tool

    def sender(self) -> CodingTool:
        """The coding tool that called. Most edits are let through without loading the tools."""
        from relay import agents

        detected = agents.detect(hook_payload=self.data, declared=self._declared_tool)
        return detected or agents.named(agents.DEFAULT_HOOK_SENDER)

    @property
    def session(self) -> str:
        """The coding tool's own id for the conversation."""
        for key in _SESSION_KEYS:
            if self.data.get(key):
                return str(self.data[key])
        return ""

    @property
    def transcript(self) -> str:
        """The file in which the tool keeps the conversation, or "" if it does not tell."""
        path = self.data.get("transcript_path") or self.data.get("transcriptPath")
        return path if isinstance(path, str) and os.path.isabs(path) else ""

    @property
    def tool_name(self) -> str:
        """What the model is about to call, such as "edit" or "bash"."""
        return str(self.data.get("tool_name") or self.data.get("toolName") or "").lower()

    @property
    def tool_input(self) -> dict[str, Any]:
        """The call's arguments, which come as an object, as JSON in a string or as a command."""
        given = self.data.get("tool_input") or self.data.get("toolArgs") or self.data
        if isinstance(given, dict):
            return given
        if not isinstance(given, str):
            return {}
        if given.startswith("{"):
            return _json_object(given)
        return {"command": given}

    def _working_folder(self) -> str:
        workspace_roots = self.data.get("workspace_roots") or ()
        for folder in (self.data.get("cwd"), *workspace_roots):
            if isinstance(folder, str) and folder:
                return folder
        return os.getcwd()


def nearest_project(path: str) -> str:
    """The nearest folder upwards with a manifest, or ""."""
    path = os.path.realpath(path)
    while not os.path.exists(os.path.join(path, ".relay", "manifest.json")):
        parent = os.path.dirname(path)
        if parent == path:
            return ""
        path = parent
    return path


def state_folder(root: str) -> str:
    """The `.relay` folder that all of a project's worktrees share."""
    return os.path.join(_in_main_checkout(root), ".relay")


def _in_main_checkout(root: str) -> str:
    """Return what `Project.main_root` does, without the imports that it takes."""
    top = root
    while not os.path.exists(os.path.join(top, ".git")):
        parent = os.path.dirname(top)
        if parent == top:
            return root
        top = parent
    dot_git = os.path.join(top, ".git")
    if os.path.isdir(dot_git):
        return root

    # In a worktree, .git is a file that reads "gitdir: COMMON/worktrees/NAME".
    with open(dot_git, "rb") as stream:
        target = stream.read().removeprefix(b"gitdir:").strip()
    git_dir = os.path.join(top, os.fsdecode(target))
    if not os.path.exists(os.path.join(git_dir, "commondir")):
        return root  # A submodule.
    main_top = os.path.dirname(os.path.dirname(os.path.realpath(git_dir)))
    if os.path.basename(main_top) == ".git":  # Otherwise the repository is bare.
        main_top = os.path.dirname(main_top)
    return os.path.join(main_top, os.path.relpath(root, top))


def _json_object(text: str | bytes) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}
