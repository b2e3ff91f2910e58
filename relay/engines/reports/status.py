"""The state of the whole project, for a person."""

import time
from dataclasses import dataclass
from typing import Literal

from relay.documents.log import Entry
from relay.engines.result import Result
from relay.engines.tasks.views import TaskView
from relay.rules import Check, run_rules
from relay.rules.finding import Subject
from relay.state import shared_claims
from relay.state.claims import Claim
from relay.state.held import all_held
from relay.state.history import diverging_sessions
from relay.state.project import Project, Root, open_project
from relay.state.queue import STATUSES, Queue

_READY_SHOWN = 5
_HANDOFFS_SHOWN = 3


@dataclass(frozen=True)
class Attention:
    """Something that waits for a person, with the command that deals with it."""

    kind: Literal["held", "blocked", "diverging", "unmerged"]
    task: str | None
    detail: str
    fix: str


@dataclass(frozen=True)
class Holding:
    """A claim, as a person is shown it. `place` is empty for this very checkout."""

    task: str
    title: str
    model: str
    minutes_held: int
    minutes_left: int
    place: str
    owns: tuple[str, ...]


@dataclass(frozen=True)
class Session:
    """A log entry in brief."""

    when: str
    model: str
    task: str | None
    outcome: str
    summary: str

    @classmethod
    def of(cls, entry: Entry) -> "Session":
        return cls(
            when=entry.when,
            model=entry.model,
            task=entry.task,
            outcome=entry.outcome,
            summary=entry.summary,
        )


@dataclass(frozen=True)
class Status(Result):
    """`ready` and `handoffs` are only the first few."""

    project: str
    counts: dict[str, int]
    attention: tuple[Attention, ...]
    claims: tuple[Holding, ...]
    ready: tuple[TaskView, ...]
    ready_count: int
    handoffs: tuple[Session, ...]
    checks: tuple[Check, ...]


def status(root: Root) -> Status:
    project = open_project(root)
    notices = shared_claims.refresh(project)
    queue = Queue(project)
    counts: dict[str, int] = dict.fromkeys(STATUSES, 0)
    for task in (*project.tasks, *project.archived_tasks):
        counts[queue.status(task)] += 1
    return Status(
        project=project.name,
        counts=counts,
        attention=tuple(needing_a_person(queue)),
        claims=tuple(_holding(project, claim) for claim in queue.claims.values()),
        ready=tuple(TaskView.of(task, queue) for task in queue.ready[:_READY_SHOWN]),
        ready_count=len(queue.ready),
        handoffs=tuple(map(Session.of, project.entries[:_HANDOFFS_SHOWN])),
        checks=tuple(run_rules(Subject.on_disk(project), fast=True)),
        notices=tuple(notices),
    )


def needing_a_person(queue: Queue) -> list[Attention]:
    """The most pressing first."""
    project, found = queue.project, []
    for held in all_held(project):
        detail = "; ".join(held.reasons)
        found.append(Attention(kind="held", task=held.task, detail=detail, fix=held.command))
    if diverging_sessions(project):
        detail = "three sessions in a row ended unfinished"
        found.append(Attention(kind="diverging", task=None, detail=detail, fix="relay approve"))
    for task in project.tasks:
        if queue.status(task) == "blocked":
            detail, fix = task.field("blocked"), f'relay task edit {task.id} --blocked ""'
            found.append(Attention(kind="blocked", task=task.id, detail=detail, fix=fix))
    for task_id, branch in queue.unmerged.items():
        detail, fix = f"finished on {branch}", f"relay land {task_id}"
        found.append(Attention(kind="unmerged", task=task_id, detail=detail, fix=fix))
    return found


def _holding(project: Project, claim: Claim) -> Holding:
    task = project.find_task(claim.task)
    minutes_held, minutes_left = 0, 0
    if claim.since:
        minutes_held = round((time.time() - claim.since) / 60)
    if not claim.expired:
        minutes_left = max(1, round(claim.minutes_left))  # 0 would read as expired.
    return Holding(
        task=claim.task,
        title=task.title if task else "",
        model=claim.model,
        minutes_held=minutes_held,
        minutes_left=minutes_left,
        place="" if claim.checkout == str(project.root) else claim.checkout,
        owns=claim.owns,
    )
