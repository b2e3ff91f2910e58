"""Commit work that has passed the gate, together with its log entry and its ticked task."""

from collections.abc import Sequence
from functools import partial

from relay.documents.acceptance import Acceptance
from relay.documents.tasks import TaskList
from relay.engines.history.task_work import code_committed_by_hand
from relay.engines.own_lines import with_own_lines_only
from relay.engines.session.context import HandoffContext
from relay.engines.session.handoff import Ended
from relay.engines.session.record import Line, record_handoff
from relay.errors import CommitFailed
from relay.gate.candidate import Candidate
from relay.gate.earlier_approvals import approved_changes
from relay.gate.shown_diff import moves_of
from relay.gate.verdict import Verdict
from relay.lifecycle import transitions
from relay.lifecycle.queue import Queue
from relay.state import history, layout
from relay.state.edit import Edit, editing
from relay.state.project import Project
from relay.testing.results import FAILED, outcomes
from relay.wording import first_few
from relay.workspace.bring_in import bring_in
from relay.workspace.commit import Commit


class StaleCandidate(Exception):
    """Someone committed, or finished the task, while the tests ran."""


def commit_handoff(context: HandoffContext, candidate: Candidate, verdict: Verdict) -> Ended:
    project, receipt = context.project, str(verdict.receipt)
    notices = [*_about_the_next_tasks_test(context, candidate), *verdict.notices]
    if verdict.holds and not context.approved:
        notices += [f"Let through, for `relay review`: {hold.reason}." for hold in verdict.holds]
    transitions.note_failure(project, context.name, None)
    files, commits = _own_work(context, candidate)
    moves = moves_of(candidate, since=None if project.branch_task else candidate.snapshot.head)
    approved = []
    if context.approved and project.branch_task:
        approved = approved_changes(candidate, verdict.holds, context.approved.approval.by)
    with editing(project) as edit:
        edit.keeps_apart = context.commits_own_lines_only
        _require_as_judged(context, candidate, edit)
        lines = [*_evidence_lines(context, verdict), ("Commits", ", ".join(commits))]
        next_task = record_handoff(context, edit, lines, files, moves, approved)
        notices += _bring_in_held_work(candidate, edit)
        commit = None
        if _will_commit(context):
            commit = _prepare_commit(context, candidate, verdict, edit)
            notices += _keep_staged_versions(candidate, commit, edit)
        else:
            reason = "autoCommit is off" if project.repo else project.why_no_git
            notices.append(f"Nothing was committed: {reason}.")
        try:
            commit_id = edit.apply(commit)
        except CommitFailed as error:
            error.fix += (
                " The tests passed, and run again only if the code changes. Nothing is done yet."
            )
            raise
    if commit_id and context.handoff.done and not context.approved and not candidate.is_unattended:
        notices += how_it_gets_merged(project, context.handoff.done)
    return Ended(
        task=context.task_id,
        outcome=context.outcome,
        commit=commit_id,
        receipt=receipt,
        evidence=verdict.receipt.evidence,
        next_task=next_task,
        left_out={} if context.approved else candidate.snapshot.left_out,
        notices=tuple(notices),
    )


def how_it_gets_merged(project: Project, task_id: str) -> list[str]:
    """Return a notice with the next step, if a finished task is on a worktree's branch."""
    if project.root == project.main_root:
        return []
    queue = Queue(Project(project.main_root))
    task = queue.project.find_task(task_id)
    if task and task_id in queue.unmerged:
        branch, next_step = queue.unmerged[task_id].branch, queue.standing(task).actions[0]
        return [f"It is on the branch {branch}. {next_step.hint}"]
    return []


def _own_work(context: HandoffContext, candidate: Candidate) -> tuple[Sequence[str], list[str]]:
    """Return the files of the handoff's own work, and its commits that were made by hand."""
    project, baseline, head = context.project, candidate.baseline, candidate.snapshot.head
    if baseline is None or head is None or head == baseline.commit:
        return candidate.files_of_work, []
    if not project.branch_task:
        paths = [change.path for change in baseline.stage.changes(head, baseline.snapshot_tree)]
        return sorted(path for path in paths if not project.is_document(path)), []
    # What the branch has taken from its base is a person's, though the gate has judged it too.
    base = f"refs/heads/{context.work.base_branch}"
    by_hand = code_committed_by_hand(project, baseline.stage, head, baseline.commit, base)
    return candidate.files_of_work, [commit.id[:12] for commit in by_hand]


