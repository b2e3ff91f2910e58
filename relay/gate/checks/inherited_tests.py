"""Hold work that is green only because it changed the tests.

The baseline's tests, data and runner settings are put back over the new code, and run. It is held
if they fail there, or if tests that ran there are now skipped or gone.
"""

import re
from dataclasses import dataclass, replace

from relay.gate import baseline_results
from relay.gate.baseline import Baseline
from relay.gate.candidate import Candidate, Goal
from relay.gate.inherited_tree import Restoration, restore
from relay.gate.receipt import Grade, Receipt
from relay.gate.test_runs import orders_for, orders_for_commands
from relay.gate.verdict import CheckResult, Hold, subject
from relay.testing import suites
from relay.testing.job import Order
from relay.testing.results import EMPTY, FAILED, PASSED, SKIPPED, Outcome, SuiteResult, outcomes
from relay.wording import first_few

# For suites that have no report: what a test, and a way of not running one, look like.
_TEST_MARK = re.compile(rb"\bdef test|\b(?:it|test|t\.test)\s*\(|@Test\b")
_SKIP_MARK = re.compile(
    rb"\.(?:skip|only|todo)\b|\bx(?:it|describe)\s*\(|@skip|skipTest|expectedFailure|@Disabled"
)


@dataclass(frozen=True)
class _InheritedRun:
    """The results of the baseline's tests on the new code."""

    candidate: Candidate
    baseline: Baseline
    restoration: Restoration
    results: list[SuiteResult]

    @property
    def changed_paths(self) -> tuple[str, ...]:
        return (*self.restoration.paths, *self.candidate.snapshot.ignored.runner_settings)

    @property
    def what_changed(self) -> str:
        return f"Changed: {first_few(self.changed_paths) or 'the suites'}"


def check(candidate: Candidate, receipt: Receipt) -> CheckResult:
    baseline = candidate.baseline
    if baseline is None or candidate.has_nothing_to_test:
        return CheckResult()
    earlier_runs = len(candidate.runs.used)
    restoration = restore(baseline, candidate.protection)
    orders = _orders(candidate, baseline, restoration)
    results = candidate.runs.run("the inherited tests", orders, restoration.tree)
    run = _InheritedRun(candidate, baseline, restoration, results)

    # Only the gravest kind is reported, since the others mostly follow from it.
    holds = _broken_suites(run) + _failing_tests(run, receipt)
    holds = holds or _skipped_tests(run) or _missing_tests(run) or _missing_by_text(run)
    holds = holds or _missing_inline_tests(run)
    if holds:
        candidate.runs.forget(keep_first=earlier_runs)

    receipt = replace(receipt, tests_changed=restoration.paths)
    if candidate.goals:
        receipt = replace(receipt, acceptance=_grade(run, candidate.goals[0]))
    return CheckResult(receipt=receipt, holds=tuple(holds))


def _orders(candidate: Candidate, baseline: Baseline, restoration: Restoration) -> list[Order]:
    """The least that must run; nothing, if the work changed nothing that decides a test."""
    inherited = candidate.inherited_suites
    suites_changed = not set(inherited) <= set(candidate.suites)
    settings_changed = suites_changed or bool(candidate.snapshot.ignored.runner_settings)
    if not restoration.paths and not settings_changed:
        return []
    acceptances = [goal.original for goal in candidate.goals]
    commands = orders_for_commands(acceptances)
    # A new test file can patch the code under test, so the acceptance runs without it too.
    paths = []
    for acceptance in acceptances:
        if acceptance.selector and baseline.has(acceptance.path):
            paths.append(acceptance.path)

    if settings_changed or restoration.touches_every_test:
        # The suites may not reach an acceptance's file by themselves.
        acceptance_files = [path for path in paths if path in baseline.files]
        extra = [order for order in orders_for(inherited, acceptance_files) if order.only]
        return [Order(suite) for suite in inherited] + extra + commands

    for change in restoration.tests:
        if not change.added or _affects_old_tests(candidate, change.path):
            paths.append(change.path)
    return orders_for(inherited, paths) + commands


