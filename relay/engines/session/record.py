"""Write a handoff into TASKS and LOG."""

import re
from collections.abc import Sequence
from dataclasses import replace

from relay.documents.log import Entry
from relay.documents.markdown import today
from relay.documents.tasks import DONE, OPEN, Task, TaskList, ids_in
from relay.engines.session.context import Ending
from relay.state.claims import remove_claim
from relay.state.edit import Edit
from relay.state.ids import allocate_ids
from relay.state.queue import Queue
from relay.state.work import forget_work, read_work, write_work
from relay.wording import first_few


def record(
    ending: Ending, edit: Edit, evidence: Sequence[tuple[str, str]], files: Sequence[str]
) -> str | None:
    """Write the handoff and give up the claim. Return the next task's id, if there is one."""
    handoff, tasks = ending.handoff, edit.tasks
    if ending.task:
        Queue(edit).require_not_held_by_others(ending.task.id, ending.caller)
        tasks = _with_task_updated(ending, edit)
        remove_claim(edit, ending.task.id)
    following, tasks = _with_next_task(ending, edit, tasks)
    names = dict.fromkeys((None, ending.task_id))
    records = list(filter(None, (read_work(edit, name) for name in names)))
    notes = [note for work in records for note in work.notes]
    dead_ends = dict.fromkeys([*(n.text for n in notes if n.dead_end), *handoff.dead_ends])
    shown = [" ".join(path.encode(errors="replace").decode().split()) for path in files]
    fields = [
        ("Summary", handoff.summary),
        ("Blocked", handoff.blocked),
        *evidence,
        *(("Dead end", text) for text in dead_ends),
        *(("Risk", text) for text in handoff.risks),
        *(("Context", text) for text in handoff.context),
        *(("Note", note.text) for note in notes if not note.dead_end),
        *(("Takeover", text) for work in records for text in work.takeovers),
        ("Phase", handoff.phase),
        ("Next", f"{following.id} {following.title}" if following else ""),
        ("Title", ending.task.headline if ending.task else ""),
        ("Session", ending.claim.session if ending.claim else ""),
        ("Files", first_few(shown, 12)),
    ]
    entry = Entry.new(ending.model, ending.task_id, ending.outcome, fields, edit.log.language)
    edit.save(tasks, edit.log.add([entry]), fold=True)
    _settle_records(ending, edit)
    return following.id if following else None


def _with_task_updated(ending: Ending, edit: Edit) -> TaskList:
    assert ending.task is not None
    task, handoff = edit.task(ending.task.id), ending.handoff
    if task.id not in edit.tasks.by_id or (task.finished and not handoff.done):
        return edit.tasks
    task = task.with_mark(DONE, today()) if handoff.done else task.with_mark(OPEN)
    return edit.tasks.put(task.with_fields({"Blocked": handoff.blocked}, edit.tasks.language))


def _with_next_task(ending: Ending, edit: Edit, tasks: TaskList) -> tuple[Task | None, TaskList]:
    title = ending.handoff.next_title
    if not title:
        return None, tasks
    named = ids_in(title) if re.fullmatch(r"[Tt]\d+", title) else []
    queued = (task for task in tasks if not task.finished and task.title == title)
    existing = edit.task(named[0]) if named else next(queued, None)
    given = {"Acceptance": ending.handoff.next_acceptance, "Notes": ending.handoff.next_notes}
    if existing is None:
        task = Task.new(allocate_ids(edit, local=None)[0], title).with_fields(given, tasks.language)
        return task, tasks.add([task])
    if existing.id not in tasks.by_id:
        return existing, tasks
    missing = {label: text for label, text in given.items() if not existing.field(label.lower())}
    return existing, tasks.put(tasks.by_id[existing.id].with_fields(missing, tasks.language))


def _settle_records(ending: Ending, edit: Edit) -> None:
    """Unfinished work keeps its baseline, so that giving up cannot move it."""
    stored = read_work(edit, ending.task_id) or replace(ending.work, task=ending.task_id)
    forget_work(edit, None)
    if ending.handoff.done:
        forget_work(edit, ending.task_id)
    elif ending.task or ending.handoff.gives_up:
        write_work(edit, replace(stored, notes=(), takeovers=()))
