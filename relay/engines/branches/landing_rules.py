"""Whether a finished task may land. The task as it stands in the main checkout decides."""

from relay.documents.tasks import DROPPED
from relay.engines.branches.own_work import is_done_at
from relay.errors import Refused
from relay.lifecycle import actions
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import TaskRecord
from relay.state.project import Project
from relay.state.shared_claims import finished_elsewhere
from relay.wording import first_few


def not_finished_here(main: Project, task: str) -> Refused:
    """Return the refusal for a task that no branch of this clone has finished."""
    if elsewhere := finished_elsewhere(main).get(task):
        return Refused(
            f"{task} was finished in another clone, on {elsewhere}.", actions.pull(elsewhere).hint
        )
    if task in Queue(main).held:
        return _held(task)
    return Refused(
        f"{task} is not finished on any branch here.",
        f"Run `relay session end --done {task}` in its worktree first.",
    )


def require_still_wanted(main: Project, task_id: str, branch: str) -> None:
    """Refuse a task that a person has since dropped, blocked, rejected or put after another.

    So too one that its reviewer has stopped.
    """
    task, queue, record = main.find_task(task_id), Queue(main), TaskRecord(main, task_id)
    if task is None:
        # A task that was added on the branch itself has never been here.
        start = record.branch.start and main.require_repo().resolve(record.branch.start)
        if start and main.at(start).find_task(task_id):
            raise Refused(f"{task_id} was deleted from TASKS.md.", "Put it back to land its work.")
        return
    if task.mark == DROPPED:
        raise Refused(f"{task_id} was dropped.", f"Its work stays on {branch}; nothing has landed.")
    if task.finished:
        return
    redo = f"Run `relay claim {task_id}` and finish it in its worktree, or `relay run {task_id}`."
    if fallen := queue.outdated.get(task_id):
        waiting = queue.waiting_for(task)
        raise Refused(
            f"{task_id} was built on work of {first_few(fallen)} that no longer stands.",
            actions.look_at(waiting[0]).hint if waiting else redo,
        )
    # The branch stays after `reject --keep-code` or a reopening, and still says that it is done.
    has_a_finish = record.finish or task_id in finished_elsewhere(main)
    if not has_a_finish and (task.field("rejected") or record.branch.is_withdrawn):
        if task_id in queue.held:
            raise _held(task_id)
        what = "rejected" if task.field("rejected") else "reopened"
        raise Refused(f"{task_id} was {what}, and has not been finished again.", redo)
    if (report := queue.review_of(task)).stops_the_work:
        raise Refused(f"{task_id} is {report.objection}", actions.approve(task_id).hint)
    if reason := task.field("blocked"):
        raise Refused(f"{task_id} is blocked: {reason}", actions.unblock(task_id).hint)
    built_on = [one for one in record.branch.built_on if not main.task(one).finished]
    tip = f"refs/heads/{branch}"
    others = [one for one in queue.waiting_for(task) if not is_done_at(main, one, tip)]
    if earlier := list(dict.fromkeys([*built_on, *others])):
        raise Refused(
            f"{task_id} lands after {first_few(earlier)}.", actions.look_at(earlier[0]).hint
        )


def require_others_still_wanted(main: Project, task: str, branch: str, others: list[str]) -> None:
    """Refuse a branch that would bring along the finish of another task which may not land."""
    for other in others:
        try:
            require_still_wanted(main, other, branch)
        except Refused as refusal:
            raise Refused(
                f"{branch} also has the work of {other}, which may not land: {refusal.message}",
                f"Take that work off the branch with `git revert`, or have {task} done again: "
                f"`{actions.reject(task).command}`.",
            ) from None


def _held(task: str) -> Refused:
    return Refused(f"{task} is held for a person.", actions.approve(task).hint)
