"""Claim and release tasks."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from relay import agents
from relay.documents.globs import matcher
from relay.documents.markdown import now
from relay.documents.tasks import CLAIMED, OPEN, Task
from relay.engines import arguments
from relay.engines.result import Result
from relay.engines.tasks.claim_rules import Request, choose, require_claimable
from relay.engines.tasks.views import TaskView
from relay.errors import Refused, RelayError
from relay.lifecycle.queue import Queue, record_finished
from relay.state import conversations, remote, shared_claims
from relay.state.caller import Caller, assignment
from relay.state.claims import Claim, read_claims, remove_claim, write_claim
from relay.state.edit import Edit, editing
from relay.state.held import read_held
from relay.state.layout import BRANCH
from relay.state.parked import HELD, REJECTED, parked_refs, restore_command
from relay.state.patterns import as_typed_here, without_a_file
from relay.state.project import Project, Root, open_project
from relay.state.run_records import Note, Work
from relay.state.variable_names import remember_variable_names
from relay.state.work import begin_work, read_work, write_work

# How often to choose again when another clone publishes its claim first.
_ATTEMPTS = 40


@dataclass(frozen=True)
class Claimed(Result):
    """A task that the caller has claimed, with the notes of earlier work on it.

    A claim that is not `shared` is known to this clone and its worktrees alone.
    """

    task: TaskView
    session: str
    model: str
    ttl_minutes: float
    owns: tuple[str, ...]
    shared: bool
    notes: tuple[Note, ...] = ()
    worktree: str | None = None
    # The shell command with which to use the worktree's own packages and ports.
    activate: str | None = None


@dataclass(frozen=True)
class Released(Result):
    """A task as it stands after it was given back."""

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
    tool: str | None = None,
) -> Claimed:
    """Become the holder of a task; with none named, of the best ready one.

    `tool` is the coding tool that will do the work, as NAME or NAME:CONVERSATION. By default it is
    the one that is calling; pass "" to claim for an agent that is yet to be started.
    """
    project = open_project(root)
    task = task or _assigned_task(project, session)
    if not (resume or takeover) and _is_in_another_tasks_worktree(project, task):
        project = open_project(project.main_root)
        worktree = True
    if ttl_minutes is None:
        ttl_minutes = project.manifest.ttl_minutes
    if not 0 < ttl_minutes < 1e9:
        raise RelayError("The lease must be a positive number of minutes.", "Correct --ttl.")
    patterns = tuple(as_typed_here(project, typed) for typed in arguments.texts("--owns", owns))
    matcher(patterns)  # Refuses a malformed pattern.
    caller = Caller(project, model, session)
    request = Request(caller=caller, resume=resume, takeover=takeover, owns=patterns)
    shared = bool(project.manifest.claims_remote) and not local

    with editing(project) as edit:
        chosen, previous, claim = _acquire(edit, task, request, ttl_minutes, shared=shared)
        record_finished(edit, chosen.id, None)
        if worktree is None:
            worktree = edit.manifest.worktrees or _has_worktree(edit, chosen)
        if worktree:
            claim = _with_worktree(edit, claim)
        claim = _with_conversation(edit, claim, previous, tool)
        write_claim(edit, claim)
        remember_variable_names(edit)
        works_here = claim.checkout == str(project.root)
        if works_here:
            set_aside = _make_way(edit, chosen)
            work, notices = _start_work(edit, chosen, previous, claim)
            notices += set_aside
    if not works_here:
        # Outside the lock, since filling a worktree can take minutes.
        work, notices = _start_work_in_worktree(edit, chosen, previous, claim)
        notices += _how_to_reach_worktree(claim)
    elif resume and project.root != project.main_root and Project(project.main_root).repo:
        from relay.engines.branches.worktree import furnish

        notices += furnish(Project(project.main_root), project.root)

    notices += _patterns_with_no_file(project, claim)
    notices += _held_work(project, chosen.id)
    notices += _parked_work(project, chosen.id)
    notices += _rejected_work(project, chosen)
    view = TaskView.of(chosen, Queue(edit))
    return Claimed(
        task=replace(view, status="claimed", holder=claim.model, blocked=""),
        session=claim.session,
        model=claim.model,
        ttl_minutes=ttl_minutes,
        owns=claim.owns,
        shared=shared,
        notes=work.notes,
        worktree=None if works_here else claim.checkout,
        activate=None if works_here else _activation(claim),
        notices=tuple(notices),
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
        found = edit.task(task)
        queue = Queue(edit)
        caller = Caller(edit, model, session)
        claim = queue.claims.get(found.id)
        if not force and not _is_callers_worktree_claim(edit, found, claim, caller):
            queue.require_not_held_by_others(found.id, caller)
        elif claim and not claim.is_held_by(caller):
            _record_forced_release(edit, found, claim, caller)
        remove_claim(edit, found.id)
        if found.mark == CLAIMED:
            edit.save(edit.tasks.put(found.with_mark(OPEN)))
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
    return claim.model == caller.model and _has_worktree(project, task)


def _record_forced_release(edit: Edit, task: Task, claim: Claim, caller: Caller) -> None:
    """Keep who released the task, so that its holder can be told."""
    if work := read_work(edit, task.id):
        ousted = {**work.ousted, claim.session: f"{caller.model}, who released it"}
        write_work(edit, replace(work, ousted=ousted))


def _acquire(
    edit: Edit, task: str | None, request: Request, ttl_minutes: float, *, shared: bool
) -> tuple[Task, Claim | None, Claim]:
    """The task, the claim that is replaced, and the new one: on the remote too, if it is shared."""
    session = arguments.text("The session", request.caller.session) or os.urandom(6).hex()
    if shared:
        remote.fetch(edit)
    for _ in range(_ATTEMPTS):
        queue = Queue(edit)
        chosen = edit.task(task) if task else choose(queue, request)
        previous = require_claimable(queue, chosen, request)
        started = time.time()
        claim = Claim(
            task=chosen.id,
            model=request.caller.model,
            renewed=started,
            ttl_minutes=ttl_minutes,
            session=session,
            checkout=str(edit.root),
            since=started,
            owns=request.owns_for(edit, chosen, previous),
        )
        if not shared or shared_claims.publish(edit, claim):
            return chosen, previous, claim
    raise Refused("Other clones kept claiming first.", "Repeat the command.")


def _assigned_task(project: Project, session: str | None) -> str | None:
    """Under `relay run`, an agent that asks for a task out of habit gets the one that it has."""
    assigned = assignment()
    if assigned is None or session not in (None, assigned.session):
        return None
    claim = read_claims(project).get(assigned.task)
    return claim.task if claim and claim.session == assigned.session else None


def _with_conversation(edit: Edit, claim: Claim, previous: Claim | None, tool: str | None) -> Claim:
    """The claim, with what hooks will know its holder by, and the holder's transcript."""
    conversation = conversations.calling_conversation(edit, tool)
    if conversation:
        claim = claim._replace(tool=conversation.label, transcript=conversation.transcript)
        is_known = conversation in conversations.known_conversations(edit)
        if conversation.id and conversation.process and not is_known:
            conversations.remember(edit, conversation)  # For the one that may follow it.
    if previous and previous.session == claim.session and not claim.transcript:
        return claim._replace(transcript=previous.transcript)
    return claim


