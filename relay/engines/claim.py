"""Claim and release tasks."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from relay.documents.markdown import now
from relay.documents.tasks import CLAIMED, OPEN, Task
from relay.engines import arguments
from relay.engines.result import Result
from relay.engines.tasks import TaskView
from relay.errors import Refused, RelayError
from relay.state.caller import Caller
from relay.state.claims import Claim, remove_claim, write_claim
from relay.state.edit import Edit, editing
from relay.state.history import diverging_sessions
from relay.state.project import Project, Root, open_project
from relay.state.queue import Queue, held_by_another
from relay.state.work import Note, Work, begin_work, read_work, write_work


@dataclass(frozen=True)
class Claimed(Result):
    task: TaskView
    session: str
    model: str
    ttl_minutes: float
    notes: tuple[Note, ...] = ()
    worktree: str | None = None


@dataclass(frozen=True)
class Released(Result):
    task: TaskView


def claim_task(
    root: Root,
    task: str | None = None,
    *,
    model: str | None = None,
    session: str | None = None,
    ttl_minutes: float | None = None,
    resume: bool = False,
    takeover: bool = False,
    local: bool = False,
    worktree: bool | None = None,
    owns: Sequence[str] = (),
) -> Claimed:
    """Become the holder of a task; with none named, of the best ready one."""
    project = open_project(root)
    caller = Caller(project, model, session)
    ttl = project.manifest.ttl_minutes if ttl_minutes is None else ttl_minutes
    if not 0 < ttl < 1e9:
        raise RelayError("The lease must be a positive number of minutes.", "Correct --ttl.")
    session = arguments.text("The session", caller.session) or os.urandom(6).hex()
    with editing(project) as edit:
        queue = Queue(edit)
        chosen = edit.task(task) if task else _choose(queue, caller, resume, takeover)
        previous = _require_claimable(queue, chosen, caller, resume, takeover)
        started = time.time()
        claim = Claim(chosen.id, caller.model, started, ttl, session, str(edit.root), started)
        work, notices = _succeed(
            read_work(edit, chosen.id) or begin_work(edit, chosen), previous, claim
        )
        if reason := chosen.field("blocked"):
            notices.append(f"It was blocked, and no longer is: {reason}")
        chosen = chosen.with_fields({"Blocked": ""}, edit.tasks.language)
        edit.save(edit.tasks.put(chosen.with_mark(CLAIMED, f"{claim.model}, {now()}")))
        write_claim(edit, claim)
        write_work(edit, work)
    view = replace(TaskView.of(chosen, queue), status="claimed", holder=claim.model)
    return Claimed(view, session, claim.model, ttl, work.notes, notices=tuple(notices))


def release_task(
    root: Root,
    task: str,
    *,
    model: str | None = None,
    session: str | None = None,
    force: bool = False,
) -> Released:
    """Give a task back. Its notes and baseline stay for the next holder."""
    with editing(open_project(root)) as edit:
        found, queue, caller = edit.task(task), Queue(edit), Caller(edit, model, session)
        claim = queue.claims.get(found.id)
        if not force:
            queue.require_not_held_by_others(found.id, caller)
        elif claim and not claim.is_held_by(caller) and (work := read_work(edit, found.id)):
            ousted = {**work.ousted, claim.session: f"{caller.model}, who released it"}
            write_work(edit, replace(work, ousted=ousted))
        release(edit, found)
    after = Project(edit.root)
    notices = () if claim else (f"{found.id} was not claimed.",)
    return Released(TaskView.of(after.task(found.id), Queue(after)), notices=notices)


def release(edit: Edit, task: Task) -> None:
    remove_claim(edit, task.id)
    if task.mark == CLAIMED:
        edit.save(edit.tasks.put(task.with_mark(OPEN)))


def _choose(queue: Queue, caller: Caller, resume: bool, takeover: bool) -> Task:
    project = queue.project
    if resume or takeover:
        claims = [c for c in queue.claims.values() if takeover or c.model == caller.model]
        here = [claim for claim in claims if claim.checkout == str(project.root)] or claims
        if len(here) != 1:
            held = ", ".join(f"{claim.task} ({claim.model})" for claim in claims[:10]) or "none"
            raise Refused(f"Which task? The claims to choose from: {held}.", "Name the task.")
        return project.task(here[0].task)
    stuck = {entry.task for entry in diverging_sessions(project)}
    if best := next((task for task in queue.ready if task.id not in stuck), None):
        return best
    if queue.ready:
        raise _diverging(stuck)
    unfinished = sum(queue.status(task) not in ("done", "dropped") for task in project.tasks)
    if unfinished:
        raise Refused(
            f"No task is ready: all {unfinished} unfinished are claimed, blocked or waiting.",
            "See `relay task list`, and try again when another agent has finished.",
        )
    raise Refused("No task is ready: the queue is empty.", 'Add one with `relay task add "Title"`.')


def _require_claimable(
    queue: Queue, task: Task, caller: Caller, resume: bool, takeover: bool
) -> Claim | None:
    """Refuse a task that cannot be claimed; return the claim that is to be replaced."""
    project = queue.project
    if branch := queue.unmerged.get(task.id):
        raise Refused(
            f"{task.id} is finished on the branch {branch}, which is not merged here yet.",
            f"Run `relay land {task.id}` or merge that branch.",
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
        if not (is_own or takeover or (resume and claim.model == caller.model)):
            raise held_by_another(claim, caller)
    return queue.claims.get(task.id)


def _succeed(work: Work, previous: Claim | None, claim: Claim) -> tuple[Work, list[str]]:
    """The record of the work with a new holder, and what that holder should know."""
    ousted = {old: taker for old, taker in work.ousted.items() if old != claim.session}
    if previous is None or previous.session == claim.session:
        return replace(work, ousted=ousted), []
    ousted[previous.session] = f"{claim.model} at {now()}"
    if previous.model == claim.model and not previous.expired:
        return replace(work, ousted=ousted), [
            f"Resumed the claim of an earlier {claim.model} session."
        ]
    lease = "had expired" if previous.expired else "was still running"
    event = f"{claim.model} took over from {previous.model} at {now()}; the lease {lease}"
    return replace(work, ousted=ousted, takeovers=(*work.takeovers, event)), [f"{event}."]


def _diverging(tasks: set[str | None]) -> Refused:
    return Refused(
        f"The last three sessions ({', '.join(sorted(map(str, tasks)))}) all ended unfinished.",
        "Stop and ask a person to rethink the work. They can run `relay approve` to go on.",
    )
