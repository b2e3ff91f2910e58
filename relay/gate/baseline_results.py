"""How the tests fared at the baseline itself, before any of the work."""

import re
from collections import Counter
from collections.abc import Collection

from relay.documents.manifest import Suite
from relay.gate.baseline import Baseline
from relay.gate.candidate import Candidate
from relay.gate.conditions import Conditions, orders_for
from relay.testing import environment
from relay.testing.job import Order
from relay.testing.results import FAILED, PASSED, SKIPPED, Outcome, SuiteResult, outcomes
from relay.testing.suites import test_list_inputs

_TREES_REMEMBERED = 30
_PROGRESS_LABEL = "the baseline's tests"


def remember_green_run(candidate: Candidate) -> None:
    """This tree is likely to be the next session's baseline."""
    if candidate.baseline is None or candidate.has_nothing_to_test:
        return
    run_state = candidate.checkout.run_state
    results: dict[str, str] = {test.id: test.result for test in outcomes(candidate.test_results)}
    run_state.green_results(candidate.snapshot.code_tree).write(results)
    run_state.variable_names.write(list(environment.lasting_variables()))
    for tree in run_state.green_trees()[_TREES_REMEMBERED:]:
        run_state.green_results(tree).delete()


def last_seen(candidate: Candidate, baseline: Baseline) -> dict[str, str]:
    """Each test's result at the baseline or, if that was never judged, in the newest green run."""
    run_state = candidate.checkout.run_state
    if remembered := _remembered(candidate, baseline):
        return remembered
    newest = run_state.green_trees()[:1]
    return (run_state.green_results(newest[0]).read() or {}) if newest else {}


def that_used_to_pass(candidate: Candidate, tests: list[Outcome]) -> list[Outcome]:
    """Those of some failing or skipped tests that passed at the baseline."""
    if (baseline := candidate.baseline) is None:
        return []
    inherited = [test for test in tests if not test.file or baseline.has(test.file)]
    if not inherited:
        return []
    # A remembered failure is trusted. A remembered pass is run again, since the machine may have
    # changed, and the agent must not be blamed for that.
    remembered = _remembered(candidate, baseline)
    may_have_passed = []
    for test in inherited:
        if not remembered or not test.name or remembered.get(test.id) == PASSED:
            may_have_passed.append(test)
    orders = orders_for(candidate.inherited_suites, (test.file for test in may_have_passed))
    passed = outcomes(_run_baseline(candidate, baseline, orders), PASSED)
    passing_ids = {test.id for test in passed}
    passing_files = {test.file for test in passed}
    used_to_pass = []
    for test in may_have_passed:
        # A result with no name stands for its whole file.
        if test.id in passing_ids or (not test.name and test.file in passing_files):
            used_to_pass.append(test)
    return used_to_pass


def new_cases(
    candidate: Candidate, baseline: Baseline, failed: list[Outcome], beside: list[Outcome]
) -> list[Outcome]:
    """Those failing tests that the new code's own data has added to the cases of an old test.

    `beside` are all the tests of their run.
    """
    orders = orders_for(candidate.inherited_suites, (test.file for test in failed))
    before = outcomes(_run_baseline(candidate, baseline, orders))
    old_ids, ids_now = {test.id for test in before}, {test.id for test in beside}
    # Where a case is gone, it may only have been renamed by a bug.
    whole_files = {test.file for test in before}
    whole_files -= {test.file for test in before if test.id not in ids_now}
    return [
        test for test in failed if test.name and test.id not in old_ids and test.file in whole_files
    ]


def tests_seen(candidate: Candidate, baseline: Baseline) -> list[Outcome]:
    """The tests of this run, and those that are remembered to have passed at the baseline."""
    return outcomes(candidate.test_results) + _remembered_passes(candidate, baseline)


def lost_tests(candidate: Candidate, baseline: Baseline, seen_to_pass: set[str]) -> list[str]:
    """The tests that passed at the baseline, and that have not been seen on the new code.

    Restoring test files cannot bring back a test that lay in a source file, or that the build
    has been told to leave out. So where that is possible, the baseline itself is run.
    """
    now = outcomes(candidate.test_results, PASSED, FAILED, SKIPPED)

    def lost_among(passed: list[Outcome]) -> list[str]:
        before = {test.id for test in passed}
        # A test may have moved to another file, along with its code.
        moved = {_last_name(test.id) for test in now if test.id not in before}
        lost = gone(before=passed, now=now, count_every_loss_in=())
        return [name for name in lost if name not in seen_to_pass and _last_name(name) not in moved]

    if remembered := _remembered_passes(candidate, baseline):
        suspects = list(candidate.inherited_suites) if lost_among(remembered) else []
    else:
        with_reports = {result.suite for result in candidate.test_results if result.has_report}
        suspects = []
        for suite in candidate.inherited_suites:
            if suite.name in with_reports and test_list_inputs(suite, baseline.changed):
                suspects.append(suite)
    return lost_among(passing_tests(candidate, baseline, suspects))


def passing_tests(candidate: Candidate, baseline: Baseline, suites: list[Suite]) -> list[Outcome]:
    results = _run_baseline(candidate, baseline, [Order(suite) for suite in suites])
    return outcomes(results, PASSED)


def gone(
    *, before: list[Outcome], now: list[Outcome], count_every_loss_in: Collection[str]
) -> list[str]:
    """The ids that only the earlier tests have.

    A name can hold a time or an address. So elsewhere, a file with as many tests has lost none.
    """
    ids_now = {test.id for test in now}
    # By id, since two suites may run the same test.
    shortfall = Counter({test.id: test.file for test in before}.values())
    shortfall.subtract({test.id: test.file for test in now}.values())
    lost = set()
    for test in before:
        if test.id not in ids_now and (
            shortfall[test.file] > 0 or test.file in count_every_loss_in
        ):
            lost.add(test.id)
    return sorted(lost)


def _last_name(test_id: str) -> str:
    return re.split(r"::|\.(?=\w+$)", test_id)[-1]


def _run_baseline(
    candidate: Candidate, baseline: Baseline, orders: list[Order]
) -> list[SuiteResult]:
    """With the build output that git ignores, if a suite passes nothing without it."""
    conditions = Conditions(tuple(orders), baseline.commit)
    results = candidate.runs.run(_PROGRESS_LABEL, conditions)
    build_output = candidate.snapshot.ignored.build_output
    if build_output and any(result.problem and not result.tests for result in results):
        supplied = Conditions(tuple(orders), baseline.commit, build_output)
        return candidate.runs.run(_PROGRESS_LABEL, supplied)
    return results


def _remembered_passes(candidate: Candidate, baseline: Baseline) -> list[Outcome]:
    tests = []
    for test_id, result in _remembered(candidate, baseline).items():
        file, _, name = test_id.partition("::")
        if not name or not re.search(r"[./]", file):  # Its runner names no files.
            file, name = "", test_id
        if result == PASSED:
            tests.append(Outcome(file=file, name=name, result=PASSED))
    return tests


def _remembered(candidate: Candidate, baseline: Baseline) -> dict[str, str]:
    code_tree = candidate.snapshot.code_tree_of(baseline.commit)
    return candidate.checkout.run_state.green_results(code_tree).read() or {}
