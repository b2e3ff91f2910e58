"""The coding tools that relay knows, and how it tells which one is calling.

To add a tool, write a module here that defines `TOOL`, and add the module's name to `NAMES`.
"""

import os
from collections.abc import Mapping
from importlib import import_module

from relay.agents.base import CodingTool

NAMES = (
    "claude",
    "codex",
    "gemini",
    "cursor",
    "copilot",
    "opencode",
)

# Whom a hook answers when nothing shows who called it.
DEFAULT_HOOK_SENDER = "claude"


def named(name: str) -> CodingTool:
    """The tool of this name. One that relay does not know gets the default hook replies."""
    if name not in NAMES:
        return CodingTool(name)
    tool: CodingTool = import_module(f"relay.agents.{name}").TOOL
    return tool


def all_tools() -> list[CodingTool]:
    return [named(name) for name in NAMES]


def top_level_names() -> set[str]:
    """The files and folders that the tools keep at the top of a project, and nothing else does."""
    names: set[str] = set()
    for tool in all_tools():
        names.update(sign for sign in tool.signs if "/" not in sign)
    return names


def caller_variables() -> set[str]:
    """Every variable by which a tool marks its children, or names its session or project."""
    variables: set[str] = set()
    for tool in all_tools():
        variables.update(tool.environment_markers, tool.project_variables, tool.other_variables)
        if tool.session_variable:
            variables.add(tool.session_variable)
    return variables


def detect(
    *, hook_payload: Mapping[str, object] | None = None, declared: str = "", mcp_client: str = ""
) -> CodingTool | None:
    """The tool that is calling, from the best evidence at hand; the environment comes last.

    A hook's payload outranks the name `declared` on its command line, because Cursor and Copilot
    also run the hooks that were written for Claude Code.
    """
    tools = all_tools()
    for tool in tools:
        if hook_payload and any(key in hook_payload for key in tool.payload_keys):
            return tool
    if declared:
        return named(declared)
    for tool in tools:
        if tool.is_mcp_client(mcp_client):
            return tool
    return _marked_in_environment(tools)


def _marked_in_environment(tools: list[CodingTool]) -> CodingTool | None:
    marked = []
    for tool in tools:
        if any(os.environ.get(variable) for variable in tool.environment_markers):
            marked.append(tool)
    if len(marked) > 1:
        from relay.agents.ancestry import innermost

        marked = innermost(marked)
    return min(marked, key=lambda tool: tool.environment_rank, default=None)
