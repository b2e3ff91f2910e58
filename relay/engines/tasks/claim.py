"""Claim and release tasks."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from relay.documents.globs import matcher
from relay.documents.markdown import now
from relay.documents.tasks import CLAIMED, OPEN, Task
from relay.engines import arguments
from relay.engines.result import Result
from relay.engines.tasks.claim_rules import Request, choose, require_claimable
from relay.engines.tasks.views import TaskView
from relay.errors import Refused, RelayError
from relay.state import remote, shared_claims
from relay.state.caller import Caller, coding_tool
from relay.state.claims import Claim, remove_claim, write_claim
from relay.state.edit import Edit, editing
from relay.state.layout import BRANCH
from relay.state.parked import parked_refs, restore_command
from relay.state.project import Project, Root, open_project
from relay.state.queue import Queue, record_finished
from relay.state.run_records import Note, Work
from relay.state.work import begin_work, read_work, write_work

_ATTEMPTS = 40


@dataclass(frozen=True)
class Claimed(Result):
    """A claim that is not `shared` is known to this clone and its worktrees alone."""

    task: TaskView
    session: str
    model: str
    ttl_minutes: float
    owns: tuple[str, ...]
    shared: bool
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
    if not (resume or takeover) and _is_in_another_tasks_worktree(project, task):
        project, worktree = open_project(project.main_root), True
    ttl = project.manifest.ttl_minutes if ttl_minutes is None else ttl_minutes
    if not 0 < ttl < 1e9:
        raise RelayError("The lease must be a positive number of minutes.", "Correct --ttl.")
    matcher(owned := arguments.texts("--owns", owns))
    request = Request(Caller(project, model, session), resume, takeover, owned)
    shared = bool(project.manifest.claims_remote) and not local
    with editing(project) as edit:
        chosen, previous, claim = _win(edit, task, request, ttl, shared)
        record_finished(edit, chosen.id, None)
        if worktree or (
            worktree is None and (edit.manifest.worktrees or _has_worktree(edit, chosen))
        ):
            from relay.engines.branches.worktree import add_worktree

            try:
                claim = claim._replace(checkout=str(add_worktree(edit, chosen.id)))
            except (RelayError, OSError):
                _unpublish(edit, claim)
                raise
        write_claim(edit, claim)
        if claim.checkout == str(edit.root):
            work, notices = _take_up(edit, chosen, previous, claim)
    if claim.checkout != str(project.root):
        work, notices = _take_up_in_worktree(edit, chosen, previous, claim)
    elif resume and project.root != project.main_root:
        from relay.engines.branches.worktree import mend_links

        mend_links(project)
    view = TaskView.of(chosen, Queue(edit))
    return Claimed(
        replace(view, status="claimed", holder=claim.model, blocked=""),
        *(claim.session, claim.model, ttl, claim.owns, shared),
        notes=work.notes,
        worktree=None if claim.checkout == str(project.root) else claim.checkout,
        notices=(*notices, *_parked_work(project, chosen.id)),
    )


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
        found, queue, caller = edit.task(task), Queue(edit), Caller(edit, model, session)
        claim = queue.claims.get(found.id)
        made_here = (
            claim
            and not caller.session
            and claim.model == caller.model
            and _has_worktree(edit, found)
        )
        if not force and not made_here:
            queue.require_not_held_by_others(found.id, caller)
        elif claim and not claim.is_held_by(caller) and (work := read_work(edit, found.id)):
            ousted = {**work.ousted, claim.session: f"{caller.model}, who released it"}
            write_work(edit, replace(work, ousted=ousted))
        remove_claim(edit, found.id)
        if found.mark == CLAIMED:
            edit.save(edit.tasks.put(found.with_mark(OPEN)))
    if claim or force:
        notices += shared_claims.withdraw(project, found.id, claim.session if claim else None)
    after = Project(edit.root)
    notices += [] if claim else [f"{found.id} was not claimed."]
    return Released(TaskView.of(after.task(found.id), Queue(after)), notices=tuple(notices))


def _win(
    edit: Edit, task: str | None, request: Request, ttl: float, shared: bool
) -> tuple[Task, Claim | None, Claim]:
    """The task, the claim that is replaced, and the new one: on the remote too, if it is shared."""
    caller = request.caller
    session = arguments.text("The session", caller.session) or os.urandom(6).hex()
    if shared:
        remote.fetch(edit)
    for _ in range(_ATTEMPTS):
        queue = Queue(edit)
        chosen = edit.task(task) if task else choose(queue, request)
        previous = require_claimable(queue, chosen, request)
        owns, started = request.owns_for(chosen, previous), time.time()
        claim = Claim(
            chosen.id,
            caller.model,
            started,
            ttl,
            session,
            str(edit.root),
            started,
            owns,
            coding_tool(),
        )
        if not shared or shared_claims.publish(edit, claim):
            return chosen, previous, claim
    raise Refused("Other clones kept claiming first.", "Repeat the command.")


def _take_up(
    edit: Edit, task: Task, previous: Claim | None, claim: Claim
) -> tuple[Work, list[str]]:
    work, notices = _succeed(read_work(edit, task.id) or begin_work(edit, task), previous, claim)
    if reason := task.field("blocked"):
        notices.append(f"It was blocked, and no longer is: {reason}")
    task = task.with_fields({"Blocked": ""}, edit.tasks.language)
    # The mark would be a change of its own on a branch, where it only gets in the way.
    if not edit.manifest.pull_requests:
        task = task.with_mark(CLAIMED, f"{claim.model}, {now()}")
    edit.save(edit.tasks.put(task))
    write_work(edit, work)
    return work, notices


def _take_up_in_worktree(
    source: Project, task: Task, previous: Claim | None, claim: Claim
) -> tuple[Work, list[str]]:
    from relay.engines.branches.worktree import bring_task, furnish

    root = Path(claim.checkout)
    try:
        notices = furnish(source, root)
    except (RelayError, OSError):
        _take_back(source, claim, previous)
        raise
    with editing(Project(root)) as edit:
        work = read_work(edit, task.id) or begin_work(edit, task)
        work = replace(work, base_branch=source.require_repo().branch() or work.base_branch)
        work, more = _succeed(work, previous, claim)
        bring_task(edit, source, task.with_fields({"Blocked": ""}, source.tasks.language))
        write_work(edit, work)
    return work, notices + more


def _take_back(project: Project, claim: Claim, previous: Claim | None) -> None:
    """Undo a claim whose worktree could not be filled, so that the command can be repeated."""
    from relay.engines.branches.worktree import is_unfilled, remove_unfilled

    with editing(project) as edit:
        if previous and previous.session and not previous.expired:
            write_claim(edit, previous)
        else:
            remove_claim(edit, claim.task)
        _unpublish(edit, claim)
    if is_unfilled(Path(claim.checkout)):
        remove_unfilled(project, Path(claim.checkout))


def _unpublish(edit: Edit, claim: Claim) -> None:
    shared = remote.last_fetched(edit).get(claim.task)
    if shared and shared.state.get("session") == claim.session:
        with suppress(remote.RemoteRefused):  # The lease then simply expires.
            remote.swap(edit, claim.task, shared, None)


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


def _has_worktree(project: Project, task: Task) -> bool:
    return bool(project.checkout and project.checkout.top_with_branch(BRANCH + task.id))


def _is_in_another_tasks_worktree(project: Project, task: str | None) -> bool:
    branch = project.checkout.branch if project.checkout and project.checkout.is_linked else ""
    return branch.startswith(f"{BRANCH}T") and not (
        task and branch == BRANCH + project.task(task).id
    )


def _parked_work(project: Project, task: str) -> list[str]:
    ref = parked_refs(project.repo).get(task) if project.repo else None
    return (
        [f"Earlier work on it is parked; if it is not here, `{restore_command(ref)}`."]
        if ref
        else []
    )
