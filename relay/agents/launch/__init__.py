"""How each coding tool is started without a screen, with the least permission that will do."""

from relay.agents.launch import acp, claude, codex, gemini, opencode
from relay.agents.launch.base import HeadlessTool, Launch, Needs

__all__ = ["HEADLESS_TOOLS", "HeadlessTool", "Launch", "Needs"]

HEADLESS_TOOLS = {
    "claude": claude.TOOL,
    "codex": codex.TOOL,
    "gemini": gemini.TOOL,
    "opencode": opencode.TOOL,
    "cursor": acp.CURSOR,
    "copilot": acp.COPILOT,
}
