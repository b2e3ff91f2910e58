"""The one clean-up of the run state when a task is done or dropped."""

from dataclasses import replace

from relay.documents.markdown import now
from relay.state.claims import remove_claim
from relay.state.edit import Edit
from relay.state.held import read_held
from relay.state.run_records import Note
from relay.state.work import read_work, write_work


def close_task(edit: Edit, task: str, *, dropped: bool = False) -> None:
    if dropped:
        # Its record of work stays: no log entry has its notes, and reopening the task must not
        # give it a new baseline.
        _keep_held_dead_ends(edit, task)
    else:
        edit.forget(edit.run_state.work(task))
    remove_claim(edit, task)
    edit.forget(edit.run_state.held(task))
    edit.forget(edit.run_state.allowance(task))
    edit.forget(edit.run_state.last_failure(task))


def _keep_held_dead_ends(edit: Edit, task: str) -> None:
    held, work = read_held(edit, task), read_work(edit, task)
    if held is None or work is None:
        return
    dead_ends = held.handoff.get("dead_ends") or ()
    notes = [Note(when=now(), model=held.model, text=text, dead_end=True) for text in dead_ends]
    write_work(edit, replace(work, notes=(*work.notes, *notes)))
