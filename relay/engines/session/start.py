"""Gather what the next agent needs to know."""

import time
from contextlib import suppress
from dataclasses import dataclass

from relay.documents.decisions import Decision
from relay.documents.log import Entry
from relay.documents.tasks import Task
from relay.engines import arguments
from relay.engines.branches.merge_driver import register_driver
from relay.engines.packages import packages_for
from relay.engines.result import Result
from relay.engines.session import relevant_history, since_handoff
from relay.engines.session.relevant_history import Remembered
from relay.engines.tasks.views import TaskView
from relay.rules import run_rules
from relay.rules.finding import Subject
from relay.state import shared_claims
from relay.state.caller import Caller
from relay.state.claims import Claim
from relay.state.edit import editing
from relay.state.held import read_held
from relay.state.history import diverging_sessions
from relay.state.parked import NOTES, restore_command
from relay.state.project import Project, Root, open_project
from relay.state.queue import Queue
from relay.state.run_records import Note
from relay.state.work import begin_work, read_work, write_work

LEVELS = ("full", "standard", "minimal", "emergency")
_RECENT_ENTRIES = 5


@dataclass(frozen=True)
class Briefing(Result):
    """Every list is whole, the most important first. Rendering cuts it to the level's size."""

    level: str
    project: str
    root: str
    model: str
    next_action: str
    task: TaskView | None
    constraint: str
    phase: str
    git: str
    handoffs: tuple[Entry, ...]
    notes: tuple[Note, ...]
    since: tuple[str, ...]
    claims: tuple[str, ...]
    dead_ends: tuple[Remembered, ...]
    decisions: tuple[Decision, ...]
    risks: tuple[Remembered, ...]
    context: tuple[Remembered, ...]
    rules: tuple[str, ...]
    ready: tuple[Task, ...]
    inferred: tuple[str, ...]
    completed: tuple[Entry, ...]
    packages: tuple[str, ...]


def start_session(
    root: Root,
    *,
    model: str | None = None,
    session: str | None = None,
    task: str | None = None,
    level: str = "standard",
) -> Briefing:
    arguments.choice("The level", level, LEVELS)
    project = open_project(root)
    stale = shared_claims.refresh(project)
    caller, queue = Caller(project, model, session), Queue(project)
    focus = project.task(task) if task else _focus(queue, caller)
    git = since_handoff.git_state(project)
    _begin(project)
    terms = relevant_history.terms_for(project, focus, git.work)
    decisions = relevant_history.decisions(project, terms)
    entries = project.entries
    recent = entries if level == "full" else _recent(entries, focus)
    records = (read_work(project, id) for id in dict.fromkeys((None, focus.id if focus else None)))
    checks = run_rules(Subject.on_disk(project), fast=True)
    return Briefing(
        level=level,
        project=project.name,
        root=str(project.root),
        model=caller.model,
        next_action=_next_action(queue, caller, focus),
        task=TaskView.of(focus, queue) if focus else None,
        constraint=_constraint(focus, decisions),
        phase=next(
            (text for _, text in relevant_history.lines_labelled(entries[:50], "Phase")), ""
        ),
        git=git.summary,
        handoffs=_handoffs(entries, focus),
        notes=tuple(note for work in records if work for note in work.notes)[::-1],
        since=(*stale, *since_handoff.since_last_handoff(queue)),
        claims=(
            *(_describe(queue, claim, focus) for claim in queue.claims.values()),
            *(f"{one.path} is {one.rule}" for one in project.manifest.ownership),
        ),
        dead_ends=relevant_history.dead_ends(project, focus, terms),
        decisions=decisions,
        risks=relevant_history.remembered(relevant_history.lines_labelled(recent, "Risk")),
        context=relevant_history.remembered(relevant_history.lines_labelled(recent, "Context")),
        rules=tuple(
            f"{check.id} {check.result}: {check.detail}. {check.fix}"
            for check in sorted(checks, key=lambda check: check.result)
            if check.findings
        ),
        ready=tuple(one for one in queue.ready if one is not focus),
        inferred=() if entries else tuple(since_handoff.cold_start(project)),
        packages=tuple(packages_for(project, terms)) if focus else (),
        completed=tuple(entry for entry in entries if entry.outcome == "done"),
    )