def _activation(claim: Claim) -> str:
    from relay.checkouts.task_worktree import activation

    return activation(Project(Path(claim.checkout)))


def _how_to_reach_worktree(claim: Claim) -> list[str]:
    """Coding tools write only below the folder in which they were started."""
    how = agents.named(claim.tool.partition(":")[0]).how_to_add_folder
    if not how:
        return []
    return [f"If you may not write there, ask the user for {how.format(folder=claim.checkout)}."]


def _with_worktree(edit: Edit, claim: Claim) -> Claim:
    """The claim, moved to its task's worktree, which is made if need be."""
    from relay.engines.branches.worktree import add_worktree

    try:
        return claim._replace(checkout=str(add_worktree(edit, claim.task)))
    except (RelayError, OSError):
        _unpublish(edit, claim)
        raise


def _start_work(
    edit: Edit, task: Task, previous: Claim | None, claim: Claim
) -> tuple[Work, list[str]]:
    """Mark the task as claimed and record its holder. Return the record, and notices."""
    work = read_work(edit, task.id) or begin_work(edit, task)
    work, notices = _change_holder(work, previous, claim)
    if reason := task.field("blocked"):
        notices.append(f"It was blocked, and no longer is: {reason}")
    task = task.with_fields({"Blocked": ""}, edit.tasks.language)
    # The mark would be a change of its own on a branch, where it only gets in the way.
    if not edit.manifest.pull_requests:
        task = task.with_mark(CLAIMED, f"{claim.model}, {now()}")
    edit.save(edit.tasks.put(task))
    write_work(edit, work)
    return work, notices


