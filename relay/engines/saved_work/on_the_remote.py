"""Pass a task's work between clones: leave it on the remote, let go of it, and take it up."""

from relay.documents.tasks import OPEN, Task
from relay.engines.branches.own_work import start_unless_in_base
from relay.engines.branches.worktree import existing_worktree
from relay.engines.saved_work import carry_over
from relay.engines.saved_work.parcel import as_a_parcel, unwrapped
from relay.engines.saved_work.unpushable import (
    changes_to_ci,
    files_with_secrets,
    has_a_secret_in_a_message,
)
from relay.lifecycle import transitions
from relay.lifecycle.record import TaskRecord
from relay.state import remote, shared_work
from relay.state.edit import editing
from relay.state.known_secrets import without_secrets
from relay.state.layout import BRANCH
from relay.state.project import Project
from relay.state.run_records import SharedOutcome, SharedWork, Turn
from relay.wording import first_few


def leave_unfinished(
    main: Project, task: str, outcome: SharedOutcome, reason: str, *, keeps_claim: bool = False
) -> None:
    """Put a task's work so far on the remote, with the reason why it has got no further.

    Nothing happens if another clone has taken the task meanwhile.
    """
    old = shared_work.shared_work(main, task)
    if not shared_work.is_this_clones(main, task, old):
        return
    work = old or first_turn(main, main.task(task))
    unfinished, stays_here = _unfinished_work(main, task)
    if stays_here:
        reason += f" (Because of a secret, only the clone that made it has {stays_here}.)"
    reason = without_secrets(main, reason)
    work = work._replace(outcome=outcome, reason=reason, handoff="", source="")
    work = work._replace(unfinished=unfinished or work.unfinished)
    shared_work.save(main, task, old, work, keeps_claim=keeps_claim)


def first_turn(main: Project, task: Task, base: str = "") -> SharedWork:
    """Return the shared work of a task that this clone has begun alone."""
    with editing(main) as edit:
        turn = edit.run_state.turn(task.id).read() or Turn()
        turn = turn._replace(id=turn.id or shared_work.new_turn(), base=base or turn.base)
        transitions.note_turn(edit, task.id, turn)
    text = without_secrets(main, task.with_mark(OPEN).block)
    return SharedWork(task=text, turn=turn.id, base=turn.base)


def _unfinished_work(main: Project, task: str) -> tuple[str, str]:
    """Return a commit with all of the task's work that may be pushed, and what stays here."""
    repo, held = main.require_repo(), TaskRecord(main, task).held
    if not repo.resolve(f"refs/heads/{BRANCH}{task}"):
        return "", ""
    commit = carry_over.all_work_on(main, task, BRANCH + task)
    start = carry_over.start_of(main, commit)
    since = start or repo.empty_tree
    # The worktree has `.env` files of its own, and the hold may have known other secrets.
    there = Project(existing_worktree(main, task) or main.root)
    found = files_with_secrets(there, commit, since=since)
    is_held_for_one = held is not None and held.has_secret
    held_files = held.files_with_secrets if held and is_held_for_one else ()
    secret = sorted({*found, *(held_files or ())})
    if secret or is_held_for_one or has_a_secret_in_a_message(there, commit, since=since):
        if held_files is None or not start:
            return "", "its newest work"
        commit = carry_over.without_files(main, task, commit, start, secret)
    if changes_to_ci(main, commit, since=since):
        commit = as_a_parcel(main, commit, since=start)
    return commit, f"its changes to {first_few(secret)}" if secret else ""


def sent_back(
    work: SharedWork, reason: str, *, rejected: str = "", answers: str = ""
) -> SharedWork:
    """Return a task's work as it is once it awaits an agent again, with a person's words."""
    said = {label: text for label, text in (("Rejected", rejected), ("Answers", answers)) if text}
    task = shared_work.task_of(work)
    text = task.with_fields(said, "en").block if task else ""
    work = work._replace(task=text, outcome="sent back", reason=reason, handoff="", source="")
    return work._replace(turn=shared_work.new_turn(), merged_into="")


def begun_afresh(work: SharedWork, reason: str, *, rejected: str) -> SharedWork:
    """Return what is left of a task's work once that is rejected, with its pull request."""
    old = sent_back(work, reason, rejected=rejected)
    fresh = SharedWork(old.task, old.outcome, old.reason, old.turn, old.base)
    return fresh._replace(last_number=max(old.number, old.last_number))


def let_go_if_stale(main: Project, task: str) -> list[str]:
    """Give up what this clone has of an earlier turn at a task. Return notices."""
    turn, work = main.run_state.turn(task).read(), shared_work.shared_work(main, task)
    return let_go(main, task) if turn and work and turn.id != work.turn else []


def let_go(main: Project, task: str) -> list[str]:
    """Move a task's worktree and branch to the trash, and forget them. Return notices."""
    trash = carry_over.remove_old_worktree(main, task, to_carry_over="")
    with editing(main) as edit:
        transitions.let_go(edit, task)
    return [f"The uncommitted files of {task}'s old worktree are in {trash}."] if trash else []


def take_up(main: Project, task: str) -> list[str]:
    """Have the task's next claim here begin from its work on the remote. Return notices."""
    work = shared_work.shared_work(main, task)
    if work is None or shared_work.is_this_clones(main, task, work):
        return []
    notices, head, to_carry = let_go(main, task), work.head, unwrapped(main, work.unfinished)
    if work.head and not to_carry:
        head = remote.branch_tip(main, work.branch) or work.head
        to_carry = carry_over.commit_to_carry(
            main,
            task,
            tree=f"{head}^{{tree}}",
            tip=head,
            start=start_unless_in_base(main.require_repo(), work.start, base="HEAD", tip=head),
            has_fallen=bool(fallen_under(main, work)),
        )
    with editing(main) as edit:
        transitions.start_over(edit, task, to_carry)
        transitions.note_turn(edit, task, Turn(work.turn, work.base, head))
    return notices


def fallen_under(main: Project, work: SharedWork) -> list[str]:
    """Return the tasks that work was built on, and which have since been rejected or changed."""
    below = shared_work.all_shared_work(main)
    return [one for one, was in work.built_on.items() if one in below and below[one].handoff != was]
