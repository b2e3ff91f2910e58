"""Write a handoff into TASKS and LOG, and settle the run state that it ends."""

import re
from collections.abc import Sequence
from dataclasses import replace

from relay.documents.log import LogEntry
from relay.documents.review_report import ReviewReport
from relay.documents.tasks import Task, TaskList
from relay.engines.session.context import HandoffContext
from relay.engines.session.handoff import Handoff
from relay.lifecycle import transitions
from relay.lifecycle.ownership import neighbours_of
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import Finish, TaskRecord
from relay.state import agreed_queue, layout
from relay.state.edit import Edit
from relay.state.ids import allocate_ids
from relay.state.run_records import ApprovedChange, Note, Work
from relay.wording import first_few, with_moves
from relay.workspace.moves import Moves

# A labelled line of a log entry. One whose text is empty is left out.
Line = tuple[str, str]
_DIGESTS_KEPT = 100


def record_handoff(
    context: HandoffContext,
    edit: Edit,
    evidence: Sequence[Line],
    files: Sequence[str],
    moves: Moves,
    approved: Sequence[ApprovedChange] = (),
) -> str | None:
    """Write the handoff and give up the claim. Return the next task's id, if there is one."""
    tasks = edit.tasks
    if context.approved and context.commits_own_lines_only:
        tasks = context.approved.with_task_changes(tasks)
    if context.task:
        Queue(edit).require_not_held_by_others(context.task.id, context.caller)
        tasks = _with_task_updated(tasks, context.task.id, context.handoff)
    next_task = None
    if context.handoff.next_title:
        next_task, tasks = _with_next_task(edit, tasks, context.handoff)
    lines = _entry_lines(context, edit, [*evidence, *_review_lines(context, edit)], next_task)
    lines += _lines_about_files(files, moves)
    entry = LogEntry.new(context.model, context.task_id, context.outcome, lines, edit.log.language)
    edit.save(tasks, edit.log.add([entry]), fold=True)
    # After the log, so that a note is never forgotten before it is written there.
    _settle_run_state(context, edit, approved)
    _note_what_was_said(context, edit)
    return next_task.id if next_task else None


def _note_what_was_said(context: HandoffContext, edit: Edit) -> None:
    """Let a later command tell whether it repeats this handoff, or has more to say."""
    record = edit.run_state.handoff_digests
    recent = list((record.read() or {}).items())[-_DIGESTS_KEPT:]
    edit.store(record, dict([*recent, (context.handoff_id, context.handoff.digest)]))


def _with_task_updated(tasks: TaskList, task_id: str, handoff: Handoff) -> TaskList:
    task = tasks.by_id.get(task_id)
    if task is None or (task.finished and not handoff.done):  # It is archived, or was closed.
        return tasks
    if handoff.done:
        return tasks.put(transitions.as_finished(task, tasks.language))
    return tasks.put(transitions.as_paused(task, tasks.language, blocked=handoff.blocked))


def _with_next_task(edit: Edit, tasks: TaskList, handoff: Handoff) -> tuple[Task, TaskList]:
    given = {"Acceptance": handoff.next_acceptance, "Notes": handoff.next_notes}
    existing = _already_queued(edit, tasks, handoff.next_title)
    if existing is None:
        (task_id,) = allocate_ids(edit, local=None)
        task = Task.new(task_id, handoff.next_title).with_fields(given, tasks.language)
        return task, tasks.add([task])
    if existing.id not in tasks.by_id:  # It is archived.
        return existing, tasks
    missing = {label: text for label, text in given.items() if not existing.field(label.lower())}
    return existing, tasks.put(tasks.by_id[existing.id].with_fields(missing, tasks.language))


def _already_queued(edit: Edit, tasks: TaskList, title_or_id: str) -> Task | None:
    if re.fullmatch(r"[Tt]\d+", title_or_id):
        return edit.task(title_or_id)
    for task in tasks:
        if not task.finished and task.title == title_or_id:
            return task
    return None


