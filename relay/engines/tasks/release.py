"""Give a claimed task back."""

from dataclasses import dataclass, replace

from relay.documents.tasks import Task
from relay.engines.result import Result
from relay.engines.tasks.views import TaskView
from relay.lifecycle import transitions
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import TaskRecord
from relay.state import shared_claims
from relay.state.caller import Caller
from relay.state.claims import Claim
from relay.state.edit import Edit, editing
from relay.state.project import Project, Root, open_project


@dataclass(frozen=True)
class Released(Result):
    """A task as it stands after it was given back."""

    task: TaskView


def release_task(
    root: Root,
    task: str,
    *,
    model: str | None = None,
    session: str | None = None,
    force: bool = False,
) -> Released:
    """Give a task back. Its notes and baseline stay for the next holder."""
    project = open_project(root)
    notices = shared_claims.refresh(project)
    with editing(project) as edit:
        found = edit.task(task)
        queue = Queue(edit)
        caller = Caller(edit, model, session)
        claim = queue.claims.get(found.id)
        if not force and not _is_callers_worktree_claim(edit, found, claim, caller):
            queue.require_not_held_by_others(found.id, caller)
        elif claim and not claim.is_held_by(caller):
            _record_forced_release(edit, found, claim, caller)
        transitions.release(edit, found)
    if claim:
        notices += shared_claims.withdraw(project, found.id, claim.session)
    else:
        if force:
            notices += shared_claims.withdraw(project, found.id, None)
        notices.append(f"{found.id} was not claimed.")
    after = Project(edit.root)
    return Released(task=TaskView.of(after.task(found.id), Queue(after)), notices=tuple(notices))


def _is_callers_worktree_claim(
    project: Project, task: Task, claim: Claim | None, caller: Caller
) -> bool:
    """Whether a caller with no session is of the model that claimed the task into a worktree."""
    if claim is None or caller.session:
        return False
    return claim.model == caller.model and project.has_worktree_for(task.id)


def _record_forced_release(edit: Edit, task: Task, claim: Claim, caller: Caller) -> None:
    """Keep who released the task, so that its holder can be told."""
    if work := TaskRecord(edit, task.id).work:
        ousted = {**work.ousted, claim.session: f"{caller.model}, who released it"}
        transitions.update_work(edit, replace(work, ousted=ousted))