def _evidence_lines(context: HandoffContext, verdict: Verdict) -> list[Line]:
    proof = verdict.receipt.proof
    return [
        ("Gate", str(verdict.receipt)),
        ("Proof", proof.reason if proof else ""),
        ("Unproved", context.handoff.unproved),
        *(("Let through", hold.reason) for hold in verdict.holds),
    ]


def _will_commit(context: HandoffContext) -> bool:
    return context.project.repo is not None and context.project.manifest.auto_commit


def _require_as_judged(context: HandoffContext, candidate: Candidate, edit: Edit) -> None:
    """Raise if the project has changed since the snapshot was taken. Call it under the lock."""
    task = context.task
    if task and not task.finished and edit.task(task.id).finished:
        raise StaleCandidate
    if _will_commit(context) and edit.require_repo().head() != candidate.snapshot.head:
        raise StaleCandidate


def _bring_in_held_work(candidate: Candidate, edit: Edit) -> list[str]:
    snapshot, destroyer = candidate.snapshot, edit.destroyer()
    if not snapshot.not_on_disk:
        return []
    assert snapshot.stage is not None
    snapshot.stage.keep_objects()
    left = bring_in(destroyer, snapshot.tree, snapshot.not_on_disk)
    if not left:
        return destroyer.notices
    return [
        f"{first_few(left)} is committed as it was held. The working tree keeps its own, later "
        "version, which `git diff` compares with that.",
        *destroyer.notices,
    ]


def _prepare_commit(
    context: HandoffContext, candidate: Candidate, verdict: Verdict, edit: Edit
) -> Commit:
    repo, snapshot = context.project.require_repo(), candidate.snapshot
    assert snapshot.stage is not None
    snapshot.stage.keep_objects()
    approval = verdict.receipt.approval
    if not candidate.goals and not candidate.files_of_work:
        gate = history.SKIPPED
    elif approval:
        gate = history.APPROVED
    else:
        gate = history.PASSED
    # These are taken from the working tree, since other agents may have written to them meanwhile.
    bookkeeping = [path for path in snapshot.taken if layout.is_bookkeeping(path)]
    if edit.branch_task:  # A project's .gitignore may hide a pending file from git.
        bookkeeping += edit.pending_names
    message, *rewordings = context.commit_messages(gate, approval.by if approval else "")
    commit = Commit(
        repo=repo,
        message=message,
        rewordings=rewordings,
        tree=snapshot.tree,
        paths=tuple(dict.fromkeys((*bookkeeping, *edit.written))),
        hooks_may_rewrite=edit.is_document,
        how_to_reword=context.how_to_reword,
    )
    if context.commits_own_lines_only:
        return with_own_lines_only(commit, edit, also=partial(_as_approved, context))
    return commit


def _as_approved(context: HandoffContext, committed: TaskList) -> TaskList:
    """Return the committed tasks with the held handoff's changes, which may lie on disk already."""
    assert context.approved is not None
    tasks = context.approved.with_task_changes(committed)
    if context.task and context.handoff.done:
        own = tasks.by_id.get(context.task.id)
        finished = transitions.as_finished(own or context.task, tasks.language)
        return tasks.put(finished) if own else tasks.add([finished])
    return tasks


def _keep_staged_versions(candidate: Candidate, commit: Commit, edit: Edit) -> list[str]:
    snapshot, destroyer = candidate.snapshot, edit.destroyer()
    assert snapshot.status is not None
    held_paths = [change.path for change in snapshot.not_on_disk]
    destroyer.keep_staged(snapshot.status, [*snapshot.taken, *held_paths, *commit.paths])
    return destroyer.notices


def _about_the_next_tasks_test(context: HandoffContext, candidate: Candidate) -> list[str]:
    """Return a notice of whether the test that is handed on is red, as it must be to show much."""
    if not (selector := Acceptance.parse(context.handoff.next_acceptance).selector):
        return []
    tests = [test for test in outcomes(candidate.test_results) if test.matches(selector)]
    if not tests:
        state = "did not run"
    elif any(test.result == FAILED for test in tests):
        state = "is red, as it should be"
    else:
        state = "is not red, so it cannot show that task done"
    return [f"The next task's test, {selector}, {state}."]
