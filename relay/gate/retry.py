"""Tell a flaky test from one that the work has broken."""

from dataclasses import replace

from relay.gate.conditions import Conditions, orders_for
from relay.gate.suite_runs import TestRuns
from relay.testing.results import FAILED, PASSED, Outcome, SuiteResult, outcomes


def flaky_among(
    failed: list[Outcome], runs: TestRuns, conditions: Conditions, results: list[SuiteResult]
) -> set[str]:
    """The ids of the failed tests that pass when the run that gave `results` is repeated.

    Passing alone is not enough: a bug that leaks state fails only after another test.
    """
    orders = []
    for order, result in zip(conditions.orders, results, strict=False):
        if not set(failed).isdisjoint(result.tests):
            orders.append(order)
    # Most failures are real, and running their own files shows that sooner.
    if not any(order.by_name for order in orders):
        alone = orders_for([order.suite for order in orders], (test.file for test in failed))
        if alone != orders:
            again = runs.run("the failed tests again", replace(conditions, orders=tuple(alone)))
            if not _passing(failed, again):
                return set()

    again = runs.run("the tests again", replace(conditions, orders=tuple(orders)))
    failed_before = {test.id for test in outcomes(results, FAILED)}
    has_moved = any(test.id not in failed_before for test in outcomes(again, FAILED))
    if has_moved or any(result.has_problem_other_than("coverage") for result in again):
        return set()
    return _passing(failed, again)


def _passing(failed: list[Outcome], results: list[SuiteResult]) -> set[str]:
    passed = outcomes(results, PASSED)
    passing_ids = {test.id for test in passed}
    green_files = {test.file for test in passed} - {test.file for test in outcomes(results, FAILED)}
    passing = set()
    for test in failed:
        # A failure with no name is a whole file that did not load.
        if test.id in passing_ids or (not test.name and test.file in green_files):
            passing.add(test.id)
    return passing
