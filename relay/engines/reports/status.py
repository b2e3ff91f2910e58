"""The state of the whole project, for a person."""

import time
from dataclasses import dataclass, field
from itertools import islice

from relay.documents.log import LogEntry
from relay.engines.result import Result
from relay.engines.review.items import (
    Awaits,
    Item,
    awaiting_a_person,
    grade_of,
    lets_a_hold_through,
    superseded,
    unseen,
)
from relay.engines.tasks.criteria import CriterionProgress, criteria_progress, stale_links
from relay.engines.tasks.shared_tasks import with_shared_tasks
from relay.engines.tasks.views import TaskView
from relay.lifecycle.queue import Queue
from relay.lifecycle.standing import STANDINGS, STATUSES, standing_of
from relay.rules import Check, run_rules
from relay.rules.finding import Subject
from relay.state import shared_claims
from relay.state.claims import Claim
from relay.state.project import Project, Root, open_project

_READY_SHOWN = 5
_HANDOFFS_SHOWN = 3


@dataclass(frozen=True)
class Attention:
    """Something that waits for a person, with the command that deals with it."""

    kind: Awaits
    task: str | None
    detail: str
    fix: str
    # Empty if it is not about a task.
    standing: str = ""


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
    def of(cls, entry: LogEntry) -> "Session":
        return cls(
            when=entry.when,
            model=entry.model,
            task=entry.task,
            outcome=entry.outcome,
            summary=entry.summary,
        )


@dataclass(frozen=True)
class Status(Result):
    """The project at a glance. `ready` and `handoffs` are only the first few."""

    project: str
    counts: dict[str, int]
    attention: tuple[Attention, ...]
    claims: tuple[Holding, ...]
    ready: tuple[TaskView, ...]
    ready_count: int
    handoffs: tuple[Session, ...]
    checks: tuple[Check, ...]
    criteria: tuple[CriterionProgress, ...] = ()
    # How many handoffs `review` would list; of those, the unproved, and any that let a hold by.
    to_review: int = 0
    unproved: int = 0
    let_through: int = 0
    # How many tasks have each standing. `counts` has the same by their coarser status.
    standings: dict[str, int] = field(default_factory=dict)


def status(root: Root) -> Status:
    project = open_project(root)
    notices = shared_claims.refresh(project)
    project = with_shared_tasks(project)
    queue = Queue(project)
    counts: dict[str, int] = dict.fromkeys(STATUSES, 0)
    standings: dict[str, int] = dict.fromkeys(STANDINGS, 0)
    for task in (*project.tasks, *project.archived_tasks):
        facts = queue.facts(task)
        counts[facts.status] += 1
        standings[standing_of(facts).name] += 1
    ready = (task for task in queue.ready if queue.standing(task).name == "ready")
    claims = [claim for claim in queue.claims.values() if claim.task not in queue.held]
    new, fallen = unseen(project), superseded(project)
    return Status(
        project=project.name,
        counts=counts,
        standings=standings,
        attention=tuple(_attention(one.item) for one in awaiting_a_person(queue)),
        claims=tuple(_holding(project, claim) for claim in claims),
        ready=tuple(TaskView.of(task, queue) for task in islice(ready, _READY_SHOWN)),
        ready_count=standings["ready"],
        handoffs=tuple(map(Session.of, project.entries[:_HANDOFFS_SHOWN])),
        checks=tuple(run_rules(Subject.on_disk(project), fast=True)),
        criteria=tuple(criteria_progress(project)),
        to_review=len(new),
        unproved=sum(grade_of(entry) == "unproved" and entry not in fallen for entry in new),
        let_through=sum(map(lets_a_hold_through, new)),
        notices=(*notices, *stale_links(project)),
    )


def _attention(item: Item) -> Attention:
    assert item.awaits is not None
    detail = "; ".join(item.why)
    return Attention(
        kind=item.awaits,
        task=item.task,
        detail=detail,
        fix=item.actions[0].command,
        standing=item.standing,
    )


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
