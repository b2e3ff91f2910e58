"""Who is running a command."""

import os
import re
from dataclasses import dataclass
from functools import cached_property

from relay.state.project import Project

# Innermost first: an agent started by another inherits the outer one's markers.
_TOOL_MARKERS = (
    ("CODEX_THREAD_ID", "codex"),
    ("GEMINI_CLI", "gemini"),
    ("OPENCODE", "opencode"),
    ("CURSOR_AGENT", "cursor"),
    ("COPILOT_CLI", "copilot"),
    ("CLAUDECODE", "claude"),
)
_SESSION_VARIABLES = {"claude": "CLAUDE_CODE_SESSION_ID", "codex": "CODEX_THREAD_ID"}


@dataclass(frozen=True)
class Caller:
    project: Project
    given_model: str | None = None
    given_session: str | None = None

    @property
    def session(self) -> str:
        return (self.given_session or os.environ.get("RELAY_SESSION") or "").strip()

    @cached_property
    def model(self) -> str:
        name = self.given_model or model_from_environment() or person(self.project)
        # The name stands between bars in LOG and in brackets in TASKS.
        return re.sub(r"[\s|｜()\x00-\x1f\ud800-\udfff]+", " ", name).strip()[:60] or "unknown"


def model_from_environment() -> str | None:
    return os.environ.get("RELAY_MODEL") or coding_tool().partition(":")[0] or None


def coding_tool() -> str:
    """The tool that runs this process and, after a colon, its session id if it tells."""
    tool = next((name for marker, name in _TOOL_MARKERS if os.environ.get(marker)), "")
    return tool and f"{tool}:{os.environ.get(_SESSION_VARIABLES.get(tool, ''), '')}"


def person(project: Project) -> str:
    name = project.repo.config("user.name") if project.repo else None
    return name or os.environ.get("GIT_AUTHOR_NAME") or os.environ.get("USER") or "unknown"