def _start_work_in_worktree(
    source: Project, task: Task, previous: Claim | None, claim: Claim
) -> tuple[Work, list[str]]:
    """Fill the claim's worktree from `source`, and record the work there."""
    from relay.engines.branches.worktree import bring_task, catch_up, furnish

    root = Path(claim.checkout)
    try:
        notices = furnish(source, root)
        notices += catch_up(source, root, task.id)
    except (RelayError, OSError):
        _undo_claim(source, claim, previous)
        raise
    with editing(Project(root)) as edit:
        work = read_work(edit, task.id) or begin_work(edit, task)
        work = replace(work, base_branch=source.require_repo().branch() or work.base_branch)
        work, holder_notices = _change_holder(work, previous, claim)
        unblocked = task.with_fields({"Blocked": ""}, source.tasks.language)
        bring_task(edit, source, unblocked, claim.model)
        write_work(edit, work)
    return work, notices + holder_notices


def _undo_claim(project: Project, claim: Claim, previous: Claim | None) -> None:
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
    """Remove the claim from the remote, if it got there."""
    shared = remote.last_fetched(edit).get(claim.task)
    if shared and shared.state.get("session") == claim.session:
        with suppress(remote.RemoteRefused):  # The lease then simply expires.
            remote.swap(edit, claim.task, shared, None)


def _change_holder(work: Work, previous: Claim | None, claim: Claim) -> tuple[Work, list[str]]:
    """The record of the work with a new holder, and what that holder should know."""
    work = conversations.with_transcript(work, claim.transcript)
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


def _has_worktree(project: Project, task: Task) -> bool:
    return bool(project.checkout and project.checkout.top_with_branch(BRANCH + task.id))


def _is_in_another_tasks_worktree(project: Project, task: str | None) -> bool:
    checkout = project.checkout
    if not checkout or not checkout.is_linked or not checkout.branch.startswith(f"{BRANCH}T"):
        return False
    if not task:
        return True
    return checkout.branch != BRANCH + project.task(task).id


def _make_way(edit: Edit, task: Task) -> list[str]:
    if not edit.run_state.held_names():  # Nearly always, and then the gate need not be imported.
        return []
    from relay.engines.saved_work.held import make_way_for

    return make_way_for(edit, task.id)


def _patterns_with_no_file(project: Project, claim: Claim) -> list[str]:
    unmatched = without_a_file(project, claim.owns)
    if not unmatched:
        return []
    return [
        f"No file matches {', '.join(unmatched)} yet. If that is a mistake, claim again with "
        "--resume and one --owns for each pattern, written from the project's top."
    ]


def _held_work(project: Project, task: str) -> list[str]:
    if (held := read_held(project, task)) is None:
        return []
    notice = f"It is held for a person, and a new handoff would replace that: {held.reasons[0]}."
    if held.snapshot:
        notice += f" If its work is not here, `{restore_command(HELD + task)}`."
    return [notice]


def _rejected_work(project: Project, task: Task) -> list[str]:
    if not task.field("rejected"):
        return []
    rejections = (
        one for one in project.entries if (one.task, one.outcome) == (task.id, "rejected")
    )
    ref = next((entry.value("set aside") for entry in rejections), "")
    # The log is text that anyone can write, and another clone does not have the ref.
    if project.repo and ref in project.repo.refs(REJECTED):
        return [f"To start from the rejected attempt, if it is not here: `{restore_command(ref)}`."]
    return []


def _parked_work(project: Project, task: str) -> list[str]:
    if project.repo is None:
        return []
    if ref := parked_refs(project.repo).get(task):
        return [f"Earlier work on it is parked; if it is not here, `{restore_command(ref)}`."]
    return []
