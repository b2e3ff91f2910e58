"""A `session end` that is repeated, as by a client that timed out, is answered and not redone."""

from relay.documents.log import LogEntry
from relay.documents.tasks import DROPPED, Task
from relay.engines.session.context import HandoffContext
from relay.engines.session.handoff import Ended
from relay.errors import Refused
from relay.gate.candidate import Candidate
from relay.gate.receipt import Receipt
from relay.state import history
from relay.state.project import Project


def of_a_finished_task(context: HandoffContext) -> Ended | None:
    """The answer to `--done` for a task that is ticked. None if the gate has yet to judge it."""
    task, project = context.task, context.project
    if task is None or not context.handoff.done or not task.finished:
        return None
    is_dropped = task.mark == DROPPED
    if not is_dropped and _awaits_its_commit(project, task):
        return None
    if entry := context.earlier_entry():
        return _already_recorded(context, entry)
    if is_dropped or _has_evidence(project, task):
        raise Refused(
            f"{task.id} is already {'dropped' if is_dropped else 'done'}, "
            "so this handoff was not recorded.",
            f"Use --maintenance for follow-up work, or `relay task edit {task.id} --reopen`.",
        )
    return None  # It was ticked by hand, and the gate can still supply the evidence.


def with_no_new_work(context: HandoffContext, candidate: Candidate) -> Ended | None:
    """The answer to any other handoff that is in the log, if nothing has changed since."""
    if context.claim or candidate.snapshot.taken:
        return None
    if entry := context.earlier_entry():
        return _already_recorded(context, entry)
    return None


def _awaits_its_commit(project: Project, task: Task) -> bool:
    """Whether the files say done and no commit does, as when a rollback had to leave them."""
    if project.repo is None or not project.manifest.auto_commit or not project.repo.head():
        return False
    committed = project.at("HEAD").find_task(task.id)
    return committed is None or not committed.finished


def _has_evidence(project: Project, task: Task) -> bool:
    has_a_receipt = any(entry.task == task.id and entry.has_receipt for entry in project.entries)
    return has_a_receipt and task not in history.done_without_receipt(project)


def _already_recorded(context: HandoffContext, entry: LogEntry) -> Ended:
    commit = None
    if repo := context.project.repo:
        trailer = f"^Relay-Task: {context.task_id}$" if context.task else "^Relay-Gate: "
        if found := repo.log("-1", f"--grep={trailer}"):
            commit = found[0].id
    return Ended(
        task=context.task_id,
        outcome=context.outcome,
        commit=commit,
        receipt=entry.receipt,
        evidence=Receipt.of(entry).evidence if entry.receipt else None,
        notices=("This handoff was already recorded, so nothing has changed.",),
    )
