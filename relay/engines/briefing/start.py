"""`relay session start`: gather what the next agent needs to know."""

from __future__ import annotations

import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import TYPE_CHECKING

from relay.documents.decisions import Decision
from relay.documents.log import LogEntry
from relay.documents.tasks import Task
from relay.engines import arguments
from relay.engines.branches.merge_driver import register_driver
from relay.engines.briefing import relevant_history, since_handoff
from relay.engines.briefing.cold_start import infer_a_start
from relay.engines.briefing.next_action import next_action, next_action_in_a_run
from relay.engines.briefing.relevant_history import Remembered
from relay.engines.history.branch_logs import BranchLogs
from relay.engines.history.reverts import reverted_handoffs
from relay.engines.packages import packages_for
from relay.engines.result import Result
from relay.engines.saved_work import store
from relay.engines.tasks.criteria import criteria_progress
from relay.engines.tasks.views import TaskView
from relay.errors import RelayError
from relay.lifecycle import transitions
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import TaskRecord, was_assigned_here, work_so_far
from relay.rules import run_rules
from relay.rules.finding import Subject
from relay.state import shared_claims
from relay.state.caller import Assignment, Caller
from relay.state.claims import Claim
from relay.state.edit import editing
from relay.state.history import diverging_sessions
from relay.state.project import Project, Root, open_project
from relay.state.run_records import Note
from relay.wording import first_few

if TYPE_CHECKING:
    from relay.engines.rescue.rescue import Rescued

LEVELS = ("full", "standard", "minimal", "emergency")


@dataclass(frozen=True)
class Briefing(Result):
    """All that an agent is told at the start of a session.

    Every list is whole, the most important first. Rendering cuts it to the level's size.
    """

    level: str
    project: str
    root: str
    model: str
    next_action: str
    task: TaskView | None
    constraint: str
    phase: str
    git: str
    handoffs: tuple[LogEntry, ...]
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
    completed: tuple[LogEntry, ...]
    packages: tuple[str, ...]
    # With an empty queue: the criteria of SPEC.md that no task has proved.
    to_plan: tuple[str, ...] = ()
    # What the task's last holder was doing, if it left no handoff.
    rescued: Rescued | None = None


def start_session(
    root: Root,
    *,
    model: str | None = None,
    session: str | None = None,
    task: str | None = None,
    level: str = "standard",
) -> Briefing:
    """Brief for `task`; by default for the caller's own, or else the best ready one."""
    arguments.choice("The level", level, LEVELS)
    project = open_project(root)
    remote_notices = shared_claims.refresh(project)
    caller, queue = Caller(project, model, session), Queue(project)
    assigned = _task_of_a_run(project, caller)
    focus = project.task(task) if task else assigned or _focus(queue, caller)
    git = since_handoff.git_state(project)
    _record_the_start(project)

    entries = project.entries
    if focus and (on_its_branch := BranchLogs(project).only_on_its_branch(focus.id)):
        entries = sorted([*on_its_branch, *entries], key=attrgetter("when"), reverse=True)
    reverted = reverted_handoffs(project)
    history = relevant_history.with_reverted(entries, reverted)
    to_plan = _to_plan(project)
    terms = relevant_history.terms_for(project, focus, git.work)
    decisions = relevant_history.decisions(project, terms)
    briefing = Briefing(
        level=level,
        project=project.name,
        root=str(project.root),
        model=caller.model,
        next_action=next_action(queue, caller, focus, to_plan),
        task=TaskView.of(focus, queue) if focus else None,
        constraint=_constraint(focus, decisions),
        phase=_phase(entries),
        git=git.summary,
        handoffs=_handoffs(entries, focus),
        notes=_newest_notes_first(project, focus),
        since=(*remote_notices, *since_handoff.since_last_handoff(queue, reverted)),
        claims=_claims_and_ownership(queue, queue.claims.values(), focus),
        dead_ends=relevant_history.ranked_lines(history, "Dead end", focus, terms),
        decisions=decisions,
        risks=relevant_history.ranked_lines(history, "Risk", focus, terms),
        context=relevant_history.ranked_lines(history, "Context", focus, terms),
        rules=_failing_rules(project),
        ready=tuple(ready for ready in queue.ready if ready is not focus),
        inferred=() if entries else tuple(infer_a_start(project)),
        packages=tuple(packages_for(project, terms)) if focus else (),
        completed=tuple(entry for entry in entries if entry.outcome == "done"),
        to_plan=to_plan,
        rescued=_rescued(queue, caller, focus) if focus and level != "emergency" else None,
    )
    return _for_a_runs_agent(briefing, queue, caller, assigned) if assigned else briefing


def _task_of_a_run(project: Project, caller: Caller) -> Task | None:
    """Return the task for which `relay run` has started the caller, if it has."""
    task = project.branch_task
    if task and was_assigned_here(project, Assignment(task, caller.session, caller.model)):
        return project.find_task(task)
    return None


def _for_a_runs_agent(briefing: Briefing, queue: Queue, caller: Caller, task: Task) -> Briefing:
    """Return the briefing less other tasks' business, and less what only a person could answer."""
    owners = [one for one in queue.claims.values() if one.task == task.id or one.owns]
    return replace(
        briefing,
        next_action=next_action_in_a_run(queue, caller, task),
        handoffs=tuple(entry for entry in briefing.handoffs if entry.task == task.id),
        claims=_claims_and_ownership(queue, owners, task),
        since=(),
        ready=(),
        inferred=(),
        to_plan=(),
    )


