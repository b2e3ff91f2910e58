"""Answer a handoff that the gate stopped, and remember what `--park` and `approve` will need."""

from dataclasses import asdict, replace

from relay.documents.markdown import now
from relay.engines.saved_work.held import save_held_work
from relay.engines.session.context import HandoffContext
from relay.engines.session.handoff import WAY_OUT, Ended
from relay.errors import Refused
from relay.gate.candidate import Candidate
from relay.gate.checks.queue import edited_blocks
from relay.gate.policy import Policy
from relay.gate.shown_diff import diff_of, moves_of
from relay.gate.verdict import Failure, Hold, Verdict, paths_of
from relay.lifecycle import actions, transitions
from relay.state import agreed_queue, layout
from relay.state.run_records import Held, LastFailure
from relay.wording import first_few
from relay.workspace.files import fingerprint


def stopped_by_the_gate(
    context: HandoffContext, candidate: Candidate, policy: Policy, verdict: Verdict
) -> Ended:
    if (failure := verdict.failure) is None:
        return _held(context, candidate, policy, verdict)
    if verdict.refused:
        raise Refused(_sentence(failure.reasons), f"{failure.fix} {WAY_OUT}")
    red = _red(context, candidate, failure)
    if verdict.receipt.proof:
        return replace(red, evidence=verdict.receipt.evidence)
    return red


def _red(context: HandoffContext, candidate: Candidate, failure: Failure) -> Ended:
    failing = first_few(failure.tests, 10) or failure.reasons[0]
    last_failure = LastFailure(tree=candidate.snapshot.code_tree, failing=failing)
    transitions.note_failure(context.project, context.name, last_failure)
    return Ended(
        task=context.task_id,
        left_out=candidate.snapshot.left_out,
        failure=failure,
        status="red",
        message=_sentence(failure.reasons),
        fix=f"{failure.fix} {WAY_OUT}",
    )


def _held(context: HandoffContext, candidate: Candidate, policy: Policy, verdict: Verdict) -> Ended:
    held = _record_of(context, candidate, policy, verdict)
    transitions.hold(context.project, held)
    go_on = "If that is intended, it now waits for a person, who runs "
    go_on += f"`{actions.approve(held.task).command}`; never run that yourself. "
    if held.snapshot and held.task:
        go_on += "Your work is saved, so do not wait: `relay claim` gives you the next task. "
    return Ended(
        task=context.task_id,
        holds=tuple(held.reasons),
        diff=held.diff,
        evidence=verdict.receipt.evidence,
        status="held",
        message=_sentence(tuple(held.reasons)),
        fix=f"{go_on}Otherwise undo it and repeat the command. {WAY_OUT}",
    )


def _record_of(
    context: HandoffContext, candidate: Candidate, policy: Policy, verdict: Verdict
) -> Held:
    project, baseline, proof = context.project, candidate.baseline, verdict.receipt.proof
    earlier = context.approved.held if context.approved else None
    has_secret = any(hold.kind == "secret" for hold in verdict.holds)
    # A secret is held before the tests run, so one handoff can be held, and approved, twice.
    approved: list[str] = []
    for approval in policy.approvals:
        approved += approval.reasons
    to_show = verdict.open_holds
    if not approved:
        to_show = replace(policy, approvals=()).open_holds(verdict.holds)
    tasks_before, tasks_after = ("", "") if project.branch_task else edited_blocks(candidate)
    if earlier:
        tasks_before, tasks_after = earlier.tasks_before, earlier.tasks_after
    return Held(
        name=context.name,
        handoff=asdict(context.handoff),
        model=context.model,
        session=context.caller.session,
        checkout=str(project.root),
        tree=candidate.snapshot.code_tree,
        reasons=[hold.reason for hold in to_show],
        diff=diff_of(candidate, to_show, also=_in_no_commit(candidate, has_secret)),
        approved=approved,
        parked=earlier.parked if earlier else "",
        files=_fingerprints(candidate, verdict.holds, earlier),
        moves=moves_of(candidate),
        snapshot="" if has_secret else save_held_work(candidate, context.name),
        has_secret=has_secret,
        files_with_secrets=tuple(hold.secret_in for hold in verdict.holds if hold.secret_in),
        base=baseline.commit if baseline else "",
        branch=project.checkout.branch if project.checkout else "",
        subjects=[subject for hold in to_show for subject in hold.subjects],
        when=earlier.when if earlier else now(),
        receipt=str(verdict.receipt),
        proof_reason=proof.reason if proof else "",
        was_ticked=bool(context.task and context.task.finished),
        handoff_id=context.handoff_id,
        kinds=tuple(dict.fromkeys(hold.kind for hold in to_show)),
        tasks_before=tasks_before,
        tasks_after=tasks_after,
        queued=agreed_queue.added_in_a_worktree(project),
    )


def _in_no_commit(candidate: Candidate, has_secret: bool) -> list[str]:
    """Return the changed files that only the hold's own diff can show. A secret has no commit."""
    changed = [path for path in candidate.snapshot.fingerprints if not layout.is_bookkeeping(path)]
    return changed if has_secret else [path for path in changed if path == layout.DECISIONS]


def _sentence(reasons: tuple[str, ...]) -> str:
    return f"{'; '.join(reasons)}."


def _fingerprints(
    candidate: Candidate, holds: tuple[Hold, ...], earlier: Held | None
) -> dict[str, str]:
    """Return the fingerprints of the files to commit, and of held ones that are committed."""
    if earlier and earlier.files and candidate.snapshot.not_on_disk:
        return earlier.files  # What the working tree now has at those paths is other work.
    fingerprints = candidate.snapshot.fingerprints
    for path in paths_of(holds):
        if path not in candidate.snapshot.dirty and not layout.is_bookkeeping(path):
            fingerprints[path] = fingerprint(candidate.checkout.root / path)
    return fingerprints