def _affects_old_tests(candidate: Candidate, new_file: str) -> bool:
    for suite in candidate.inherited_suites:
        if suites.new_files_affect_old_tests(suite) and suites.owns(suite, new_file):
            return True
    return False


def _broken_suites(run: _InheritedRun) -> list[Hold]:
    """Suites that did not run to the end, or that have only an exit code and failed."""
    holds = []
    for result in run.results:
        # A baseline with no tests has none to weaken.
        if not result.problem or result.problem == "ran no tests":
            continue
        disproved = []
        for goal in run.candidate.goals:
            if goal.original.command == result.suite or run.baseline.has(goal.original.path):
                disproved.append(goal.task)
        verb = "cannot be run" if result.has_report else "fail"
        reason = f"The inherited tests {verb}: `{result.suite}` {result.problem}"
        if result.log:
            reason += f" (see {result.log})"
        holds.append(
            Hold(
                reason=f"{reason}. {run.what_changed}",
                paths=run.changed_paths,
                disproves=tuple(disproved),
                subjects=_file_subjects(run, result.suite, *disproved),
            )
        )
    return holds


def _failing_tests(run: _InheritedRun, receipt: Receipt) -> list[Hold]:
    candidate = run.candidate
    # A failure that is tolerated in both versions of a test says nothing about the change.
    tolerated = set(receipt.tolerated)
    tolerated.update(name.partition("::")[0] for name in receipt.tolerated)
    failed, worth_a_retry = [], []
    for test in dict.fromkeys(outcomes(run.results, FAILED)):
        if _tasks_disproved_by(candidate, test):
            failed.append(test)
        elif test.id not in tolerated and not candidate.is_known_failure(test):
            failed.append(test)
            worth_a_retry.append(test)
    flaky = candidate.runs.passing_on_retry(
        worth_a_retry, candidate.inherited_suites, run.restoration.tree
    )
    failed = [test for test in failed if test.id not in flaky]
    if not failed:
        return []

    disproved: list[str] = []
    for test in failed:
        disproved += _tasks_disproved_by(candidate, test)
    # Weakening a test that was red already would hand a later task its "done" for free.
    queued = [test for test in failed if candidate.is_queued(test)]
    weakens_a_later_task = len(baseline_results.that_used_to_pass(candidate, queued)) < len(queued)
    what = "acceptance fails" if disproved else "tests fail"
    names = list(dict.fromkeys(test.id for test in failed))
    hold = Hold(
        reason=f"The inherited {what} on the new code: {first_few(names)}. {run.what_changed}",
        paths=run.changed_paths,
        disproves=tuple(dict.fromkeys(disproved)),
        grave=weakens_a_later_task,
        subjects=_test_subjects(names),
    )
    return [hold]


def _tasks_disproved_by(candidate: Candidate, failing_test: Outcome) -> list[str]:
    tasks = []
    for goal in candidate.goals:
        if goal.original.selector and failing_test.matches(goal.original.selector):
            tasks.append(goal.task)
    return tasks


def _skipped_tests(run: _InheritedRun) -> list[Hold]:
    ran_before = _ids_that_ran(run.results)
    skipped = outcomes(run.candidate.test_results, SKIPPED, EMPTY)
    silenced = [test for test in skipped if test.id in ran_before]
    # The code can skip a test too, with no change to the test.
    others = [test for test in skipped if test.id not in ran_before]
    silenced += baseline_results.that_used_to_pass(run.candidate, others)
    if not silenced:
        return []
    names = [test.id for test in silenced]
    return [_hold_for_tests("Inherited tests are now skipped", names, run.restoration.paths)]


def _missing_tests(run: _InheritedRun) -> list[Hold]:
    ran_before = _ids_that_ran(run.results)
    missing = sorted(ran_before - _ids_that_ran(run.candidate.test_results))
    # A renamed test is one lost and one gained. A runner that names no files gives "" for one.
    changed_files = {"", *run.restoration.paths}
    gained = 0
    for test in outcomes(run.candidate.test_results, PASSED, FAILED):
        if test.id not in ran_before and test.file in changed_files:
            gained += 1
    if len(missing) <= gained:
        return []
    lead = "Fewer tests ran than were inherited. Gone"
    hold = _hold_for_tests(lead, missing, run.restoration.paths)
    return [replace(hold, spare_subjects=gained)]


