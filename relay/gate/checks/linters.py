"""Fail unless each linter, type checker and format check in `gate.checks` passes."""

from dataclasses import replace

from relay.gate.candidate import Candidate
from relay.gate.conditions import Conditions
from relay.gate.receipt import Receipt
from relay.gate.verdict import CheckResult, Failure
from relay.state.survey import plain_files
from relay.testing import formatters, linters
from relay.testing.check_runs import FailedCheck, failed_checks


def check(candidate: Candidate, receipt: Receipt) -> CheckResult:
    checks = candidate.test_settings.manifest.gate.checks
    if candidate.has_nothing_to_test:  # A formatter reads documents too.
        checks = tuple(one for one in checks if formatters.call_in(one.command))
    if not checks:
        return CheckResult()
    earlier_runs = len(candidate.runs.used)
    changed_settings = _changed_settings(candidate)
    files = to_check = candidate.snapshot.files
    if any(one.files for one in checks):
        if (baseline := candidate.baseline) and not changed_settings:
            to_check = sorted(set(files) & set(baseline.changed))
        to_check = plain_files(candidate.checkout, to_check)
    failed = failed_checks(
        checks,
        lambda orders: candidate.runs.run("the linters", Conditions(orders)),
        files,
        to_check,
    )
    if not failed:
        names = tuple(linter.name for linter in checks)
        listed = (*receipt.listed, *changed_settings)
        return CheckResult(receipt=replace(receipt, checks=names, listed=listed))
    candidate.runs.forget(keep_first=earlier_runs)
    failure = Failure(
        reasons=tuple(map(_reason, failed)),
        fix="Mend what it reports, then repeat the command.",
        excerpt=candidate.known_secrets.hide(failed[0].result.excerpt),
        log=failed[0].result.log,
    )
    return CheckResult(failure=failure)


def _reason(failed: FailedCheck) -> str:
    reason = f"Check `{failed.check.name}`: {failed.result.problem}"
    return f"{reason}. To format, run `{failed.fix}`" if failed.fix else reason


def _changed_settings(candidate: Candidate) -> list[str]:
    """Changing them is ordinary work, but it may ease a check, so a reviewer should see it."""
    if (baseline := candidate.baseline) is None:
        return []
    return linters.changed_settings(baseline.project, candidate.project, baseline.changed)
