"""Fail unless each linter and type checker in `gate.checks` passes."""

from dataclasses import replace

from relay.gate.candidate import Candidate
from relay.gate.conditions import Conditions
from relay.gate.receipt import Receipt
from relay.gate.verdict import CheckResult, Failure
from relay.testing import linters
from relay.testing.job import Order


def check(candidate: Candidate, receipt: Receipt) -> CheckResult:
    checks = candidate.test_settings.manifest.gate.checks
    if not checks or candidate.has_nothing_to_test:
        return CheckResult()
    earlier_runs = len(candidate.runs.used)
    orders = tuple(Order(replace(linter, runner="command")) for linter in checks)
    results = candidate.runs.run("the linters", Conditions(orders))
    if not (failed := [result for result in results if result.problem]):
        names = tuple(linter.name for linter in checks)
        listed = (*receipt.listed, *_changed_settings(candidate))
        return CheckResult(receipt=replace(receipt, checks=names, listed=listed))
    candidate.runs.forget(keep_first=earlier_runs)
    failure = Failure(
        reasons=tuple(f"Check `{result.suite}`: {result.problem}" for result in failed),
        fix="Mend what it reports, then repeat the command.",
        excerpt=candidate.known_secrets.hide(failed[0].excerpt),
        log=failed[0].log,
    )
    return CheckResult(failure=failure)


def _changed_settings(candidate: Candidate) -> list[str]:
    """Changing them is ordinary work, but it may ease a check, so a reviewer should see it."""
    if (baseline := candidate.baseline) is None:
        return []
    return linters.changed_settings(baseline.project, candidate.project, baseline.changed)
