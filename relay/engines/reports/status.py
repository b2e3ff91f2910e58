"""The state of the whole project, for a person."""

import time
from dataclasses import dataclass

from relay.documents.log import Entry
from relay.engines.result import Result
from relay.engines.tasks.views import TaskView
from relay.rules import Check, run_rules
from relay.rules.finding import Subject
from relay.state import shared_claims
from relay.state.held import all_held
from relay.state.history import diverging_sessions
from relay.state.project import Root, open_project
from relay.state.queue import STATUSES, Queue

_SHOWN = 5


@dataclass(frozen=True)
class Attention:
    """`kind` is held, blocked, diverging or unmerged."""

    kind: str
    task: str | None
    detail: str
    fix: str


@dataclass(frozen=True)
class Holding:
    task: str
    title: str
    model: str
    minutes_held: int
    minutes_left: int
    place: str
    owns: tuple[str, ...]


@dataclass(frozen=True)
class Session:
    when: str
    model: str
    task: str | None
    outcome: str
    summary: str

    @classmethod
    def of(cls, entry: Entry) -> "Session":
        return cls(entry.when, entry.model, entry.task, entry.outcome, entry.summary)


@dataclass(frozen=True)
class Status(Result):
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
    states = [queue.status(task) for task in (*project.tasks, *project.archived_tasks)]
    return Status(
        project.name,
        {state: states.count(state) for state in STATUSES},
        tuple(needing_a_person(queue)),
        tuple(_holdings(queue)),
        tuple(TaskView.of(task, queue) for task in queue.ready[:_SHOWN]),
        len(queue.ready),
        tuple(map(Session.of, project.entries[:3])),
        tuple(run_rules(Subject.on_disk(project), fast=True)),
        notices=tuple(notices),
    )


def needing_a_person(queue: Queue) -> list[Attention]:
    project = queue.project
    found = [
        Attention("held", one.task, "; ".join(one.reasons), one.command)
        for one in all_held(project)
    ]
    if diverging_sessions(project):
        found.append(
            Attention(
                "diverging", None, "three sessions in a row ended unfinished", "relay approve"
            )
        )
    found += [
        Attention(
            "blocked", task.id, task.field("blocked"), f'relay task edit {task.id} --blocked ""'
        )
        for task in project.tasks
        if queue.status(task) == "blocked"
    ]
    unmerged = queue.unmerged.items()
    return found + [
        Attention("unmerged", id, f"finished on {to}", f"relay land {id}") for id, to in unmerged
    ]


def _holdings(queue: Queue) -> list[Holding]:
    project = queue.project
    return [
        Holding(
            claim.task,
            task.title if (task := project.find_task(claim.task)) else "",
            claim.model,
            round((time.time() - claim.since) / 60) if claim.since else 0,
            0 if claim.expired else max(1, round(claim.minutes_left)),
            "" if claim.checkout == str(project.root) else claim.checkout,
            claim.owns,
        )
        for claim in queue.claims.values()
    ]
