"""Who is running a command."""

import os
import re
from typing import Literal, NamedTuple

from relay import agents
from relay.caching import cached_property
from relay.errors import Refused
from relay.state import layout
from relay.state.project import Project

# A name stands between bars in LOG and in brackets in TASKS, so it may hold neither.
_NOT_IN_A_NAME = r"[\s|｜()\x00-\x1f\ud800-\udfff]+"
_LONGEST_NAME = 60

# What relay has started an agent for.
Role = Literal["author", "review", "plan"]
ROLE_VARIABLE = "RELAY_ROLE"
_WHAT_TO_DO_INSTEAD = {
    "review": f"You are the reviewer. Write your answer to {layout.REVIEW_ANSWER}, and stop.",
    "plan": "You are the planner. Add tasks in the folder in which you were started, and stop.",
}


class Caller:
    """The agent or person behind a command: as given, or else as the environment shows."""

    def __init__(
        self, project: Project, given_model: str | None = None, given_session: str | None = None
    ) -> None:
        self.project = project
        self.given_model = given_model
        self.given_session = given_session

    @property
    def session(self) -> str:
        return (self.given_session or os.environ.get("RELAY_SESSION") or "").strip()

    @cached_property
    def model(self) -> str:
        name = self.given_model or detected_model() or person(self.project)
        name = re.sub(_NOT_IN_A_NAME, " ", name).strip()
        return name[:_LONGEST_NAME] or "unknown"


def detected_model(mcp_client: str = "") -> str | None:
    """RELAY_MODEL, or else the name of the coding tool that is calling."""
    if model := os.environ.get("RELAY_MODEL"):
        return model
    tool = agents.detect(mcp_client=mcp_client)
    return tool.name if tool else None


class Assignment(NamedTuple):
    """The claim that `relay run` made for the agent that it started."""

    task: str
    session: str
    model: str


def assignment() -> Assignment | None:
    """Return the claim that `relay run` made for this process; None outside a run."""
    task, session = os.environ.get("RELAY_TASK"), os.environ.get("RELAY_SESSION")
    if not task or not session:
        return None
    return Assignment(task=task, session=session, model=os.environ.get("RELAY_MODEL", ""))


def is_started_by_a_run() -> bool:
    """Whether the caller is an agent that relay has started, in any role."""
    return bool(os.environ.get(ROLE_VARIABLE))


def is_reviewing_or_planning() -> bool:
    return os.environ.get(ROLE_VARIABLE) in _WHAT_TO_DO_INSTEAD


def refuse_reviewers_and_planners() -> None:
    """Refuse what only a person or a task's author may do, such as to claim or hand over."""
    if fix := _WHAT_TO_DO_INSTEAD.get(os.environ.get(ROLE_VARIABLE, "")):
        raise Refused("In this role, an agent cannot change the project or hand work over.", fix)


def is_planner_of(project: Project) -> bool:
    """Whether a planner is calling, and the project is its throwaway checkout."""
    if os.environ.get(ROLE_VARIABLE) != "plan" or project.checkout is None:
        return False
    return (project.checkout.git_dir / layout.THROWAWAY_MARK).exists()


def person(project: Project) -> str:
    if project.repo and (name := project.repo.config("user.name")):
        return name
    return os.environ.get("GIT_AUTHOR_NAME") or os.environ.get("USER") or "unknown"
