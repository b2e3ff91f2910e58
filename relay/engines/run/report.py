"""What a run did."""

from dataclasses import dataclass, field
from typing import Literal

from relay.documents.review_report import ReviewReport
from relay.engines.result import Result
from relay.engines.review.review import Reviewed
from relay.engines.tasks.views import TaskView
from relay.lifecycle.actions import Action

# A task that is "finished" is done on its branch, and has not landed. A person has meanwhile
# marked one that is "closed" as done, or has removed it.
Outcome = Literal["landed", "finished", "held", "blocked", "parked", "dropped", "closed"]
Stopped = Literal[
    "nothing-ready",
    "max-tasks",
    "max-tokens",
    "max-cost",
    "no-agent",
    "interrupted",
    "branch-changed",
    "base-red",
    "machine",
    "same-failure",
    "error",
]
WHY_STOPPED: dict[Stopped, str] = {
    "nothing-ready": "no other task is ready",
    "max-tasks": "--max-tasks was reached",
    "max-tokens": "--max-tokens was reached",
    "max-cost": "--max-cost was reached",
    "no-agent": "no agent was available",
    "interrupted": "the run was interrupted",
    "branch-changed": "the main checkout left its branch",
    "base-red": "the base branch turned red",
    "machine": "the machine would fail every task",
    "same-failure": "three tasks in a row failed in the same way",
    "error": "errors kept coming",
}


@dataclass(frozen=True)
class Usage:
    """What the tools reported. None if none of them did."""

    tokens: int | None = None
    cost: float | None = None

    def __add__(self, other: "Usage") -> "Usage":
        tokens, cost = self.tokens, self.cost
        if other.tokens is not None:
            tokens = (tokens or 0) + other.tokens
        if other.cost is not None:
            cost = (cost or 0) + other.cost
        return Usage(tokens=tokens, cost=cost)


@dataclass(frozen=True, kw_only=True)
class TaskReport:
    """What came of one task. `agent` tried last, and `reason` says why it awaits someone.

    `attempts` are those that counted against the task, in this run and in one that was cut short.
    """

    id: str
    title: str
    outcome: Outcome
    # Where it stands at the end of the run.
    standing: str = ""
    agent: str
    attempts: int
    reason: str = ""
    usage: Usage = field(default_factory=Usage)
    # The folder with each attempt's prompt and output.
    output: str = ""
    pull_request: str | None = None
    reviewer: ReviewReport = field(default_factory=ReviewReport)


@dataclass(frozen=True, kw_only=True)
class Planned(Result):
    """The criteria and tasks that a planner added, and the `actions` that it leaves to a person."""

    agent: str | None = None
    criteria: tuple[str, ...] = ()
    tasks: tuple[TaskView, ...] = ()
    actions: tuple[Action, ...] = ()
    commit: str | None = None
    usage: Usage = field(default_factory=Usage)


@dataclass(frozen=True, kw_only=True)
class RunReport(Result):
    """What a run did. `not_taken` has each other task's reason, and `unavailable` each tool's.

    `install` has the commands that give the user's checkout the dependencies of what has landed.
    """

    tasks: tuple[TaskReport, ...]
    stopped: Stopped
    usage: Usage
    not_taken: dict[str, str]
    unavailable: dict[str, str]
    review: Reviewed | None
    added_dependencies: tuple[str, ...] = ()
    install: tuple[str, ...] = ()
    # The commits that reached the base during the run without passing the gate.
    ungated: tuple[str, ...] = ()
    plan: Planned | None = None
    # If it took no task: the command that would give it one.
    more_work: str = ""
    # The path of the board, unless it could not be written.
    board: str = ""

    @property
    def awaits_a_person(self) -> bool:
        """Whether the review at the end of the run lists something for a person to settle."""
        return bool(self.review and any(item.awaits for item in self.review.items))


@dataclass(frozen=True)
class TaskToTake:
    id: str
    title: str


@dataclass(frozen=True)
class AgentToStart:
    """An agent's command, with the variables and files that relay adds for it."""

    name: str
    command: tuple[str, ...]
    environment: dict[str, str]
    files: dict[str, str]


@dataclass(frozen=True, kw_only=True)
class DryRun(Result):
    """What `--dry-run` prints. The order holds if each task lands at its first attempt."""

    order: tuple[TaskToTake, ...]
    agents: tuple[AgentToStart, ...]
    reviewers: tuple[AgentToStart, ...]
    not_taken: dict[str, str]
    limits: dict[str, float]
    # What the run would begin by saying: the manifest's commands, and who would be billed.
    disclosures: tuple[str, ...]
    # How many URLs would get the run's messages.
    notified: int = 0
    more_work: str = ""
