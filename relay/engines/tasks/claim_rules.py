"""Which task a claim is for, and whether it may be had."""

from typing import NamedTuple

from relay.documents.tasks import Task
from relay.errors import Refused
from relay.state import ownership
from relay.state.caller import Caller
from relay.state.claims import Claim
from relay.state.history import diverging_sessions
from relay.state.queue import Queue, held_by_another


class Request(NamedTuple):
    caller: Caller
    resume: bool
    takeover: bool
    owns: tuple[str, ...]

    def owns_for(self, task: Task, previous: Claim | None = None) -> tuple[str, ...]:
        """What was asked for; else what the last holder had, or the task's `Owns` line."""
        planned = tuple(filter(None, map(str.strip, task.field("owns").split(","))))
        return self.owns or (previous.owns if previous else ()) or planned


def choose(queue: Queue, request: Request) -> Task:
    project = queue.project
    if request.resume or request.takeover:
        return _only_claimed_task(queue, request)
    stuck = {entry.task for entry in diverging_sessions(project)}
    sound = [task for task in queue.ready if task.id not in stuck]
    free = (
        task for task in sound if not ownership.overlapping(queue, task.id, request.owns_for(task))
    )
    if best := next(free, None) or next(iter(sound), None):
        return best
    if queue.ready:
        raise _diverging(stuck)
    if unfinished := sum(not task.finished for task in project.tasks):
        raise Refused(
            f"No task is ready: all {unfinished} left are claimed, blocked, waiting or unmerged.",
            "See `relay task list`, and try again when another agent has finished.",
        )
    raise Refused("No task is ready: the queue is empty.", 'Add one with `relay task add "Title"`.')


def require_claimable(queue: Queue, task: Task, request: Request) -> Claim | None:
    """Refuse a task that cannot be claimed; return the claim that is to be replaced."""
    project, caller = queue.project, request.caller
    if (branch := queue.unmerged.get(task.id)) and not request.takeover:
        raise Refused(
            f"{task.id} is finished on the branch {branch}, which is not merged here yet.",
            f"Merge or pull it, or run `relay land {task.id}`. To do it anew, add --takeover.",
        )
    if task.finished:
        raise Refused(f"{task.id} is {queue.status(task)}.", "Run `relay claim` for a ready task.")
    if waiting := queue.waiting_for(task):
        raise Refused(
            f"{task.id} waits for {', '.join(waiting)}.",
            f"Finish that first, or change the order with `relay task edit {task.id} --after …`.",
        )
    if project.manifest.rules.get("R7") == "error" and (stuck := diverging_sessions(project)):
        raise _diverging({entry.task for entry in stuck})
    if claim := queue.live_claim(task.id):
        is_own = caller.session and caller.session == claim.session
        if not (is_own or request.takeover or (request.resume and claim.model == caller.model)):
            raise held_by_another(claim, caller)
    previous = queue.claims.get(task.id)
    ownership.require_no_overlap(queue, task.id, request.owns_for(task, previous))
    return previous


def _only_claimed_task(queue: Queue, request: Request) -> Task:
    claims = [
        c for c in queue.claims.values() if request.takeover or c.model == request.caller.model
    ]
    here = [claim for claim in claims if claim.checkout == str(queue.project.root)] or claims
    if len(here) != 1:
        held = ", ".join(f"{claim.task} ({claim.model})" for claim in claims[:10]) or "none"
        raise Refused(f"Which task? The claims to choose from: {held}.", "Name the task.")
    return queue.project.task(here[0].task)


def _diverging(tasks: set[str | None]) -> Refused:
    return Refused(
        f"The last three sessions ({', '.join(sorted(map(str, tasks)))}) all ended unfinished.",
        "Stop and ask a person to rethink the work. They can run `relay approve` to go on.",
    )
