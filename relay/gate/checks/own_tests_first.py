"""Where the suites are slow, try the acceptance and the changed test files before them.

That is where a finish is mostly red, and the agent then need not wait for the rest. These tests run
again with all the others, so this check can make nothing green.
"""

from dataclasses import replace

from relay.documents.globs import is_under
from relay.gate import baseline_results, retry
from relay.gate.baseline import Baseline
from relay.gate.candidate import Candidate
from relay.gate.checks import tests
from relay.gate.conditions import Conditions, orders_for
from relay.gate.receipt import Receipt
from relay.gate.verdict import CheckResult
from relay.testing.file_kinds import is_test_file
from relay.testing.job import Order
from relay.testing.results import FAILED, SuiteResult, outcomes
from relay.testing.steps import steps_of

# Suites that are quicker than this are not worth another start of their runner.
SLOW_SECONDS = 10
# A test may wait for ever for what another file sets up. So these get the suites' time, and this.
SPARE_SECONDS = 10
_ONLY_THESE_RAN = (
    "Only the task's own test files ran. If they cannot pass without the others, change nothing "
    "and repeat the command: it then runs every test."
)


def check(candidate: Candidate, receipt: Receipt) -> CheckResult:
    if not candidate.tries_own_tests_first or (baseline := candidate.baseline) is None:
        return CheckResult()
    seconds = candidate.checkout.run_state.suite_seconds.read() or 0
    if seconds < SLOW_SECONDS or candidate.runs.has_begun("the tests", candidate.every_suite):
        return CheckResult()
    earlier_runs = len(candidate.runs.used)
    conditions = Conditions(_orders(candidate, baseline, seconds + SPARE_SECONDS))
    results = candidate.runs.run("the task's own tests", conditions)
    _note_suites_that_ran_whole(candidate, conditions, results)
    # Whatever else goes wrong is for the whole run to judge.
    failed = [test for test in outcomes(results, FAILED) if not tests.may_fail(candidate, test)]
    flaky: set[str] = set()
    if failed and not any(map(candidate.is_an_acceptance, failed)):
        flaky = retry.flaky_among(failed, candidate.runs, conditions, results)
        failed = [test for test in failed if test.id not in flaky]
    if not failed:
        return CheckResult(receipt=replace(receipt, flaky=tuple(sorted(flaky))))
    candidate.runs.forget(keep_first=earlier_runs)
    reasons = tests.failing_acceptances(candidate, failed) or [tests.how_many_fail(failed)]
    failure = tests.failure_of(candidate, results, reasons, failed)
    return CheckResult(failure=replace(failure, fix=f"{failure.fix} {_ONLY_THESE_RAN}"))


def _orders(candidate: Candidate, baseline: Baseline, timeout: float) -> tuple[Order, ...]:
    """Return what runs the task's own test files, where that is much less than a whole suite."""
    acceptances = [goal.acceptance.path for goal in candidate.goals_with_tests]
    files = set()
    for path in filter(is_test_file, candidate.snapshot.files):
        if path in baseline.changed or any(is_under(path, wanted) for wanted in acceptances):
            files.add(path)
    known_tests = baseline_results.last_seen(candidate, baseline)
    if sum(test.partition("::")[0] in files for test in known_tests) > len(known_tests) / 2:
        return ()
    run_whole = candidate.checkout.run_state.suites_that_run_whole.read() or []
    orders = []
    for order in orders_for(candidate.suites, files):
        suite = order.suite
        # A build, or the other steps of a script, would be repeated in full.
        is_the_runner_alone = steps_of(candidate.project, suite.command, suite.cwd).is_direct
        if order.only and is_the_runner_alone and not suite.build and suite.name not in run_whole:
            orders.append(replace(order, suite=replace(suite, timeout=min(suite.timeout, timeout))))
    return tuple(orders)


def _note_suites_that_ran_whole(
    candidate: Candidate, conditions: Conditions, results: list[SuiteResult]
) -> None:
    """A command that names its own paths may not let relay choose among them."""
    record = candidate.checkout.run_state.suites_that_run_whole
    for order, result in zip(conditions.orders, results, strict=True):
        if any(is_test_file(test.file) and test.file not in order.only for test in result.tests):
            record.write([*(record.read() or []), order.suite.name])