def _rescued(queue: Queue, caller: Caller, task: Task) -> Rescued | None:
    if not _was_left_without_handoff(queue, task):  # Nearly always, so the readers load late.
        return None
    from relay.engines.rescue.rescue import rescue_for

    try:
        return rescue_for(caller, task.id, for_briefing=True)
    except (RelayError, OSError):  # As for a broken worktree. `relay rescue` would say why.
        return None


def _was_left_without_handoff(queue: Queue, task: Task) -> bool:
    claim = queue.claims.get(task.id)
    if claim is None:
        return False
    if claim.expired:
        return True
    work = TaskRecord(queue.project, task.id).work
    if work is None:
        return False
    # Taking over from an earlier session of the same model shows only in `ousted`.
    was_resumed = work.ousted and not _entries_about(queue.project.entries, task)
    return bool(work.takeovers or was_resumed)


def _to_plan(project: Project) -> tuple[str, ...]:
    if not all(task.finished for task in project.tasks):
        return ()
    lines = []
    for one in criteria_progress(project):
        if one.needs_a_task:
            done = f"; done as {first_few(one.tasks, 3)}" if one.tasks else ""
            lines.append(f"{one.number}. {one.text} ({one.state}{done})")
    return tuple(lines)


def _record_the_start(project: Project) -> None:
    """Record the baseline of work that is never claimed, and register the merge driver."""
    # A briefing is worth having even where nothing can be written.
    with suppress(OSError):
        if TaskRecord(project, None).work is None:
            with editing(project) as edit:
                transitions.update_work(edit, work_so_far(edit, None))
        if project.repo:
            register_driver(project.repo)


def _focus(queue: Queue, caller: Caller) -> Task | None:
    """The caller's own task; else one begun in this checkout; else the best that is ready."""
    project = queue.project
    begun_here, abandoned = [], []
    for claim in queue.claims.values():
        # A claim that owns paths is that of an agent working alongside, not of a predecessor.
        if claim.checkout == str(project.root) and not claim.owns and _notes(project, claim.task):
            begun_here.append(claim)
        if claim.expired:
            abandoned.append(claim)
    for claim in (*queue.claims_of(caller), *begun_here, *abandoned):
        if (task := project.tasks.by_id.get(claim.task)) and task.id not in queue.held:
            return task
    stuck = {entry.task for entry in diverging_sessions(project)}
    return min(queue.ready, key=lambda task: task.id in stuck, default=None)


def _constraint(task: Task | None, decisions: tuple[Decision, ...]) -> str:
    """The one thing that the shortest briefings say must be respected."""
    if task and task.field("blocked"):
        return f"Blocked: {task.field('blocked')}"
    if decisions:
        return f"Decided: {decisions[0].title}"
    return ""


def _phase(entries: list[LogEntry]) -> str:
    if lines := relevant_history.lines_labelled(entries[:50], "Phase"):
        _, newest = lines[0]
        return newest
    return ""


def _handoffs(entries: list[LogEntry], task: Task | None) -> tuple[LogEntry, ...]:
    """The last entry, the last about any task, and the last about this one."""
    about_a_task = [entry for entry in entries if entry.task]
    chosen = entries[:1] + about_a_task[:1] + _entries_about(entries, task)[:1]
    return tuple(dict.fromkeys(chosen))


def _entries_about(entries: list[LogEntry], task: Task | None) -> list[LogEntry]:
    if task is None:
        return []
    return [entry for entry in entries if entry.task == task.id]


def _notes(project: Project, task: str | None) -> tuple[Note, ...]:
    work = TaskRecord(project, task).work
    return work.notes if work else ()


def _newest_notes_first(project: Project, task: Task | None) -> tuple[Note, ...]:
    notes = _notes(project, None)
    if task:
        notes += _notes(project, task.id)
    return tuple(reversed(notes))


def _failing_rules(project: Project) -> tuple[str, ...]:
    lines = []
    # By result, which puts "error" before "warn".
    for check in sorted(run_rules(Subject.on_disk(project), fast=True), key=attrgetter("result")):
        if check.findings:
            lines.append(f"{check.id} {check.result}: {check.detail}. {check.fix}")
    return tuple(lines)


def _claims_and_ownership(
    queue: Queue, claims: Iterable[Claim], focus: Task | None
) -> tuple[str, ...]:
    lines = [_describe(queue.project, one, focus) for one in claims if one.task not in queue.held]
    for entry in queue.project.manifest.ownership:
        lines.append(f"{entry.path} is {entry.rule}")
    return tuple(lines)


def _describe(project: Project, claim: Claim, focus: Task | None) -> str:
    holder = f"{claim.task}: {claim.model}"
    if claim.expired:
        holder += ", abandoned (the lease expired)"
    elif claim.renewed:
        holder += f", last active {(time.time() - claim.renewed) / 60:.0f} min ago"
    parts = [holder]
    if claim.checkout not in ("", str(project.root)):
        parts.append(f"in {claim.checkout}")
    if claim.owns:
        parts.append(f"owns {', '.join(claim.owns)}")
    if notes := _notes(project, claim.task):
        snapshot = store.ref_for("checkpoint", claim.task)
        # The notes of the briefing's own task have a section to themselves.
        if focus is None or focus.id != claim.task:
            parts.append(f"notes: {' / '.join(note.text[:150] for note in notes[-2:])}")
        elif project.repo and project.repo.resolve(snapshot):
            parts.append(
                f"if its edits are gone, `{store.restore_command(snapshot)}` restores them"
            )
    return "; ".join(parts)
