"""`relay claim`: become the holder of a task."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from relay.documents.globs import matcher
from relay.documents.tasks import Task, parse_id
from relay.engines import arguments
from relay.engines.result import Result
from relay.engines.tasks.claim_notices import (
    about_held_work,
    about_parked_work,
    about_rejected_work,
    how_to_reach_worktree,
    patterns_with_no_file,
)
from relay.engines.tasks.claim_rules import Request, choose, require_claimable
from relay.engines.tasks.claim_sharing import announce_claim, take_up_shared_work
from relay.engines.tasks.start_work import start_work_here, start_work_in_worktree, unpublish
from relay.engines.tasks.views import TaskView
from relay.errors import Refused, RelayError
from relay.lifecycle import transitions
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import TaskRecord, tasks_with_a_branch
from relay.state import conversations, remote, shared_work
from relay.state.caller import Caller, assignment, refuse_reviewers_and_planners
from relay.state.claims import Claim, read_claims
from relay.state.edit import Edit, editing
from relay.state.patterns import as_typed_here
from relay.state.project import Project, Root, open_project
from relay.state.run_records import Note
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
    pull_request_base: str = "",
) -> Claimed:
    """Become the holder of a task; with none named, of the best ready one.

    `tool` is the coding tool that will do the work, as NAME or NAME:CONVERSATION. By default it is
    the one that is calling; pass "" to claim for an agent that is yet to be started. A claim
    `for_a_run` may build on unlanded work, and comes without advice on restoring earlier work.
    With a `pull_request_base`, the work is for a pull request into that branch.
    """
    refuse_reviewers_and_planners()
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
    task, earlier_notices = take_up_shared_work(project, task, request, local=local)
    task = _clear_outdated_branch(project, task, request)
    has_shared_work = bool(task and shared_work.shared_work(project, parse_id(task)))
    shared = bool(project.manifest.claims_remote or pull_request_base or has_shared_work)
    shared = shared and not local

    with editing(project) as edit:
        chosen, previous, claim = _acquire(
            edit, task, request, ttl_minutes, shared=shared, base=pull_request_base
        )
        transitions.claim(edit, claim)
        if previous is None or for_a_run:  # Or it might take in what an agent has changed here.
            transitions.note_what_is_asked(edit, _as_a_person_has_it(edit, chosen))
        earlier_work = TaskRecord(edit, chosen.id).branch.to_carry_over
        if worktree is None:
            worktree = edit.manifest.worktrees or edit.has_worktree_for(chosen.id)
        if worktree or earlier_work:
            claim = _with_worktree(edit, claim)
        claim = _with_conversation(edit, claim, previous, tool)
        transitions.update_claim(edit, claim)
        remember_variable_names(edit)
        works_here = claim.checkout == str(project.root)
        if works_here:
            work, notices = start_work_here(edit, chosen.id, previous, claim)
    if not works_here:
        # Outside the lock, since filling a worktree can take minutes.
        work, notices = start_work_in_worktree(edit, chosen, previous, claim)
        notices += how_to_reach_worktree(claim)
    elif resume and project.root != project.main_root and Project(project.main_root).repo:
        from relay.engines.branches.worktree import furnish

        notices += furnish(Project(project.main_root), project.root)

    if earlier_work:
        from relay.engines.saved_work.carry_over import carry_over

        carry_over(Path(claim.checkout), chosen.id, earlier_work)
        notices.append("Its earlier work is in the worktree, uncommitted, on today's code.")

    notices += [*earlier_notices, *patterns_with_no_file(project, claim)]
    notices += about_held_work(project, chosen.id)
    follows_another = previous is not None and previous.session != claim.session
    if not for_a_run:
        notices += about_parked_work(project, chosen.id) + about_rejected_work(project, chosen)
    # The edit has the tasks as they were, which spares reading them all again.
    unblocked = transitions.as_blocked(chosen, "", edit.tasks.language)
    return Claimed(
        task=replace(TaskView.of(unblocked, Queue(edit)), blocked=""),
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


def _clear_outdated_branch(project: Project, task: str | None, request: Request) -> str | None:
    """Set the task's branch aside if it rests on work that must not land. Return the task."""
    if not tasks_with_a_branch(project):  # Nearly always, and then no more need be imported.
        return task
    from relay.engines.saved_work import carry_over

    queue = Queue(Project(project.main_root))
    if (chosen := queue.project.find_task(parse_id(task)) if task else None) is None:
        if task or project.root != project.main_root:
            return task
        chosen = choose(queue, request)
    if not carry_over.must_start_over(queue, chosen.id):
        return task
    if project.branch_task == chosen.id and project.root != project.main_root:
        raise Refused(
            f"This worktree of {chosen.id} rests on work that is not on the base.",
            f"Claim it from {project.main_root}, which moves its work to a new worktree.",
        )
    require_claimable(queue, chosen, request)
    work = carry_over.work_left_behind(queue.project, chosen.id)
    carry_over.remove_old_worktree(queue.project, chosen.id, to_carry_over=work)
    return chosen.id


def _acquire(
    edit: Edit, task: str | None, request: Request, ttl_minutes: float, *, shared: bool, base: str
) -> tuple[Task, Claim | None, Claim]:
    """Return the task, the claim that is replaced, and the new one; publish that if shared."""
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
        if announce_claim(edit, chosen, claim, base=base, is_shared=shared):
            return queue.as_asked(chosen), previous, claim
    raise Refused("Other clones kept claiming first.", "Repeat the command.")


def _as_a_person_has_it(project: Project, task: Task) -> Task:
    if project.root == project.main_root:
        return task
    main = Project(project.main_root)
    return Queue(main).as_asked(main.find_task(task.id) or task)


def _assigned_task(project: Project, session: str | None) -> str | None:
    """Return the task that a run has claimed for this agent, who may ask for one out of habit."""
    assigned = assignment()
    if assigned is None or session not in (None, assigned.session):
        return None
    claim = read_claims(project).get(assigned.task)
    return claim.task if claim and claim.session == assigned.session else None


def _with_conversation(edit: Edit, claim: Claim, previous: Claim | None, tool: str | None) -> Claim:
    """Return the claim with what hooks will know its holder by, and the holder's transcript."""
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


def _with_worktree(edit: Edit, claim: Claim) -> Claim:
    """Return the claim, moved to its task's worktree, which is made if need be."""
    from relay.engines.branches.worktree import add_worktree

    try:
        return claim._replace(checkout=str(add_worktree(edit, claim.task)))
    except (RelayError, OSError):
        unpublish(edit, claim)
        raise


def _is_in_another_tasks_worktree(project: Project, task: str | None) -> bool:
    if not project.branch_task or project.root == project.main_root:
        return False
    return not task or project.branch_task != project.task(task).id
