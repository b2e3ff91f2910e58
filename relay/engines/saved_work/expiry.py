"""When saved work is no longer needed."""

from relay.documents.tasks import DROPPED
from relay.engines.branches.unmerged_work import is_snapshot_merged
from relay.engines.saved_work.store import SavedWork
from relay.lifecycle.queue import Queue


def why_keep(queue: Queue, saved: SavedWork) -> str:
    """Return the reason to keep saved work, or nothing if `relay clean` may remove it."""
    project = queue.project
    if user := project.require_repo().checkout.using(saved.ref.removeprefix("refs/heads/")):
        return f"it is checked out in {user.top}"
    task = project.find_task(saved.name)
    # Once it is approved or rejected, held work is kept elsewhere. That of a dropped task is not.
    if saved.reason == "held" and not (task and task.mark == DROPPED):
        return "it is held for a person" if saved.name in queue.held else ""
    # These are outdated when the task is closed; a parked attempt may differ from what finished it.
    if saved.reason in ("checkpoint", "rejected") and task and task.finished:
        return ""
    if saved.reason == "rejected" and task:
        return f"it was rejected, and the next attempt at {task.id} may start from it"
    return "" if is_snapshot_merged(project, saved.ref) else "it has unmerged work"
