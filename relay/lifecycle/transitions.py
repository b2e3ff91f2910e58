"""Every step of a task's life.

    from                     step        to
    ready, parked, blocked   claim       claimed
    claimed                  release     ready
    claimed                  pause       ready, parked or blocked
    claimed                  hold        held
    claimed, held            finish      done; or unlanded, on a branch of its own
    unlanded                 review      unlanded; or held, if the reviewer disputes it
    unlanded                 land        done
    held, unlanded, done     reject      ready
    held, unlanded           start_over  ready
    any                      let_go      as the remote says
    unlanded, done, dropped  reopen      ready
    any but done             drop        dropped
    ready, parked, blocked   as_dropped  dropped, and back again by as_undropped
    any unfinished           as_blocked  blocked, or back again

No other code writes a claim or a task's record. Nor does any set a mark or a `Blocked` line,
apart from copying one: into a worktree, in a merge, or from another tool's tasks.

A step that takes an `Edit` happens with all else in that edit, or not at all. One named `as_…`
returns the task's new text, for a caller who saves it with other changes. The commands decide
whether a step is allowed.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from relay.documents.log import LogEntry
from relay.documents.markdown import now, today
from relay.documents.tasks import CLAIMED, DONE, DROPPED, OPEN, Task, TaskList
from relay.lifecycle import record_files
from relay.lifecycle.record import Finish, TaskRecord
from relay.lifecycle.record_files import RecordFiles
from relay.state import layout
from relay.state.claims import Claim, encode_claim, read_claims
from relay.state.edit import Edit
from relay.state.location import as_stored
from relay.state.project import Project
from relay.state.run_records import (
    Allowance,
    ApprovedChange,
    Attempts,
    Branch,
    Held,
    LastFailure,
    Note,
    Review,
    Turn,
    Work,
)
from relay.workspace import files


def claim(edit: Edit, new: Claim) -> None:
    """Give a task to its new holder. An earlier finish no longer counts."""
    update_claim(edit, new)
    _withdraw_finish(edit, new.task)


def note_what_is_asked(edit: Edit, task: Task) -> None:
    """Record a task as a person has it when it is claimed, which is what a reviewer goes by."""
    edit.store(RecordFiles(edit, task.id).text_at_the_claim, task.block)


def mark_as_claimed(edit: Edit, task: Task, model: str) -> None:
    """Show a claim in TASKS.md, and unblock the task."""
    task = as_blocked(task, "", edit.tasks.language)
    # On a branch for a pull request, the mark would be a change that only gets in the way.
    if not edit.uses_pull_requests(task.id):
        task = task.with_mark(CLAIMED, f"{model}, {now()}")
    edit.save(edit.tasks.put(task))


def update_claim(edit: Edit, changed: Claim) -> None:
    files.ignored_folder(edit.claims_dir)
    edit.put(RecordFiles(edit, changed.task).claim, encode_claim(edit, changed))


def end_claim(edit: Edit, task: str) -> None:
    edit.put(RecordFiles(edit, task).claim, None)


def release(edit: Edit, task: Task) -> None:
    """Give a task back with no handoff. Its notes and baseline stay for the next holder."""
    end_claim(edit, task.id)
    if task.mark == CLAIMED:
        edit.save(edit.tasks.put(task.with_mark(OPEN)))


def update_work(edit: Edit, work: Work) -> None:
    edit.store(_files_of(edit, work.task).work, work)


def end_session(edit: Edit) -> None:
    """Forget the work that was done in this checkout with no task."""
    edit.forget(_files_of(edit, None).work)


def start_branch(edit: Edit, task: str, start: str, built_on: Mapping[str, str]) -> None:
    """Record that a task's branch begins anew at a commit. What a person approved stays."""
    old = TaskRecord(edit, task).branch
    new = Branch(start, dict(built_on), to_carry_over=old.to_carry_over, approved=old.approved)
    edit.store(RecordFiles(edit, task).branch, new)


def start_over(edit: Edit, task: str, to_carry_over: str) -> None:
    """Withdraw a task's held or finished handoff, since its work is moving to a newer base."""
    record = TaskRecord(edit, task)
    # Its agent stopped at the hold, and left the claim behind. The hold's worktree may be gone.
    if RecordFiles(edit, task).held.exists():
        end_claim(edit, task)
    lift_hold(edit, task)
    _set_finish(edit, task, None)
    new = Branch(to_carry_over=to_carry_over, approved=record.branch.approved)
    edit.store(RecordFiles(edit, task).branch, new)