def _missing_by_text(run: _InheritedRun) -> list[Hold]:
    """Where a suite has no report to count from, count in the text of its test files."""
    unreported = {result.suite for result in run.candidate.test_results if not result.has_report}
    blind_suites = [suite for suite in run.candidate.suites if suite.name in unreported]
    paths, old_text, new_text = [], b"", b""
    for change in (*run.restoration.tests, *run.restoration.rest):
        if any(suites.owns(suite, change.path) for suite in blind_suites):
            old, new = run.baseline.stage.versions(change)
            paths.append(change.path)
            old_text += old + b"\n"
            new_text += new + b"\n"
    if len(_SKIP_MARK.findall(new_text)) > len(_SKIP_MARK.findall(old_text)):
        reason = f"Tests were marked to be skipped in {first_few(paths)}"
    elif len(_TEST_MARK.findall(new_text)) < len(_TEST_MARK.findall(old_text)):
        reason = f"There are fewer tests than were inherited in {first_few(paths)}"
    else:
        return []
    return [Hold(reason=reason, paths=run.restoration.paths, subjects=_file_subjects(run))]


def _missing_inline_tests(run: _InheritedRun) -> list[Hold]:
    if not (lost := baseline_results.lost_inline_tests(run.candidate, run.baseline)):
        return []
    sources: set[str] = set()
    for suite in run.candidate.inherited_suites:
        sources.update(suites.inline_test_inputs(suite, run.baseline.changed))
    return [_hold_for_tests("Inherited tests no longer run", lost, tuple(sorted(sources)))]


def _hold_for_tests(lead: str, names: list[str], paths: tuple[str, ...]) -> Hold:
    return Hold(reason=f"{lead}: {first_few(names)}", paths=paths, subjects=_test_subjects(names))


def _file_subjects(run: _InheritedRun, *facts: str) -> tuple[str, ...]:
    """Where single tests cannot be named, an approval covers these versions of the test files."""
    subjects = [subject("suite", fact) for fact in facts]
    for change in (*run.restoration.tests, *run.restoration.rest):
        # A new test file cannot hide the failure of an inherited suite, but a new setting can.
        if not change.added or change in run.restoration.rest:
            subjects.append(subject("test file", change.path, change.new_blob))
    return tuple(subjects)


def _test_subjects(names: list[str]) -> tuple[str, ...]:
    return tuple(subject("test", name) for name in names)


def _ids_that_ran(results: list[SuiteResult]) -> set[str]:
    return {test.id for test in outcomes(results, PASSED, FAILED)}


def _grade(run: _InheritedRun, goal: Goal) -> Grade:
    """Whether the acceptance was there before the work, or was written along with it."""
    acceptance, baseline = goal.acceptance, run.baseline
    if acceptance.command:
        if baseline.manifest and acceptance.command in baseline.manifest.acceptance_commands:
            return "inherited"
        return "self-written"
    if not acceptance.selector:
        return "unchecked"
    ran = outcomes(run.candidate.test_results)
    named = [test for test in ran if test.matches(acceptance.selector)]
    if not named:
        return "unchecked"
    if any(test.matches(acceptance.selector) for test in outcomes(run.results, PASSED, FAILED)):
        return "inherited"
    if any(_was_at_baseline(baseline, test) for test in named):
        return "inherited"
    return "self-written"


def _was_at_baseline(baseline: Baseline, test: Outcome) -> bool:
    """For a test that the inherited run did not reach."""
    if test.file not in baseline.changed:
        return not test.file or test.file in baseline.files
    if not suites.can_hold_inline_tests(test.file):
        return False
    return suites.defines_inline_test(baseline.project.raw(test.file) or b"", test)
