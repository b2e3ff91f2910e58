"""Run the baseline's tests on the new code, in a scratch checkout that is fit to run them.

A scratch checkout lacks what git ignores, and a few test files may need the others. So when the
inherited tests go wrong, the work's own tests are run in the same way as a control. If they go
wrong alike, the set-up is at fault, and a fuller one is tried.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from relay.documents.globs import is_under
from relay.gate import importers, isolation
from relay.gate.baseline import Baseline
from relay.gate.candidate import Candidate
from relay.gate.inherited_tree import Restoration, restore
from relay.gate.protected_files import protection_after_the_run
from relay.gate.test_runs import Conditions, orders_by_name, orders_for, orders_for_commands
from relay.syntax.source import parse
from relay.syntax.unaffected_tests import unaffected_tests
from relay.testing import suites
from relay.testing.job import Order
from relay.testing.results import (
    BELOW_COVERAGE,
    FAILED,
    PASSED,
    RAN_NO_TESTS,
    SKIPPED,
    Outcome,
    SuiteResult,
    outcomes,
)
from relay.wording import first_few
from relay.workspace.repo import Change

_A_CHECK = re.compile(rb"(?i)assert|expect|should|must|raises|throws|refute|equal|==|!=|\bt\.\w+\(")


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
    def what_changed(self) -> str:
        return f"Changed: {first_few(self.changed_paths) or 'the suites'}"


def run_inherited_tests(candidate: Candidate, baseline: Baseline) -> InheritedRun:
    restoration = restore(baseline, protection_after_the_run(candidate, baseline))
    least = Conditions(tuple(_orders(candidate, baseline, restoration)), restoration.tree)
    plan = InheritedRun(candidate, baseline, restoration, least, results=[])
    if clean_run := _clean_run_of_edited_tests(plan):
        return clean_run
    for conditions in _conditions_to_try(candidate, restoration, least):
        results = candidate.runs.run("the inherited tests", conditions)
        run = InheritedRun(candidate, baseline, restoration, conditions, results)
        if not (troubles := _troubles(run, results)):
            if _could_fail_after_other_files(run):
                continue
            return run
        control = candidate.runs.run("the tests", _as_control(candidate, conditions))
        if not (shared := troubles & _troubles(run, control)):
            return run
    return replace(run, unfit_for=frozenset(shared))


def is_broken(result: SuiteResult) -> bool:
    # A baseline with no tests has none to weaken, and its tests need not cover the new code.
    return result.problem not in ("", RAN_NO_TESTS, BELOW_COVERAGE)


def _clean_run_of_edited_tests(plan: InheritedRun) -> InheritedRun | None:
    """One file can be most of a suite, so first try without its tests that the edit left alone.

    They have just passed as they were inherited. Any trouble is left to a fuller run to judge.
    """
    if _could_fail_after_other_files(plan) or not (spared := _tests_to_spare(plan)):
        return None
    orders = []
    for order in plan.conditions.orders:
        ids = tuple(test.id for test in spared if test.file in order.only)
        orders.append(replace(order, spared=ids))
    conditions = replace(plan.conditions, orders=tuple(orders))
    results = []
    ran = plan.candidate.runs.run("the inherited tests", conditions)
    for order, result in zip(orders, ran, strict=True):
        left_out = set(order.spared) - {test.id for test in result.tests}
        known = [test for test in spared if test.id in left_out]
        results.append(replace(result, tests=(*result.tests, *known)))
    run = replace(plan, conditions=conditions, results=results)
    return None if _troubles(run, results) else run


def _tests_to_spare(plan: InheritedRun) -> list[Outcome]:
    selectors = [goal.original.selector for goal in plan.candidate.goals]
    passed = outcomes(plan.candidate.test_results, PASSED)
    edits = [change for change in plan.restoration.tests if not change.added]
    run_alone = {path for order in plan.conditions.orders for path in order.only}
    for change in edits:
        # What a file imports from another edited one may have been weakened there.
        run_alone -= set(_files_affected_by(plan.candidate, plan.baseline, change)[1:])
    spared = []
    for change in edits:
        if change.path not in run_alone or not change.path.endswith(".py"):
            continue
        old, new = (parse(change.path, text) for text in plan.baseline.stage.versions(change))
        names = unaffected_tests(old, new) if old and new else set()
        tests = [test for test in passed if test.file == change.path and test.own_name in names]
        # One stays, to show that the old file still loads.
        for test in tests[1:]:
            if not any(selector and test.matches(selector) for selector in selectors):
                spared.append(test)
    return spared


def _conditions_to_try(
    candidate: Candidate, restoration: Restoration, least: Conditions
) -> Iterator[Conditions]:
    """From the quickest to the fullest. Most runs need only the first."""
    yield least
    orders = [order if order.by_name else Order(order.suite) for order in least.orders]
    whole = replace(least, orders=tuple(orders))
    if whole != least:
        yield whole
    # A compiled copy of a changed test would stand in for the inherited one.
    stems = {importers.module_name(change.path) for change in restoration.tests}
    supplied = isolation.without_copies_of(
        candidate.checkout, candidate.snapshot.ignored.build_output, stems
    )
    if supplied:
        yield replace(whole, supplied=supplied)


def _could_fail_after_other_files(run: InheritedRun) -> bool:
    """Where files share a process, a check that was edited may fail only after another has run."""
    for order in run.conditions.orders:
        if order.by_name or suites.isolates_files(order.suite):
            continue
        for change in run.restoration.tests:
            was_run_alone = change.path in order.only
            if was_run_alone and _loses_a_check(*run.baseline.stage.versions(change)):
                return True
    return False


def _as_control(candidate: Candidate, conditions: Conditions) -> Conditions:
    own_suites = {suite.name: suite for suite in candidate.suites}
    orders = []
    for order in conditions.orders:
        orders.append(replace(order, suite=own_suites.get(order.suite.name, order.suite)))
    return replace(conditions, orders=tuple(orders), tree=candidate.snapshot.tree)


def _troubles(run: InheritedRun, results: list[SuiteResult]) -> set[str]:
    """The suites, tests and files that fare worse in some results than in the work's own run."""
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


