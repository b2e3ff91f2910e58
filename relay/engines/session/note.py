"""A checkpoint in the middle of a session."""

from dataclasses import dataclass, replace

from relay.documents.markdown import now
from relay.engines import arguments
from relay.engines.failures import sandbox_advice
from relay.engines.result import Result
from relay.engines.saved_work.uncommitted import save_uncommitted
from relay.errors import GitError, Refused
from relay.gate.baseline import work_without_a_record
from relay.gate.selection import Selection
from relay.lifecycle import transitions
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import TaskRecord
from relay.state.caller import Caller
from relay.state.claims import checkout_of
from relay.state.edit import editing
from relay.state.known_secrets import require_no_known_secret
from relay.state.project import Project, Root, open_project
from relay.state.run_records import Note, Work


@dataclass(frozen=True)
class Noted(Result):
    """`snapshot` is the ref that holds the uncommitted work, if there was any."""

    task: str | None
    dead_end: bool
    snapshot: str | None


def note(
    root: Root,
    text: str,
    *,
    dead_end: bool = False,
    task: str | None = None,
    model: str | None = None,
    session: str | None = None,
) -> Noted:
    """Keep a note for the next briefing and the handoff, and save the uncommitted work."""
    text = arguments.text("The note", text, required=True)
    with editing(open_project(root)) as edit:
        require_no_known_secret(edit, "The note", text)
        caller, queue = Caller(edit, model, session), Queue(edit)
        claims = queue.claims_of(caller)
        task_id = claims[0].task if claims else None
        if task:
            task_id = edit.task(task).id
        queue.require_not_held_by_others(task_id, caller)
        if task_id and edit.task(task_id).finished:
            message = f"{task_id} is finished, so no handoff would carry this."
            raise Refused(message, "Leave out --task.")
        author = claims[0].model if claims and not model else caller.model
        new_note = Note(when=now(), model=author, text=text, dead_end=dead_end)
        work = _work_to_note_in(edit, task_id)
        transitions.update_work(edit, replace(work, notes=(*work.notes, new_note)))
    claim = queue.claims.get(task_id or "")
    # The caller may sit in the main checkout while its work is in a worktree.
    checkout = checkout_of(edit, claim) if claim and claim.is_held_by(caller) else edit
    snapshot, notices = checkpoint(checkout, task_id)
    return Noted(task=task_id, dead_end=dead_end, snapshot=snapshot, notices=notices)


def _work_to_note_in(project: Project, task: str | None) -> Work:
    if work := TaskRecord(project, task).work:
        return work
    # Not `begin_work`, which would take this session's own changes for someone else's.
    session = TaskRecord(project, None).work or work_without_a_record(project.repo)
    return replace(session, task=task, notes=())


def checkpoint(project: Project, task: str | None) -> tuple[str | None, tuple[str, ...]]:
    """Save the working tree under `refs/relay/`. Return the ref, and what was not saved."""
    if project.repo is None:
        return None, (f"No snapshot was taken: {project.why_no_git}.",)
    everything, name = Selection(Work(), everything=True), TaskRecord(project, task).name
    try:
        saved = save_uncommitted(project, everything, reason="checkpoint", name=name)
    except GitError as error:
        notice = f"No snapshot was taken. {error.message} {sandbox_advice(error.message)}"
        return None, (notice.rstrip(),)
    return saved.ref or None, tuple(saved.omissions("Left out of the snapshot"))