def _review_lines(context: HandoffContext, edit: Edit) -> list[Line]:
    """Return the review of held work that is being approved; or say that a run's has none yet."""
    if context.task is None or not context.handoff.done:
        return []
    record = TaskRecord(edit, context.task.id)
    review = record.review
    if review and review.handoff == context.handoff_id:
        if context.approved and review.report.stops_the_work:
            by = context.approved.approval.by
            review = transitions.approve_in_spite_of_review(edit, context.task.id, review, by)
        return review.report.lines()
    lines = ReviewReport().lines() if review or record.attempts else []
    is_a_runs = (
        record.attempts and context.claim and context.claim.session == record.attempts.session
    )
    if review and not is_a_runs:  # Only a run has a repair checked.
        found = (
            f"A reviewer found in an earlier finish: {one.why}"
            for one in review.report.open_findings
        )
        lines += [("Risk", text) for text in found]
    return lines


def _entry_lines(
    context: HandoffContext,
    edit: Edit,
    evidence: Sequence[Line],
    next_task: Task | None,
) -> list[Line]:
    handoff = context.handoff
    # Notes made before the claim are the session's, and those made after it the task's.
    notes: list[Note] = []
    takeovers: list[str] = []
    for task_id in _works_ended(context):
        if work := TaskRecord(edit, task_id).work:
            notes += work.notes
            takeovers += work.takeovers
    texts = {note: note.for_entry_of(context.model) for note in notes}
    dead_ends = [texts[note] for note in notes if note.dead_end] + list(handoff.dead_ends)

    lines = [("Summary", handoff.summary), ("Blocked", handoff.blocked), *evidence]
    lines += [("Dead end", text) for text in dict.fromkeys(dead_ends)]
    risks = [texts[note] for note in notes if note.is_risk] + list(handoff.risks)
    lines += [("Risk", text) for text in dict.fromkeys(risks)]
    lines += [("Context", text) for text in handoff.context]
    lines += [("Note", texts[note]) for note in notes if not note.dead_end and not note.is_risk]
    lines += [("Takeover", text) for text in takeovers]
    if context.task and edit.branch_task:
        lines.append(("Built on", ", ".join(TaskRecord(edit, context.task.id).branch.built_on)))
    lines += [("Queued", task) for task in agreed_queue.added_in_a_worktree(edit)]
    if next_task and edit.find_task(next_task.id) is None:
        lines.append(("Queued", f"{next_task.id} {next_task.headline}"))
    lines.append(("Phase", handoff.phase))
    if next_task:
        lines.append(("Next", f"{next_task.id} {next_task.title}"))
    if context.task:
        lines.append(("Title", context.task.headline))
    if context.claim:
        lines.append(("Session", context.claim.session))
    lines.append(("Handoff", context.handoff_id))
    return lines


def _lines_about_files(files: Sequence[str], moves: Moves) -> list[Line]:
    """Return `Files`, which has every path since `reject` goes by it, and `Moved`."""
    paths = set(files)
    moved = [name for name in with_moves(files, moves) if name not in paths]
    return [
        (label, first_few([_printable(name) for name in names], 12))
        for label, names in (("Files", files), ("Moved", moved))
    ]


def _works_ended(context: HandoffContext) -> list[str | None]:
    """Return whose work ends: the task's, and the session's unless that is another's by now."""
    if context.approved and context.task and not context.claim:
        return [context.task_id]
    return list(dict.fromkeys((None, context.task_id)))


def _printable(path: str) -> str:
    """Return a file's name on one line, less any bytes that are not text."""
    return " ".join(path.encode(errors="replace").decode().split())


def _settle_run_state(
    context: HandoffContext, edit: Edit, approved: Sequence[ApprovedChange]
) -> None:
    handoff, task = context.handoff, context.task
    work = TaskRecord(edit, context.task_id).work or replace(context.work, task=context.task_id)
    if None in _works_ended(context):
        transitions.end_session(edit)
    if not handoff.gives_up:  # Parked work can still be approved.
        transitions.lift_hold(edit, context.name)
    if task and handoff.done:
        transitions.finish(edit, work, context.handoff_id, _where_finished(edit, work), approved)
    elif task:
        transitions.pause(edit, task.id, work, parked=handoff.summary if handoff.park else "")
    elif handoff.gives_up:
        transitions.update_work(edit, replace(work, notes=(), takeovers=()))
    if task and (handoff.done or not edit.branch_task) and not neighbours_of(Queue(edit), task.id):
        agreed_queue.forget(edit)


def _where_finished(edit: Edit, work: Work) -> Finish | None:
    if edit.repo is None or not edit.manifest.auto_commit:
        return None
    return Finish(edit.repo.branch() or f"{layout.BRANCH}{work.task}", work.base_branch or "")