def _orders(candidate: Candidate, baseline: Baseline, restoration: Restoration) -> list[Order]:
    """The least that must run; nothing, if the work changed nothing that decides a test."""
    inherited = candidate.inherited_suites
    suites_changed = not set(inherited) <= set(candidate.suites)
    settings_changed = suites_changed or bool(candidate.snapshot.ignored.runner_settings)
    if not restoration.paths and not settings_changed:
        return []
    acceptances = [goal.original for goal in candidate.goals]
    # A new test file can patch the code under test, so the acceptance runs without it too.
    paths, beyond_the_suites = [], []
    for acceptance in acceptances:
        if not acceptance.selector or not baseline.has(acceptance.path):
            continue
        if acceptance.path in candidate.files_with_tests:
            paths.append(acceptance.path)
        elif acceptance.path in baseline.files:
            beyond_the_suites.append(acceptance.path)
        else:
            inherited_files = candidate.files_with_tests & baseline.files
            paths += [file for file in inherited_files if is_under(file, acceptance.path)] or [""]
    extra = orders_by_name(inherited, beyond_the_suites) + orders_for_commands(acceptances)
    if settings_changed or restoration.touches_every_test:
        return [Order(suite) for suite in inherited] + extra

    whole_suites = set()
    for suite in inherited:
        may_run_them = any(suites.owns(suite, path) for path in beyond_the_suites)
        if may_run_them and not suites.can_select_files(suite):
            whole_suites.add(suite)
    for change in restoration.tests:
        owners = [suite for suite in inherited if suites.owns(suite, change.path)]
        if change.added:
            whole_suites.update(filter(suites.new_files_affect_old_tests, owners))
        elif affected := _files_affected_by(candidate, baseline, change):
            paths += affected
        else:
            whole_suites.update(owners or inherited)
    others = [suite for suite in inherited if suite not in whole_suites]
    whole = [Order(suite) for suite in inherited if suite in whole_suites]
    return whole + orders_for(others, paths) + extra


def _files_affected_by(candidate: Candidate, baseline: Baseline, change: Change) -> list[str]:
    """A changed test file and those that may import it; empty if all tests must run."""
    if change.deleted:
        return []
    affected = [change.path]
    for path in affected:  # The list grows as importers are found.
        if path not in candidate.files_with_tests:
            return []
        name = importers.module_name(path)
        for importer, _ in importers.lines_naming(baseline.stage, baseline.commit, name):
            if importer not in affected:
                affected.append(importer)
    return affected


def _loses_a_check(old: bytes, new: bytes) -> bool:
    lost_lines = Counter(map(bytes.strip, old.splitlines()))
    lost_lines -= Counter(map(bytes.strip, new.splitlines()))
    return any(map(_A_CHECK.search, lost_lines))
