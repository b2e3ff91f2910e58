"""Keep the agents that a run starts from doing what the run itself does."""

from relay.errors import Refused
from relay.lifecycle.record import was_assigned_here
from relay.state.caller import assignment, refuse_reviewers_and_planners
from relay.state.project import Project


def require_not_a_runs_agent(project: Project) -> None:
    """Refuse an agent that a run has started, since it could get its work past the reviewer."""
    refuse_reviewers_and_planners()
    if (assigned := assignment()) and was_assigned_here(project, assigned):
        raise Refused(
            "Under `relay run`, the run itself lands work, and starts reviewers and planners.",
            "Hand over, and stop there.",
        )
