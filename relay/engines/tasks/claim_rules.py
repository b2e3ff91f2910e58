"""Which task a claim is for, and whether it may be had."""

from typing import NamedTuple

from relay.documents.tasks import Task
from relay.errors import Refused
from relay.lifecycle import ownership
from relay.lifecycle.queue import Queue, held_by_another
from relay.state.caller import Caller
from relay.state.claims import Claim
from relay.state.history import diverging_sessions
from relay.state.patterns import from_the_top
from relay.state.project import Project
from relay.wording import first_few


class Request(NamedTuple):
    """Who wants to claim a task, and with which options."""

    caller: Caller
    resume: bool
    takeover: bool
    owns: tuple[str, ...]
    for_a_run: bool = False

    def owns_for(
        self, project: Project, task: Task, previous: Claim | None = None
    ) -> tuple[str, ...]:
        """What was asked for; else what the last holder had, or the task's `Owns` line."""
        if self.owns:
            return self.owns
        if previous and previous.owns:
            return previous.owns
        patterns = (pattern.strip().strip("`") for pattern in task.field("owns").split(","))
        return tuple(from_the_top(project, pattern) for pattern in patterns if pattern)

    def may_replace(self, claim: Claim) -> bool:
        """Whether the caller may have a task on which this claim is still live."""
        if self.takeover:
            return True
        if self.caller.session and self.caller.session == claim.session:
            return True
        return self.resume and claim.model == self.caller.model


def choose(queue: Queue, request: Request) -> Task:
    """The task for a claim that names none."""
    if request.resume or request.takeover:
        return _only_claimed_task(queue, request)
    stuck = {entry.task for entry in diverging_sessions(queue.project)}
    for task in queue.ready_one_by_one():
        owns = request.owns_for(queue.project, task)
        if task.id not in stuck and not ownership.overlapping(queue, task.id, owns):
            return task
    if candidates := [task for task in queue.ready if task.id not in stuck]:
        # `require_claimable` refuses it, and names the files that overlap.
        return candidates[0]
    if queue.ready:
        raise _diverging(stuck)
    if unfinished := sum(not task.finished for task in queue.project.tasks):
        raise Refused(
            f"No task is ready: all {unfinished} left are claimed, held, blocked, waiting or "
            "unlanded.",
            "See `relay task list`, and try again when another agent has finished.",
        )
    fix = 'Add one with `relay task add "Title"`, or plan SPEC.md with `relay session start`.'
    raise Refused("No task is ready: the queue is empty.", fix)


def require_claimable(queue: Queue, task: Task, request: Request) -> Claim | None:
    """Refuse a task that cannot be claimed; return the claim that is to be replaced."""
    project = queue.project
    standing = queue.standing(task)
    if (unmerged := queue.unmerged.get(task.id)) and not request.takeover:
        raise Refused(
            f"{task.id} is finished on the branch {unmerged.branch}, which is not merged here yet.",
            f"{standing.actions[0].hint} To do it anew, add --takeover.",
        )
    if task.finished:
        raise Refused(f"{task.id} is {standing.name}.", "Run `relay claim` for a ready task.")
    if waiting := queue.unavailable_to(task) if request.for_a_run else queue.lacking(task):
        raise Refused(
            f"{task.id} waits for {first_few(waiting)}.",
            f"Finish that first, or change the order with `relay task edit {task.id} --after …`.",
        )
    # As an error, the rule against diverging sessions stops every claim.
    if project.manifest.rules.get("R7") == "error":
        stuck = {entry.task for entry in diverging_sessions(project)}
        if stuck:
            raise _diverging(stuck)
    claim = queue.live_claim(task.id)
    if claim and not request.may_replace(claim):
        raise held_by_another(claim, request.caller)
    previous = queue.claims.get(task.id)
    ownership.require_no_overlap(queue, task.id, request.owns_for(project, task, previous))
    return previous


def _only_claimed_task(queue: Queue, request: Request) -> Task:
    """The task to resume or take over, if there is just one. This checkout's claims come first."""
    claims = list(queue.claims.values())
    if not request.takeover:
        claims = [claim for claim in claims if claim.model == request.caller.model]
    in_this_checkout = [claim for claim in claims if claim.checkout == str(queue.project.root)]
    candidates = in_this_checkout or claims
    if len(candidates) != 1:
        held = ", ".join(f"{claim.task} ({claim.model})" for claim in claims[:10]) or "none"
        raise Refused(f"Which task? The claims to choose from: {held}.", "Name the task.")
    return queue.project.task(candidates[0].task)


def _diverging(tasks: set[str | None]) -> Refused:
    return Refused(
        f"The last three sessions ({', '.join(sorted(map(str, tasks)))}) all ended unfinished.",
        "Stop and ask a person to rethink the work. They can run `relay approve` to go on.",
    )
