"""Refuse to finish a task while the project has tests that relay found no way to run."""

from relay.gate.candidate import Candidate
from relay.gate.receipt import Receipt
from relay.gate.verdict import CheckResult, Failure
from relay.testing import gaps
from relay.testing.suites import are_detected


def check(candidate: Candidate, receipt: Receipt) -> CheckResult:
    # Suites that a person has named are taken at their word.
    if not candidate.goals or not are_detected(candidate.test_settings):
        return CheckResult()
    unreached = gaps.unreached_tests(candidate.project, candidate.snapshot.files, candidate.suites)
    # Nor does deleting such tests get round this.
    if not unreached and not candidate.suites and (baseline := candidate.baseline):
        deleted = [change.path for change in baseline.changes if change.deleted]
        unreached = gaps.unreached_tests(baseline.project, deleted, ())
    if not unreached:
        return CheckResult()
    failure = Failure(reasons=(gaps.describe(unreached),), fix=gaps.FIX)
    return CheckResult(failure=failure, refused=True)
