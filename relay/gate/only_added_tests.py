"""Where test files only gained tests, the work's own run has just run their inherited ones."""

from collections.abc import Sequence

from relay.gate.baseline import Baseline
from relay.gate.candidate import Candidate
from relay.syntax.source import parse
from relay.syntax.test_code import test_names
from relay.syntax.unaffected_tests import only_gains_tests
from relay.testing.job import Order
from relay.testing.results import FAILED, Outcome, SuiteResult
from relay.workspace.repo import Change


def known_results(
    candidate: Candidate, baseline: Baseline, changes: Sequence[Change], orders: Sequence[Order]
) -> list[SuiteResult] | None:
    """What the inherited run of these orders would give. None if that takes a run to tell."""
    edits = {change.path: change for change in changes if not change.added and not change.deleted}
    own_results = {result.suite: result for result in candidate.test_results}
    results = []
    for order in orders:
        own = own_results.get(order.suite.name)
        if own is None or order.by_name or not order.only or not edits.keys() >= set(order.only):
            return None
        tests = []
        for path in order.only:
            if not (inherited := _inherited_among(own, baseline, edits[path])):
                return None
            tests += inherited
        if any(_needs_a_run_of_its_own(candidate, test) for test in tests):
            return None
        results.append(SuiteResult(own.suite, tuple(tests)))
    return results


def _inherited_among(result: SuiteResult, baseline: Baseline, edit: Change) -> list[Outcome]:
    """Every test of the file's old version, or else none."""
    if not edit.path.endswith(".py"):
        return []
    old, new = (parse(edit.path, text) for text in baseline.stage.versions(edit))
    if not old or not new or not only_gains_tests(old, new):
        return []
    old_names = test_names(old)
    new_names = test_names(new) - old_names
    tests = [one for one in result.tests if one.file == edit.path and one.own_name not in new_names]
    return tests if {test.own_name for test in tests} == old_names else []


def _needs_a_run_of_its_own(candidate: Candidate, test: Outcome) -> bool:
    """An acceptance must be seen to pass with no new test beside it."""
    selectors = [goal.original.selector for goal in candidate.goals]
    return test.result == FAILED or any(test.matches(one) for one in selectors if one)