def let_go(edit: Edit, task: str) -> None:
    """Forget how far this clone got with a task, whose work has passed into other hands."""
    record = RecordFiles(edit, task)
    for file in (record.work, record.attempts, record.review, record.branch, record.last_failure):
        edit.forget(file)
    note_turn(edit, task, None)


def note_turn(edit: Edit, task: str, turn: Turn | None) -> None:
    """Record which turn of a task's shared work this clone has."""
    file = edit.run_state.turn(task)
    edit.put(file.path, turn and file.encoded(turn))


def carry_over(edit: Edit, work: Work) -> None:
    """Record that the work of a task's last branch is in its new worktree."""
    assert work.task is not None
    update_work(edit, work)
    _update_branch(edit, work.task, to_carry_over="")


def hold(project: Project, held: Held) -> None:
    """Record a handoff that waits for a person."""
    record = RecordFiles(project, held.name)
    record.last_failure.delete()
    record.held.write(replace(held, checkout=as_stored(project, held.checkout)))


def lift_hold(edit: Edit, name: str) -> None:
    edit.forget(RecordFiles(edit, name).held)


def note_failure(project: Project, name: str, failure: LastFailure | None) -> None:
    """Record which tests failed at a handoff; None if it was green."""
    RecordFiles(project, name).last_failure.write_or_delete(failure)


def pause(edit: Edit, task: str, work: Work, *, parked: str = "") -> None:
    """End a claim with a handoff that leaves the task unfinished.

    The work keeps its baseline, so that giving up cannot move it. Its notes are in the log now.
    """
    end_claim(edit, task)
    update_work(edit, replace(work, notes=(), takeovers=(), parked=parked))


def as_paused(task: Task, language: str, *, blocked: str) -> Task:
    """Return a task as TASKS.md has it after `pause`."""
    return as_blocked(task.with_mark(OPEN), blocked, language)


def as_blocked(task: Task, reason: str, language: str) -> Task:
    """Return a task that is blocked for a reason; with none, one that is no longer blocked."""
    return task.with_fields({"Blocked": reason}, language)


def finish(
    edit: Edit, work: Work, handoff: str, where: Finish | None, approved: Iterable[ApprovedChange]
) -> None:
    """End a task's work with the handoff of this id. `where` is None if nothing is committed."""
    assert work.task is not None
    record = RecordFiles(edit, work.task)
    edit.forget(record.work)
    _close(edit, work.task)
    _set_finish(edit, work.task, where)
    if record.branch.exists() or (where and where.branch != where.base):
        _update_branch(
            edit,
            work.task,
            finished_by=handoff,
            acceptance=work.acceptance,
            approved=tuple(
                dict.fromkeys((*TaskRecord(edit, work.task).branch.approved, *approved))
            ),
            is_withdrawn=False,
            needs_approval=False,
        )


def as_finished(task: Task, language: str) -> Task:
    """Return a task as TASKS.md has it after `finish`."""
    return task.with_mark(DONE, today()).with_fields({"Blocked": "", "Rejected": ""}, language)


def hold_landing(project: Project, task: str) -> None:
    """Record that a finished task can land only with a person's approval."""
    branch = TaskRecord(project, task).branch
    RecordFiles(project, task).branch.write(branch._replace(needs_approval=True))


def land(project: Project, task: str, *, tip: str, landed_as: str) -> None:
    """Record that the work on a task's branch, up to `tip`, has reached its base."""
    start = TaskRecord(project, task).branch.start
    RecordFiles(project, task).branch.write(Branch(start, landed=tip, landed_as=landed_as))
    RecordFiles(project, task).review.delete()  # Its log entry has it.


def forget_branch(project: Project, task: str) -> None:
    """Forget a branch that is gone."""
    RecordFiles(project, task).branch.delete()


def reject(edit: Edit, task: Task, why: str, *, keep_code: bool) -> None:
    """Reopen a task with a person's reason, and withdraw all that was approved of it."""
    rejected = task.with_mark(OPEN).with_fields({"Rejected": why}, edit.tasks.language)
    if task.id in edit.tasks.by_id:
        edit.save(edit.tasks.put(rejected))
    else:
        edit.save(edit.tasks.add([rejected]))
        archive = edit.stored_archive.replace_all([(edit.stored_archive.by_id[task.id], "")])
        edit.write(layout.ARCHIVED_TASKS, archive.text)
    record = RecordFiles(edit, task.id)
    end_claim(edit, task.id)
    lift_hold(edit, task.id)
    _withdraw_finish(edit, task.id, by_a_person=True)
    # Code that stays must still be judged against the tests that it first inherited.
    if not keep_code:
        edit.forget(record.work)


