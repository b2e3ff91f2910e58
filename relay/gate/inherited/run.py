"""Run the baseline's tests on the new code, in a scratch checkout that is fit to run them.

A scratch checkout lacks what git ignores, and a few test files may need the others. So when the
inherited tests go wrong, the work's own tests are run in the same way as a control. If they go
wrong alike, the set-up is at fault, and a fuller one is tried.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from relay.gate import importers, isolation
from relay.gate.baseline import Baseline
from relay.gate.candidate import Candidate
from relay.gate.conditions import Conditions, orders_for
from relay.gate.inherited.orders import least_orders
from relay.gate.inherited.renamed_tests import with_renames
from relay.gate.inherited.tree import Restoration, restore
from relay.gate.protected_files import protection_after_the_run
from relay.syntax.source import code_lines, parse
from relay.testing import suites
from relay.testing.job import Order
from relay.testing.results import (
    FAILED,
    PASSED,
    SKIPPED,
    SuiteResult,
    outcomes,
)
from relay.wording import first_few

_A_CHECK = re.compile(r"(?i)assert|expect|should|must|raises|throws|refute|equal|==|!=|\bt\.\w+\(")


@dataclass(frozen=True)
class InheritedRun:
    """The results of the baseline's tests on the new code.

    `unfit_for` names the suites and tests that go wrong in any scratch checkout, so that this run
    says nothing about them.
    """

    candidate: Candidate
    baseline: Baseline
    restoration: Restoration
    conditions: Conditions
    results: list[SuiteResult]
    unfit_for: frozenset[str] = frozenset()

    @property
    def changed_paths(self) -> tuple[str, ...]:
        return (*self.restoration.paths, *self.candidate.snapshot.ignored.runner_settings)

    @property
    def renames(self) -> tuple[str, ...]:
        """The product's renames that were applied to the tests, such as "`add` to `plus`"."""
        return self.restoration.renames

    @property
    def what_changed(self) -> str:
        return f"Changed: {first_few(self.changed_paths) or 'the suites'}"


def run_inherited_tests(candidate: Candidate, baseline: Baseline) -> InheritedRun:
    """Run the baseline's tests on the new code, in the quickest way that gives a sure result."""
    protection = protection_after_the_run(candidate, baseline)
    restoration = with_renames(restore(baseline, protection), baseline, protection)
    least = Conditions(tuple(least_orders(candidate, baseline, restoration)), restoration.tree)
    for conditions in _conditions_to_try(candidate, restoration, least):
        results = candidate.runs.run("the inherited tests", conditions)
        run = InheritedRun(candidate, baseline, restoration, conditions, results)
        if not (troubles := _troubles(run, results)):
            if _could_fail_after_other_files(run):
                continue
            return run
        control_conditions = _as_control(candidate, conditions)
        if _pass_by_themselves(candidate, troubles, control_conditions):
            return run
        control = candidate.runs.run("the tests", control_conditions)
        if not (shared := troubles & _troubles(run, control)):
            return run
    return replace(run, unfit_for=frozenset(shared))


def is_broken(result: SuiteResult) -> bool:
    """Whether a suite's inherited run went wrong as a whole."""
    # A baseline with no tests has none to weaken, and its tests need not cover the new code.
    return result.has_problem_other_than("no-tests", "coverage")


def _conditions_to_try(
    candidate: Candidate, restoration: Restoration, least: Conditions
) -> Iterator[Conditions]:
    """Yield the ways to run the inherited tests, from the quickest to the fullest."""
    yield least
    whole = _in_full(least)
    if whole != least:
        yield whole
    # A compiled copy of a changed test would stand in for the inherited one.
    stems = {importers.module_name(change.path) for change in restoration.tests}
    supplied = isolation.without_copies_of(
        candidate.checkout, candidate.snapshot.ignored.build_output, stems
    )
    if supplied:
        yield replace(whole, supplied=supplied)


def _in_full(conditions: Conditions) -> Conditions:
    orders = [order if order.by_name else Order(order.suite) for order in conditions.orders]
    return replace(conditions, orders=tuple(orders))


def _could_fail_after_other_files(run: InheritedRun) -> bool:
    """Whether a file that lost a check ran alone, although its suite's files share a process.

    The old check may fail only after another file has run.
    """
    for order in run.conditions.orders:
        if order.by_name or suites.isolates_files(order.suite):
            continue
        for change in run.restoration.tests:
            was_run_alone = change.path in order.only
            if was_run_alone and _loses_a_check(change.path, *run.baseline.stage.versions(change)):
                return True
    return False


def _as_control(candidate: Candidate, conditions: Conditions) -> Conditions:
    own_suites = {suite.name: suite for suite in candidate.suites}
    orders = []
    for order in conditions.orders:
        orders.append(replace(order, suite=own_suites.get(order.suite.name, order.suite)))
    return replace(conditions, orders=tuple(orders), tree=candidate.snapshot.tree)


def _pass_by_themselves(candidate: Candidate, troubles: set[str], control: Conditions) -> bool:
    """Whether the work's own versions of the troubled tests pass there, in their files alone.

    That shows a fit checkout sooner than whole suites do.
    """
    tests = [test for test in outcomes(candidate.test_results, PASSED) if test.id in troubles]
    if {test.id for test in tests} != troubles or any(one.only for one in control.orders):
        return False
    orders = orders_for([order.suite for order in control.orders], (test.file for test in tests))
    results = candidate.runs.run("the tests", replace(control, orders=tuple(orders)))
    return troubles <= {test.id for test in outcomes(results, PASSED)}


def _troubles(run: InheritedRun, results: list[SuiteResult]) -> set[str]:
    """Return the suites, tests and files that fare worse in `results` than in the work's run."""
    own_results = run.candidate.test_results
    own = {test.id: test.result for test in outcomes(own_results)}
    troubles = {result.suite for result in results if is_broken(result)}
    for test in outcomes(results):
        is_newly_skipped = test.result == SKIPPED and own.get(test.id) == PASSED
        if is_newly_skipped or (test.result == FAILED and own.get(test.id) != FAILED):
            troubles.add(test.id)
    passing_files = {test.file for test in outcomes(own_results, PASSED)}
    reached_files = {test.file for test in outcomes(results, PASSED, FAILED)}
    for change in run.restoration.tests:
        if not change.added and change.path in passing_files - reached_files:
            troubles.add(change.path)
    return troubles


def _loses_a_check(path: str, old: bytes, new: bytes) -> bool:
    lost_lines = _lines_of_code(path, old) - _lines_of_code(path, new)
    return any(map(_A_CHECK.search, lost_lines))


def _lines_of_code(path: str, content: bytes) -> Counter[str]:
    source = parse(path, content)
    # A docstring can be a doctest.
    if source and b">>>" not in content:
        return Counter(map(str.strip, code_lines(source)))
    return Counter(map(str.strip, content.decode(errors="replace").split("\n")))
