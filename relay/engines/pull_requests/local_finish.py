"""The work with which this clone finishes a task, as a commit that can be merged."""

from dataclasses import dataclass, replace

from relay.documents.pending import Pending
from relay.engines.branches.merge import commit_tree
from relay.engines.branches.own_work import (
    changed_after_the_handoff,
    is_done_at,
    last_handoff,
    own_start,
)
from relay.engines.branches.worktree import existing_worktree
from relay.engines.saved_work.unpushable import where_a_secret_is, why_not_to_push
from relay.engines.session.approved_work import ApprovedWork
from relay.engines.session.context import HandoffContext
from relay.engines.session.handoff import Handoff
from relay.engines.session.record import record_handoff
from relay.errors import Refused
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import TaskRecord
from relay.lifecycle.stacking import finishing_handoff, may_be_built_on
from relay.state import history, layout
from relay.state.commit_style import best_wording
from relay.state.default_branch import default_branch
from relay.state.edit import Edit
from relay.state.pending import new_pending_name
from relay.state.project import Project
from relay.state.run_records import Held
from relay.wording import first_few
from relay.workspace.commit import put_contents
from relay.workspace.stage import staging

_APPROVER = "whoever merged its pull request"


@dataclass(frozen=True, kw_only=True)
class LocalFinish:
    """A task's finish on `branch`, for `base`. `source` is its last commit, or a hold's own."""

    branch: str
    base: str
    source: str
    handoff: str
    built_on: dict[str, str]
    # Why a person must decide on it, if one must.
    held_for: str = ""
    held: Held | None = None
    may_be_built_on: bool = True


def local_finish(main: Project, task: str) -> LocalFinish | None:
    """Return the task's finish if it is held, or is on a branch other than its base."""
    queue, record = Queue(main), TaskRecord(main, task)
    held, finish = queue.held.get(task), record.finish
    if held:
        branch, source = held.branch, held.snapshot
        base = record.work.base_branch if record.work else ""
    elif finish and task not in queue.outdated:
        branch, base = finish.branch, finish.base
        source = main.require_repo().resolve(f"refs/heads/{branch}") or ""
        if not source or not is_done_at(main, task, source):
            return None
    else:
        return None
    if not layout.task_of_branch(branch):  # The task was claimed on that branch itself.
        base = ""
    found = LocalFinish(
        branch=branch,
        base=main.pull_request_base(task) or base or default_branch(main),
        source=source,
        handoff=finishing_handoff(main, task),
        built_on=record.branch.built_on,
    )
    if held:
        reasons = "; ".join(held.reasons)
        return replace(found, held=held, held_for=reasons, may_be_built_on=may_be_built_on(held))
    if (report := queue.review_of(main.task(task))).stops_the_work:
        return replace(found, held_for=report.objection, may_be_built_on=False)
    return None if found.branch == found.base else found


def must_stay_here(main: Project, finish: LocalFinish) -> bool:
    """Whether work is held, and can get no pull request until it is approved."""
    if (held := finish.held) is None:
        return False
    if not held.is_a_saved_finish or not layout.task_of_branch(held.branch):
        return True
    if (worktree := existing_worktree(main, held.name)) is None or not worktree.is_dir():
        return True
    return bool(why_not_to_push(main, held.snapshot, since=held.base))


def commits_of(main: Project, task: str, finish: LocalFinish, base_tip: str) -> tuple[str, str]:
    """Return the commit from which the task's own work begins, and the one that has all of it."""
    repo = main.require_repo()
    tip = f"{finish.source}^" if finish.held else finish.source
    start = repo.text("merge-base", base_tip, tip)
    if layout.task_of_branch(finish.branch):
        start = own_start(main, task, base=base_tip, tip=tip) or start
    if finish.held:
        return start, _as_if_approved(main, finish.held, start)
    if late := changed_after_the_handoff(main, finish.branch):
        raise Refused(
            f"{first_few(late)} was committed on {finish.branch} after the handoff of {task}.",
            f"Have the gate judge that too: `relay claim {task} --takeover`, and hand over again.",
        )
    _require_no_unseen_secret(main, finish, start)
    return start, finish.source


def _require_no_unseen_secret(main: Project, finish: LocalFinish, start: str) -> None:
    """Refuse a secret in the commits that were made after the gate last saw the branch."""
    seen = last_handoff(main.require_repo(), since=start, tip=finish.source) or start
    if seen == finish.source:
        return
    if secret := where_a_secret_is(main, finish.source, since=seen):
        raise Refused(
            f"{finish.branch} was not pushed, as {secret}.",
            f"Take it out of the commits after {seen[:7]}. If it is no secret, push the branch "
            "yourself.",
        )


def _as_if_approved(main: Project, held: Held, start: str) -> str:
    """Commit held work with the handoff that finishes it, so that a merge is all that it needs."""
    worktree, repo = Project(existing_worktree(main, held.name) or main.root), main.require_repo()
    approved = ApprovedWork.of(worktree, held, by=_APPROVER, ask=lambda: None)
    context = HandoffContext.of_approval(worktree, Handoff.from_json(held.handoff), approved)
    evidence = [("Gate", held.receipt), ("Proof", held.proof_reason)]
    evidence += [("Unproved", context.handoff.unproved), ("Approved by", _APPROVER)]
    evidence += [("Let through", reason) for reason in held.reasons]
    changed = [change.path for change in repo.changes(start, held.snapshot)]
    # The edit is never applied: the task stays held here.
    edit = Edit(worktree.root)
    work = [path for path in changed if not main.is_document(path)]
    record_handoff(context, edit, evidence, work, held.moves)
    handoff = Pending.between(main.at(held.snapshot).ledger, edit.and_then().ledger)
    with staging(repo) as stage:
        stage.reset(held.snapshot)
        put_contents(stage, {new_pending_name(worktree): handoff.text().encode()})
        message = best_wording(main, context.commit_messages(history.SKIPPED))
        return commit_tree(repo, tree=stage.tree(), parents=[start], message=message)