def drop(edit: Edit, task: Task, tasks: TaskList) -> Task:
    """Close a task undone, and return it as it then stands. `tasks` is the list to save it in.

    Its work stays on record: no log entry has its notes, and reopening must not move its baseline.
    """
    if task.mark != DROPPED:
        task = task.with_mark(DROPPED, today())
    edit.save(tasks.put(task))
    record = TaskRecord(edit, task.id)
    if (held := record.held) and (work := record.work):
        dead_ends = held.handoff.get("dead_ends") or ()
        notes = [Note(when=now(), model=held.model, text=text, dead_end=True) for text in dead_ends]
        update_work(edit, replace(work, notes=(*work.notes, *notes)))
    _close(edit, task.id)
    return task


def as_dropped(task: Task, stamp: str) -> Task:
    """Return a task that nobody is at work on as closed undone. All its records stay."""
    return task.with_mark(DROPPED, stamp)


def as_undropped(task: Task) -> Task:
    """Return a task as it was before `as_dropped`."""
    return task.with_mark(OPEN)


def reopen(edit: Edit, task: Task, model: str, why: str) -> Task:
    """Withdraw a task's finish, and return the task for the caller to save."""
    newest = next((entry for entry in edit.entries if entry.task == task.id), None)
    if why or (newest and newest.outcome == "done"):
        edit.save(edit.log.add([LogEntry.reopening(model, task, edit.log.language, why)]))
    if task.finished:  # If it was closed by hand, it may still have a hold from before.
        lift_hold(edit, task.id)
    _withdraw_finish(edit, task.id, by_a_person=True)
    return task.with_mark(OPEN)


def renumber(edit: Edit, task: Task, new_id: str) -> None:
    """Move the claim and the work of a task that has had to give up its id."""
    work = TaskRecord(edit, task.id).work
    # The record under the old id may be that of the task which keeps it.
    if work is None or work.title != task.title:
        return
    edit.forget(RecordFiles(edit, task.id).work)
    update_work(edit, replace(work, task=new_id))
    if old := read_claims(edit).get(task.id):
        end_claim(edit, task.id)
        update_claim(edit, old._replace(task=new_id))


def allow_changes(edit: Edit, task: str, allowance: Allowance) -> None:
    edit.store(RecordFiles(edit, task).allowance, allowance)


def note_attempts(project: Project, task: str, attempts: Attempts | None) -> None:
    """Record how far a run has got with a task; None if no later run is to carry on from it."""
    RecordFiles(project, task).attempts.write_or_delete(attempts)


def note_review(project: Project, task: str, review: Review | None) -> None:
    """Record a task's newest review; None if that no longer counts."""
    RecordFiles(project, task).review.write_or_delete(review)


def approve_in_spite_of_review(edit: Edit, task: str, review: Review, by: str) -> Review:
    """Record that a person lets work through that has open findings, and return that review."""
    approved = replace(review, report=replace(review.report, verdict="disputed", approved_by=by))
    edit.store(RecordFiles(edit, task).review, approved)
    return approved


def _close(edit: Edit, task: str) -> None:
    record = RecordFiles(edit, task)
    end_claim(edit, task)
    for file in (record.held, record.allowance, record.last_failure):
        edit.forget(file)


def _withdraw_finish(edit: Edit, task: str, *, by_a_person: bool = False) -> None:
    record = TaskRecord(edit, task)
    finish = record.finish
    _set_finish(edit, task, None)
    changes: dict[str, object] = {}
    # A finish on the base itself is withdrawn by the log alone.
    here = edit.checkout.branch if edit.checkout else ""
    if finish and {finish.branch, finish.base} != {here} and not record.branch.landed:
        changes |= {"finished_by": "", "is_withdrawn": True}
    if by_a_person and record.branch.approved:
        changes |= {"approved": ()}
    if changes:
        _update_branch(edit, task, **changes)
    if by_a_person:
        edit.forget(RecordFiles(edit, task).review)
    # Why a run left that work is no longer news, and would show the task as parked.
    if by_a_person and (attempts := record.attempts):
        edit.store(RecordFiles(edit, task).attempts, attempts._replace(reason="", is_free=False))


def _update_branch(edit: Edit, task: str, **changes: Any) -> None:
    edit.store(RecordFiles(edit, task).branch, TaskRecord(edit, task).branch._replace(**changes))


def _set_finish(edit: Edit, task: str, where: Finish | None) -> None:
    file = record_files.finishes(edit)
    finishes = file.read() or {}
    if where:
        edit.store(file, {**finishes, task: list(where)})
    elif finishes.pop(task, None):
        edit.store(file, finishes)


def _files_of(project: Project, task: str | None) -> RecordFiles:
    return RecordFiles(project, TaskRecord(project, task).name)
