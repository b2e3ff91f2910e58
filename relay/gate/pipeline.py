"""The one gate: run every check on a candidate, in order, and reach a verdict.

To add a check, write a module in `checks/` with a `check` function, and list it in `CHECKS`. It
then applies on every route.
"""

from collections.abc import Callable
from dataclasses import replace

from relay.gate.baseline_results import remember_green_run
from relay.gate.candidate import Candidate
from relay.gate.checks import (
    acceptance_line,
    disputes,
    inherited_tests,
    linters,
    outside_changes,
    own_tests_first,
    ownership,
    proof,
    queue,
    rules,
    secrets,
    settings,
    sign_off,
    tests,
    unavailable_tests,
    uncleared_work,
    undeclared_imports,
    unreached_tests,
)
from relay.gate.earlier_approvals import with_earlier_approval
from relay.gate.policy import Policy
from relay.gate.receipt import Approval, Receipt
from relay.gate.verdict import CheckResult, Failure, Hold, Verdict, subject

# A check is given the receipt so far, and returns a new one if it has evidence to add.
Check = Callable[[Candidate, Receipt], CheckResult]

# Checks that can end the run come before the tests, so that nobody waits in vain. Those after them
# matter only once the tests are green, and read their evidence.
CHECKS: tuple[Check, ...] = (
    ownership.check,
    secrets.check,
    unreached_tests.check,
    rules.check,
    undeclared_imports.check,
    linters.check,
    own_tests_first.check,
    tests.check,
    unavailable_tests.check,
    inherited_tests.check,
    settings.check,
    outside_changes.check,
    queue.check,
    uncleared_work.check,
    acceptance_line.check,
    sign_off.check,
    disputes.check,
    proof.check,
)


def evaluate(candidate: Candidate, policy: Policy) -> Verdict:
    """The first failure ends the run. Holds add up, and the policy says which need a person."""
    try:
        verdict = _run_checks(candidate, policy)
    finally:
        candidate.runs.close()
    # A grave hold may be for tests that could not run, and repeating the command must not lift it.
    if not verdict.failure and not any(hold.grave for hold in verdict.open_holds):
        remember_green_run(candidate)
    return verdict


def _run_checks(candidate: Candidate, policy: Policy) -> Verdict:
    receipt = Receipt()
    if candidate.baseline:
        receipt = Receipt(tree=candidate.snapshot.code_tree, base=candidate.baseline.commit)
    holds: list[Hold] = []
    notices: list[str] = []
    failure: Failure | None = None
    refused = False
    for check in CHECKS:
        result = check(candidate, receipt)
        receipt = result.receipt or receipt
        for hold in result.holds:
            holds.append(with_earlier_approval(candidate, policy, _with_a_subject(hold)))
        notices += result.notices
        if result.failure:
            failure, refused = result.failure, result.refused
            break
        if result.stops_before_tests and policy.may_stop_early and policy.open_holds(result.holds):
            break
    return Verdict(
        receipt=_with_holds_let_through(receipt, holds, policy),
        failure=failure,
        refused=refused,
        holds=tuple(holds),
        open_holds=policy.open_holds(holds),
        notices=tuple(notices),
    )


def _with_a_subject(hold: Hold) -> Hold:
    """An approval names subjects, so a hold with nothing more exact goes by its reason."""
    return replace(hold, subjects=hold.subjects or (subject(hold.reason),))


def _with_holds_let_through(receipt: Receipt, holds: list[Hold], policy: Policy) -> Receipt:
    """Record each hold that was approved or only reported, for whoever reads the log."""
    let_through = [hold for hold in holds if not policy.needs_a_person(hold)]
    receipt = replace(receipt, listed=(*receipt.listed, *(hold.reason for hold in let_through)))
    approved = [hold for hold in holds if policy.is_approved(hold)]
    if not approved:
        return receipt
    subjects = sorted({subject for hold in approved for subject in hold.subjects})
    names = [approval.by for approval in policy.approvals] + [hold.allowed_by for hold in approved]
    people = dict.fromkeys(filter(None, names))
    approval = Approval(by=", ".join(people), tree=receipt.tree, subjects=tuple(subjects))
    return replace(receipt, approval=approval)
