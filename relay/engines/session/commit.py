"""Commit work that has passed the gate, together with its log entry and its ticked task."""

from relay.documents.acceptance import Acceptance
from relay.engines.session.context import HandoffContext
from relay.engines.session.handoff import Ended
from relay.engines.session.record import Line, record_handoff
from relay.errors import CommitFailed
from relay.gate.candidate import Candidate
from relay.gate.verdict import Verdict
from relay.lifecycle.queue import record_finished
from relay.lifecycle.unmerged import how_to_merge
from relay.state import history, layout
from relay.state.edit import Edit, editing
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
    project.run_state.last_failure(context.name).delete()
    with editing(project) as edit:
        _require_as_judged(context, candidate, edit)
        next_task = record_handoff(
            context, edit, _evidence_lines(context, verdict), candidate.files_of_work
        )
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
            error.fix += " The tests passed, and will not run again; nothing is marked done yet."
            raise
    if commit_id and context.handoff.done and _is_on_a_worktrees_branch(context):
        branch = project.require_repo().branch() or ""
        merging = how_to_merge(project, context.handoff.done, branch)
        notices.append(f"It is on this worktree's branch; `{merging.command}` {merging.effect}.")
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


def _is_on_a_worktrees_branch(context: HandoffContext) -> bool:
    project = context.project
    return project.root != project.main_root and project.require_repo().branch() is not None


def _require_as_judged(context: HandoffContext, candidate: Candidate, edit: Edit) -> None:
    """Now that the project is locked: has it changed since the snapshot was taken?"""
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
    if task := context.handoff.done:
        branch = repo.branch() or layout.BRANCH + task
        record_finished(edit, task, (branch, context.work.base_branch or ""))
    approval = verdict.receipt.approval
    if not candidate.goals and not candidate.files_of_work:
        gate = history.SKIPPED
    elif approval:
        gate = history.APPROVED
    else:
        gate = history.PASSED
    # These are taken from the working tree, since other agents may have written to them meanwhile.
    bookkeeping = [path for path in snapshot.taken if layout.is_bookkeeping(path)]
    message, *rewordings = context.commit_messages(gate, approval.by if approval else "")
    return Commit(
        repo=repo,
        message=message,
        rewordings=rewordings,
        tree=snapshot.tree,
        paths=(*bookkeeping, *edit.written),
        hooks_may_rewrite=edit.is_document,
        how_to_reword=context.how_to_reword,
    )


def _keep_staged_versions(candidate: Candidate, commit: Commit, edit: Edit) -> list[str]:
    snapshot, destroyer = candidate.snapshot, edit.destroyer()
    assert snapshot.status is not None
    held_paths = [change.path for change in snapshot.not_on_disk]
    destroyer.keep_staged(snapshot.status, [*snapshot.taken, *held_paths, *commit.paths])
    return destroyer.notices


def _about_the_next_tasks_test(context: HandoffContext, candidate: Candidate) -> list[str]:
    """A test that is handed on can show the next task done only if it is red now."""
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