def _begin(project: Project) -> None:
    # A briefing is worth having even where nothing can be written.
    with suppress(OSError):
        if read_work(project, None) is None:
            with editing(project) as edit:
                write_work(edit, read_work(edit, None) or begin_work(edit, None))
        if project.repo:
            register_driver(project.repo)


def _focus(queue: Queue, caller: Caller) -> Task | None:
    """The caller's own task; else one begun in this checkout; else the best that is ready."""
    project = queue.project
    begun_here = [
        claim
        for claim in queue.claims.values()
        if claim.checkout == str(project.root) and not claim.owns and _notes(project, claim)
    ]
    abandoned = [claim for claim in queue.claims.values() if claim.expired]
    for claim in (*queue.held_by(caller), *begun_here, *abandoned):
        if task := project.tasks.by_id.get(claim.task):
            return task
    stuck = {entry.task for entry in diverging_sessions(project)}
    ready = sorted(queue.ready, key=lambda task: task.id in stuck)
    return next(iter(ready), None)


def _next_action(queue: Queue, caller: Caller, task: Task | None) -> str:
    project = queue.project
    if diverging_sessions(project):
        return "Stop and ask a person: the last three task sessions all ended unfinished."
    if task is None:
        if any(not one.finished for one in project.tasks):
            return "No task is ready; `relay task list` says why. Ask the user what to do."
        return 'The queue is empty. Ask the user what is next, then `relay task add "Title"`.'
    id, claim = task.id, queue.claims.get(task.id)
    if queue.status(task) in ("done", "dropped"):
        return f"{id} is {queue.status(task)}. Run `relay claim` for the next task."
    if read_held(project, id):
        return f"{id} is held. Ask a person to run `relay approve {id}`, or undo the held change."
    if claim and claim.is_held_by(caller) and not claim.expired:
        return f'Continue {id}, then `relay session end --done {id} --summary "…"`.'
    if claim and not claim.expired:
        way_in = "--resume" if claim.model == caller.model else "--takeover"
        return f"If {claim.model} has stopped, `relay claim {id} {way_in}`; else `relay claim`."
    if waiting := queue.waiting_for(task):
        return f"{id} waits for {', '.join(waiting[:5])}. Run `relay claim` for a ready task."
    if task.field("blocked"):
        return f"{id} is blocked. Once that is resolved, run `relay claim {id}`."
    return f"Run `relay claim {id}`" + (f" to take over from {claim.model}." if claim else ".")


def _constraint(task: Task | None, decisions: tuple[Decision, ...]) -> str:
    if task and task.field("blocked"):
        return f"Blocked: {task.field('blocked')}"
    return f"Decided: {decisions[0].title}" if decisions else ""


def _handoffs(entries: list[Entry], task: Task | None) -> tuple[Entry, ...]:
    """The last entry, the last about any task, and the last about this one."""
    wanted = (
        entries[:1],
        [next((entry for entry in entries if entry.task), None)],
        [next((entry for entry in entries if task and entry.task == task.id), None)],
    )
    return tuple(dict.fromkeys(entry for found in wanted for entry in found if entry))


def _recent(entries: list[Entry], task: Task | None) -> list[Entry]:
    own = [entry for entry in entries if task and entry.task == task.id]
    return list(dict.fromkeys([*own, *entries[:_RECENT_ENTRIES]]))


def _notes(project: Project, claim: Claim) -> tuple[Note, ...]:
    work = read_work(project, claim.task)
    return work.notes if work else ()


def _describe(queue: Queue, claim: Claim, focus: Task | None) -> str:
    project = queue.project
    idle = (
        f", last active {(time.time() - claim.renewed) / 60:.0f} min ago" if claim.renewed else ""
    )
    parts = [
        f"{claim.task}: {claim.model}"
        + (", abandoned (the lease expired)" if claim.expired else idle)
    ]
    if claim.checkout not in ("", str(project.root)):
        parts.append(f"in {claim.checkout}")
    if claim.owns:
        parts.append(f"owns {', '.join(claim.owns)}")
    notes, ref = _notes(project, claim), NOTES + claim.task
    if notes and (focus is None or focus.id != claim.task):
        parts.append(f"notes: {' / '.join(note.text[:150] for note in notes[-2:])}")
    elif notes and project.repo and project.repo.resolve(ref):
        parts.append(f"if its edits are gone, `{restore_command(ref)}` restores them")
    return "; ".join(parts)
