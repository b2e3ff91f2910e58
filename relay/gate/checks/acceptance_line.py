"""Hold a finished task whose acceptance is not the one that it was claimed with."""

from relay.documents.acceptance import Acceptance
from relay.documents.globs import is_under
from relay.gate.candidate import Candidate
from relay.gate.inherited.renamed_acceptance import renamed_selector
from relay.gate.receipt import Receipt
from relay.gate.verdict import CheckResult, Hold, subject


def check(candidate: Candidate, receipt: Receipt) -> CheckResult:
    holds = []
    for goal in candidate.goals:
        old, new = goal.original, goal.acceptance
        if not old.text or _meaning(old) == _meaning(new):
            continue
        if new.selector and new.selector == renamed_selector(candidate, old):
            continue  # The inherited run has shown whether the old test passes.
        reason = (
            f"The acceptance of {goal.task} changed from {old.text[:200]!r} to {new.text[:200]!r}"
        )
        holds.append(
            Hold(
                reason=reason,
                disproves=(goal.task,) if _may_be_failing(old, receipt) else (),
                subjects=(subject("acceptance", goal.task, _meaning(new)),),
            )
        )
    return CheckResult(holds=tuple(holds))


def _meaning(acceptance: Acceptance) -> tuple[str, str]:
    """`Test: ./a` and `test:a` ask for the same."""
    if acceptance.command:
        return "command", acceptance.command
    if acceptance.selector:
        return "test", acceptance.selector
    return "text", acceptance.text


def _may_be_failing(replaced: Acceptance, receipt: Receipt) -> bool:
    """The suites are green by now, so a test can be failing only where that is tolerated."""
    if replaced.command:  # It has not been run.
        return True
    return any(is_under(name.partition("::")[0], replaced.path) for name in receipt.tolerated)
