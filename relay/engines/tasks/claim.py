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
from relay.documents.tasks import Task, parse_id
from relay.engines import arguments
from relay.engines.result import Result
from relay.engines.saved_work import store
from relay.engines.tasks.claim_rules import Request, choose, require_claimable
from relay.engines.tasks.views import TaskView
from relay.errors import Refused, RelayError
from relay.lifecycle import transitions
from relay.lifecycle.ownership import other_claims
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import TaskRecord, all_held, tasks_with_a_branch, work_so_far
from relay.state import agreed_queue, conversations, remote, shared_claims
from relay.state.caller import Caller, assignment
from relay.state.claims import Claim, read_claims
from relay.state.edit import Edit, editing
from relay.state.layout import BRANCH
from relay.state.patterns import as_typed_here, without_a_file
from relay.state.project import Project, Root, open_project
from relay.state.run_records import Note, Work
from relay.state.variable_names import remember_variable_names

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
    # Whether the task was taken over or resumed from a session that left no handoff.
    follows_another: bool = False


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
    for_a_run: bool = False,
) -> Claimed:
    """Become the holder of a task; with none named, of the best ready one.

    `tool` is the coding tool that will do the work, as NAME or NAME:CONVERSATION. By default it is
    the one that is calling; pass "" to claim for an agent that is yet to be started. A claim
    `for_a_run` may build on unlanded work, and comes without advice on restoring earlier work.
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
    request = Request(
        caller=caller, resume=resume, takeover=takeover, owns=patterns, for_a_run=for_a_run
    )
    shared = bool(project.manifest.claims_remote) and not local
    task, earlier_work = _clear_outdated_branch(project, task, request)
    worktree = True if earlier_work else worktree

    with editing(project) as edit:
        chosen, previous, claim = _acquire(edit, task, request, ttl_minutes, shared=shared)
        if worktree is None:
            worktree = edit.manifest.worktrees or _has_worktree(edit, chosen)
        if worktree:
            claim = _with_worktree(edit, claim)
        claim = _with_conversation(edit, claim, previous, tool)
        transitions.claim(edit, claim)
        remember_variable_names(edit)
        works_here = claim.checkout == str(project.root)
        if works_here:
            work, notices = _start_work(edit, chosen.id, previous, claim)
    if not works_here:
        # Outside the lock, since filling a worktree can take minutes.
        work, notices = _start_work_in_worktree(edit, chosen, previous, claim)
        notices += _how_to_reach_worktree(claim)
    elif resume and project.root != project.main_root and Project(project.main_root).repo:
        from relay.engines.branches.worktree import furnish

        notices += furnish(Project(project.main_root), project.root)

    if earlier_work:
        from relay.engines.saved_work.carry_over import carry_over

        carry_over(Path(claim.checkout), chosen.id, earlier_work)
        notices.append("Its earlier work is in the worktree, uncommitted, on today's code.")

    notices += _patterns_with_no_file(project, claim)
    notices += _held_work(project, chosen.id)
    follows_another = previous is not None and previous.session != claim.session
    if not for_a_run:
        notices += _parked_work(project, chosen.id) + _rejected_work(project, chosen)
    after = Project(edit.root)
    return Claimed(
        task=replace(TaskView.of(after.task(chosen.id), Queue(after)), blocked=""),
        follows_another=follows_another,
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
    return claim.model == caller.model and _has_worktree(project, task)


def _record_forced_release(edit: Edit, task: Task, claim: Claim, caller: Caller) -> None:
    """Keep who released the task, so that its holder can be told."""
    if work := TaskRecord(edit, task.id).work:
        ousted = {**work.ousted, claim.session: f"{caller.model}, who released it"}
        transitions.update_work(edit, replace(work, ousted=ousted))


def _clear_outdated_branch(
    project: Project, task: str | None, request: Request
) -> tuple[str | None, str]:
    """Remove the task's branch if it rests on work that must not land.

    Return the task if one had to be chosen, and a commit with that branch's own work.
    """
    if not tasks_with_a_branch(project):  # Nearly always, and then no more need be imported.
        return task, ""
    from relay.engines.saved_work import carry_over

    queue = Queue(Project(project.main_root))
    if (chosen := queue.project.find_task(parse_id(task)) if task else None) is None:
        if task or project.root != project.main_root:
            return task, ""
        chosen = choose(queue, request)
    if not carry_over.must_start_over(queue, chosen.id):
        return task, ""
    if project.branch_task == chosen.id and project.root != project.main_root:
        raise Refused(
            f"This worktree of {chosen.id} rests on work that is not on the base.",
            f"Claim it from {project.main_root}, which moves its work to a new worktree.",
        )
    require_claimable(queue, chosen, request)
    work = carry_over.work_left_behind(queue.project, chosen.id)
    carry_over.remove_old_worktree(queue.project, chosen.id)
    return chosen.id, work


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
    edit: Edit, task_id: str, previous: Claim | None, claim: Claim
) -> tuple[Work, list[str]]:
    """Mark the task as claimed in this checkout, and record its holder. Return notices too."""
    queue = Queue(edit)
    at_work = [one for one in other_claims(queue, None) if one.task not in queue.held]
    is_agreed = edit.branch_task or any(one.checkout == claim.checkout for one in at_work)
    set_aside = _make_way(edit, task_id)
    edit = edit.and_then()
    task = edit.task(task_id)
    work, notices = _change_holder(work_so_far(edit, task), previous, claim)
    if reason := task.field("blocked"):
        notices.append(f"It was blocked, and no longer is: {reason}")
    transitions.mark_as_claimed(edit, task, claim.model)
    transitions.update_work(edit, work)
    # While an agent is at work here, claiming again must not excuse what it has changed.
    if not is_agreed and not TaskRecord(edit, task_id).held:
        agreed_queue.take_as_it_stands(edit)
    return work, notices + set_aside


def _start_work_in_worktree(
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
        if is_new and branch.built_on:  # What it builds on is inherited, whenever it first began.
            work = replace(work, baseline=branch.start)
        work, holder_notices = _change_holder(work, previous, claim)
        unblocked = task.with_fields({"Blocked": ""}, source.tasks.language)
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


def _has_worktree(project: Project, task: Task) -> bool:
    return bool(project.checkout and project.checkout.top_with_branch(BRANCH + task.id))


def _is_in_another_tasks_worktree(project: Project, task: str | None) -> bool:
    if not project.branch_task or project.root == project.main_root:
        return False
    return not task or project.branch_task != project.task(task).id


def _make_way(edit: Edit, task: str) -> list[str]:
    if not all_held(edit):  # Nearly always, and then the gate need not be imported.
        return []
    from relay.engines.saved_work.held import make_way_for

    return make_way_for(edit, task)


def _patterns_with_no_file(project: Project, claim: Claim) -> list[str]:
    unmatched = without_a_file(project, claim.owns)
    if not unmatched:
        return []
    return [
        f"No file matches {', '.join(unmatched)} yet. If that is a mistake, claim again with "
        "--resume and one --owns for each pattern, written from the project's top."
    ]


def _held_work(project: Project, task: str) -> list[str]:
    if (held := TaskRecord(project, task).held) is None:
        return []
    notice = f"It is held for a person, and a new handoff would replace that: {held.reasons[0]}."
    if held.snapshot:
        notice += (
            f" If its work is not here, `{store.restore_command(store.ref_for('held', task))}`."
        )
    return [notice]


def _rejected_work(project: Project, task: Task) -> list[str]:
    if not task.field("rejected") or project.repo is None:
        return []
    if saved := [one for one in store.saved_here(project.repo, "rejected") if one.name == task.id]:
        restore = saved[-1].restore_command
        return [f"To start from the rejected attempt, if it is not here: `{restore}`."]
    return []


def _parked_work(project: Project, task: str) -> list[str]:
    if project.repo and (saved := store.newest_parked(project.repo).get(task)):
        return [f"Earlier work on it is parked; if it is not here, `{saved.restore_command}`."]
    return []
