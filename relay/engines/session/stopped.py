"""Answer a handoff that the gate stopped, and remember what `--park` and `approve` will need."""

from dataclasses import asdict, replace

from relay import secrets
from relay.engines.session.context import HandoffContext
from relay.engines.session.handoff import WAY_OUT, Ended
from relay.errors import Refused
from relay.gate.candidate import Candidate
from relay.gate.policy import Policy
from relay.gate.verdict import Failure, Hold, Verdict
from relay.state.held import write_held
from relay.state.run_records import Held, LastFailure
from relay.wording import first_few
from relay.workspace.files import fingerprint

_MOST_FILES_IN_A_DIFF = 200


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
    context.project.run_state.last_failure(context.name).write(last_failure)
    return Ended(
        task=context.task_id,
        left_out=candidate.snapshot.left_out,
        failure=failure,
        status="red",
        message=_sentence(failure.reasons),
        fix=f"{failure.fix} {WAY_OUT}",
    )


def _held(context: HandoffContext, candidate: Candidate, policy: Policy, verdict: Verdict) -> Ended:
    context.project.run_state.last_failure(context.name).delete()
    reasons = tuple(hold.reason for hold in verdict.open_holds)
    # A secret is held before the tests run, so one handoff can be held, and approved, twice.
    approved: list[str] = []
    for approval in policy.approvals:
        approved += approval.reasons
    held = Held(
        name=context.name,
        handoff=asdict(context.handoff),
        model=context.model,
        session=context.caller.session,
        checkout=str(context.project.root),
        tree=candidate.snapshot.code_tree,
        reasons=list(reasons),
        diff=_diff(candidate, verdict.open_holds),
        approved=approved,
        files=_fingerprints(candidate, verdict.holds),
    )
    write_held(context.project, held)
    return Ended(
        task=context.task_id,
        holds=reasons,
        diff=held.diff,
        evidence=verdict.receipt.evidence,
        status="held",
        message=_sentence(reasons),
        fix=f"If that is intended, ask a person to run `{held.command}`; never run it yourself. "
        f"Otherwise undo it and repeat the command. {WAY_OUT}",
    )


def _sentence(reasons: tuple[str, ...]) -> str:
    return f"{'; '.join(reasons)}."


def _paths_of(holds: tuple[Hold, ...]) -> list[str]:
    paths: list[str] = []
    for hold in holds:
        paths += hold.paths
    return list(dict.fromkeys(paths))


def _fingerprints(candidate: Candidate, holds: tuple[Hold, ...]) -> dict[str, str]:
    """Of the files that would be committed, and of the held ones that already are."""
    fingerprints = candidate.snapshot.fingerprints
    for path in _paths_of(holds):
        if path not in candidate.snapshot.dirty:
            fingerprints[path] = fingerprint(candidate.checkout.root / path)
    return fingerprints


def _diff(candidate: Candidate, holds: tuple[Hold, ...]) -> str:
    paths = _paths_of(holds)[:_MOST_FILES_IN_A_DIFF]
    paths = [path for path in paths if not secrets.has_secret_name(path)]
    if (baseline := candidate.baseline) is None or not paths:
        return ""
    return secrets.redact(baseline.stage.diff(baseline.commit, candidate.snapshot.tree, paths))
