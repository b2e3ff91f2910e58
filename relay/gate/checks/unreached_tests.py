"""Refuse to finish a task while the project has tests that relay found no way to run."""

from relay.gate.baseline import Baseline
from relay.gate.candidate import Candidate
from relay.gate.conditions import Conditions
from relay.gate.receipt import Receipt
from relay.gate.verdict import CheckResult, Failure
from relay.testing import gaps
from relay.testing.job import Order
from relay.testing.suites import are_detected
from relay.workspace import files
from relay.workspace.stage import set_entries, store_blob

_VALID_IN_NO_LANGUAGE = b") relay broke this test on purpose, in a scratch checkout (\n"


def check(candidate: Candidate, receipt: Receipt) -> CheckResult:
    # Suites that a person has named are taken at their word.
    if not candidate.goals or not are_detected(candidate.test_settings):
        return CheckResult()
    unreached = gaps.unreached_tests(candidate.project, candidate.snapshot.files, candidate.suites)
    if not unreached and (baseline := candidate.baseline):
        unreached = _deleted_unrun(candidate, baseline) or _passed_over(candidate, baseline)
    if not unreached:
        return CheckResult()
    failure = Failure(reasons=(gaps.describe(unreached),), fix=gaps.FIX)
    return CheckResult(failure=failure, refused=True)


def _deleted_unrun(candidate: Candidate, baseline: Baseline) -> list[str]:
    """Deleting the tests that nothing runs must not be the way to finish."""
    if candidate.suites:
        return []
    deleted = [change.path for change in baseline.changes if change.deleted]
    return gaps.unreached_tests(baseline.project, deleted, ())


def _passed_over(candidate: Candidate, baseline: Baseline) -> list[str]:
    """The tests that are left to suites with only an exit code, if those run none of them.

    Such a suite cannot say what it ran. So, once, it is tried with every test file broken.
    """
    blind = [suite for suite in candidate.suites if suite.runner == "command"]
    others = [suite for suite in candidate.suites if suite not in blind]
    seen_to_fail = candidate.checkout.run_state.suites_seen_to_fail()
    if not blind or seen_to_fail.read() == files.digest(blind):
        return []
    if not (tests := gaps.unreached_tests(candidate.project, candidate.snapshot.files, others)):
        return []

    stage = baseline.stage
    broken = store_blob(stage, _VALID_IN_NO_LANGUAGE)
    stage.reset(baseline.snapshot_tree)
    set_entries(stage, [("100755", broken, path) for path in tests])
    conditions = Conditions(tuple(Order(suite) for suite in blind), stage.tree())
    if not any(result.problem for result in candidate.runs.run("the tests, broken", conditions)):
        return tests
    seen_to_fail.write(files.digest(blind))
    return []
