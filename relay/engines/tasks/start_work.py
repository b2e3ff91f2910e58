"""Begin or resume the work on a task that has just been claimed, here or in its worktree."""

from dataclasses import replace
from pathlib import Path

from relay.documents.markdown import now
from relay.documents.tasks import Task
from relay.errors import RelayError
from relay.lifecycle import transitions
from relay.lifecycle.ownership import other_claims
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import TaskRecord, all_held, work_so_far
from relay.state import agreed_queue, conversations, shared_claims, uncleared_work
from relay.state.claims import Claim
from relay.state.edit import Edit, editing
from relay.state.project import Project
from relay.state.run_records import Work


def start_work_here(
    edit: Edit, task_id: str, previous: Claim | None, claim: Claim
) -> tuple[Work, list[str]]:
    """Mark the task as claimed in this checkout, and record its holder. Return notices too."""
    queue = Queue(edit)
    at_work = [one for one in other_claims(queue, None) if one.task not in queue.held]
    is_agreed = edit.branch_task or any(one.checkout == claim.checkout for one in at_work)
    set_aside = _make_way(edit, task_id)
    edit = edit.and_then()
    task = edit.task(task_id)
    is_first_claim = TaskRecord(edit, task_id).work is None
    work, notices = _change_holder(work_so_far(edit, task), previous, claim)
    if reason := task.field("blocked"):
        notices.append(f"It was blocked, and no longer is: {reason}")
    if is_first_claim:
        uncleared_work.keep_only(edit, work.dirty)
    transitions.mark_as_claimed(edit, task, claim.model)
    transitions.update_work(edit, work)
    # While an agent is at work here, claiming again must not excuse what it has changed.
    if not is_agreed and not TaskRecord(edit, task_id).held:
        agreed_queue.take_as_it_stands(edit)
    return work, notices + set_aside


def start_work_in_worktree(
    source: Project, task: Task, previous: Claim | None, claim: Claim
) -> tuple[Work, list[str]]:
    """Fill the claim's worktree from `source`, and record the work there."""
    from relay.engines.branches.worktree import bring_task, catch_up, furnish, is_unfilled

    root = Path(claim.checkout)
    is_new = is_unfilled(root)
    try:
        notices = furnish(source, root)
        notices += catch_up(source, root, task.id)
    except (RelayError, OSError):
        _undo_claim(source, claim, previous)
        raise
    with editing(Project(root)) as edit:
        work, branch = work_so_far(edit, task), TaskRecord(edit, task.id).branch
        work = replace(work, base_branch=source.require_repo().branch() or work.base_branch)
        # A new branch inherits what it starts from, whatever an earlier one did.
        if is_new and branch.start and (branch.built_on or work.checkout != str(edit.main_root)):
            work = replace(work, baseline=branch.start)
        work, holder_notices = _change_holder(work, previous, claim)
        unblocked = transitions.as_blocked(task, "", source.tasks.language)
        bring_task(edit, source, unblocked, claim.model)
        transitions.update_work(edit, work)
        if is_new or agreed_queue.read(edit) is None:
            agreed_queue.take_as_it_stands(edit)
    return work, notices + holder_notices


def _undo_claim(project: Project, claim: Claim, previous: Claim | None) -> None:
    """Undo a claim whose worktree could not be filled, so that the command can be repeated."""
    from relay.engines.branches.worktree import is_unfilled, remove_unfilled

    with editing(project) as edit:
        if previous and previous.session and not previous.expired:
            transitions.update_claim(edit, previous)
        else:
            transitions.end_claim(edit, claim.task)
        unpublish(edit, claim)
    if is_unfilled(Path(claim.checkout)):
        remove_unfilled(project, Path(claim.checkout))


def unpublish(edit: Edit, claim: Claim) -> None:
    """Remove the claim from the remote, if it got there."""
    shared_claims.withdraw(edit, claim.task, claim.session)  # Failing that, the lease expires.


def _change_holder(work: Work, previous: Claim | None, claim: Claim) -> tuple[Work, list[str]]:
    """Return the work with its new holder, and what that holder should know."""
    work = conversations.with_transcript(replace(work, parked=""), claim.transcript)
    ousted = dict(work.ousted)
    ousted.pop(claim.session, None)
    if previous is None or previous.session == claim.session:
        return replace(work, ousted=ousted), []
    ousted[previous.session] = f"{claim.model} at {now()}"
    work = replace(work, ousted=ousted)
    if previous.model == claim.model and not previous.expired:
        return work, [f"Resumed the claim of an earlier {claim.model} session."]
    lease = "had expired" if previous.expired else "was still running"
    event = f"{claim.model} took over from {previous.model} at {now()}; the lease {lease}"
    return replace(work, takeovers=(*work.takeovers, event)), [f"{event}."]


def _make_way(edit: Edit, task: str) -> list[str]:
    if not all_held(edit):  # Nearly always, and then the gate need not be imported.
        return []
    from relay.engines.saved_work.held import make_way_for

    return make_way_for(edit, task)
