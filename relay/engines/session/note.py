"""A checkpoint in the middle of a session."""

from dataclasses import dataclass, replace

from relay.documents.markdown import now
from relay.engines import arguments
from relay.engines.result import Result
from relay.engines.session.save_work import save_work
from relay.errors import GitError, Refused
from relay.gate.baseline import work_without_a_record
from relay.gate.selection import Selection
from relay.state.caller import Caller
from relay.state.edit import editing
from relay.state.parked import NOTES
from relay.state.project import Project, Root, open_project
from relay.state.queue import Queue
from relay.state.run_records import Note, Work
from relay.state.work import read_work, work_name, write_work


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
    text = arguments.text("The note", text, required=True)
    with editing(open_project(root)) as edit:
        caller, queue = Caller(edit, model, session), Queue(edit)
        mine = queue.held_by(caller)
        id = edit.task(task).id if task else next((claim.task for claim in mine), None)
        queue.require_not_held_by_others(id, caller)
        if id and edit.task(id).finished:
            raise Refused(f"{id} is finished, so no handoff would carry this.", "Leave out --task.")
        # Not `begin_work`: what is dirty by now is this session's own.
        work = read_work(edit, id) or replace(
            read_work(edit, None) or work_without_a_record(edit.repo), task=id, notes=()
        )
        author = mine[0].model if mine and not model else caller.model
        write_work(edit, replace(work, notes=(*work.notes, Note(now(), author, text, dead_end))))
    ref, notices = checkpoint(edit, id)
    return Noted(id, dead_end, ref, notices=notices)


def checkpoint(project: Project, task: str | None) -> tuple[str | None, tuple[str, ...]]:
    """Save the working tree under `refs/relay/`. Return the ref, and what was not saved."""
    if project.repo is None:
        return None, (f"No snapshot was taken: {project.why_no_git}.",)
    ref = NOTES + work_name(project, task)
    try:
        saved = save_work(
            project, Selection(Work(), everything=True), ref=ref, message="Checkpoint\n"
        )
    except GitError as error:
        return None, (f"No snapshot was taken. {error.message}",)
    return saved.ref or None, tuple(saved.omissions("Left out of the snapshot"))
