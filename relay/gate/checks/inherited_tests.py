"""Hold work that is green only because it changed the tests.

The baseline's tests, data and runner settings are put back over the new code, and run with the
product's renames applied. It is held if they fail there, or if tests that ran there are now skipped
or gone.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from relay.gate import baseline_results, retry
from relay.gate.baseline import Baseline
from relay.gate.candidate import Candidate, Goal
from relay.gate.inherited.may_change import with_allowances
from relay.gate.inherited.run import InheritedRun, is_broken, run_inherited_tests
from relay.gate.proof.work import new_among
from relay.gate.receipt import AcceptanceOrigin, Receipt
from relay.gate.verdict import CheckResult, Hold, subject
from relay.syntax.folded_tests import folded_tests
from relay.testing import suites
from relay.testing.results import (
    EMPTY,
    FAILED,
    PASSED,
    SKIPPED,
    Outcome,
    SuiteResult,
    outcomes,
)
from relay.wording import first_few

# For suites that have no report: what a test, and a way of not running one, look like.
_TEST_MARK = re.compile(rb"\bdef test|\b(?:it|test|t\.test)\s*\(|@Test\b|@test ")
_SKIP_MARK = re.compile(
    # it.skip(, test.concurrent.only.each( and pytest.skip(, but not rows.skip( or self.todo
    rb"(?<![\w.])(?:it|test|describe|suite|context|specify|QUnit|tap|t|this|pytest|unittest|Deno)"
    rb"(?:\.\w+)*?\.(?:skip|skipIf|only|todo|xfail|importorskip|ignore)(?:\.\w+)*\s*[(`]"
    rb"|\bmark\.(?:skip|xfail)|\bSkipTest\b"
    rb"|\b[xf](?:it|describe)\s*\(\s*['\"`]|@\S*skip|skipTest|expectedFailure|@Disabled|@Ignore"
)


def check(candidate: Candidate, receipt: Receipt) -> CheckResult:
    baseline = candidate.baseline
    if baseline is None or candidate.has_nothing_to_test:
        return CheckResult()
    earlier_runs = len(candidate.runs.used)
    run = run_inherited_tests(candidate, baseline)

    holds: list[Hold] = []
    for found in _holds_by_kind(run, receipt):
        holds += with_allowances(candidate, baseline, found)
        # Only the gravest kind is reported, since the others mostly follow from it.
        if not all(hold.allowed_by for hold in holds):
            break
    if holds:
        candidate.runs.forget(keep_first=earlier_runs)

    receipt = replace(receipt, tests_changed=run.restoration.paths)
    if candidate.goals:
        goal = candidate.goals[0]
        # If the acceptance that was inherited fails, the one that passes is the task's own.
        rewrites = [hold for hold in holds if goal.task in hold.disproves]
        receipt = replace(
            receipt,
            acceptance="self-written" if rewrites else _acceptance_origin(run, goal),
            acceptance_is_held=not all(hold.allowed_by for hold in rewrites),
        )
    # A grave hold weakens another task's test, which is more than a change to old ones.
    holds = [hold if hold.grave else replace(hold, kind="old tests") for hold in holds]
    if run.renames:
        note = f"They ran with these renames applied: {first_few(run.renames)}"
        holds = [replace(hold, reason=f"{hold.reason}. {note}") for hold in holds]
    return CheckResult(receipt=receipt, holds=tuple(holds))


def _holds_by_kind(run: InheritedRun, receipt: Receipt) -> Iterator[list[Hold]]:
    yield _broken_suites(run) + _failing_tests(run, receipt) + _unfit_checkout(run)
    yield _skipped_tests(run)
    yield (missing := _missing_tests(run))
    yield _missing_by_text(run)
    yield _lost_since_the_baseline(run, reported={test for hold in missing for test in hold.tests})


def _broken_suites(run: InheritedRun) -> list[Hold]:
    """Suites that did not run to the end, or that have only an exit code and failed."""
    holds = []
    for result in run.results:
        ran_nothing = result.problem_kind == "no-tests" and _had_tests(run, result.suite)
        if not (is_broken(result) or ran_nothing) or result.suite in run.unfit_for:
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


def _had_tests(run: InheritedRun, suite_name: str) -> bool:
    named = [suite for suite in run.candidate.inherited_suites if suite.name == suite_name]
    return bool(baseline_results.passing_tests(run.candidate, run.baseline, named))


def _failing_tests(run: InheritedRun, receipt: Receipt) -> list[Hold]:
    candidate = run.candidate
    # A failure that is tolerated in both versions of a test says nothing about the change.
    tolerated = set(receipt.tolerated)
    tolerated.update(name.partition("::")[0] for name in receipt.tolerated)
    failed, worth_a_retry = [], []
    for test in dict.fromkeys(outcomes(run.results, FAILED)):
        if test.id in run.unfit_for:
            continue
        if _tasks_disproved_by(candidate, test):
            failed.append(test)
        elif test.id not in tolerated and not candidate.is_known_failure(test):
            failed.append(test)
            worth_a_retry.append(test)
    flaky = retry.flaky_among(worth_a_retry, candidate.runs, run.conditions, run.results)
    failed = [test for test in failed if test.id not in flaky]
    only_snapshots = all(path.endswith((".snap", ".ambr")) for path in run.changed_paths)
    if failed and run.changed_paths and only_snapshots:
        # They lack only a snapshot, which the baseline could not have had.
        new = baseline_results.new_cases(candidate, run.baseline, failed, outcomes(run.results))
        failed = [test for test in failed if test not in new]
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
        tests=tuple(names),
    )
    return [hold]


def _unfit_checkout(run: InheritedRun) -> list[Hold]:
    """Tests that were changed, and whose inherited versions no scratch checkout can run."""
    names = set(run.unfit_for)
    if not run.restoration.touches_every_test:
        # The others are just as they were inherited, and have passed in the working tree.
        unchanged = run.candidate.files_with_tests - set(run.restoration.paths)
        helpers_changed = not run.candidate.files_with_tests >= set(run.restoration.paths)
        if not helpers_changed:
            names = {name for name in names if name.partition("::")[0] not in unchanged}
    if not names:
        return []
    ignored = [path.rstrip("/") for path in run.candidate.snapshot.ignored.build_output]
    linked = run.candidate.test_settings.manifest.gate.link
    lacking = [path for path in ignored if path not in linked]
    advice = "If they need a build, name it in gate.setup"
    if lacking:
        advice += f"; if they need what git ignores, add it to gate.link: {first_few(lacking, 10)}"
    logs = [result.log for result in run.results if result.log]
    suites = {result.suite for result in run.results}
    unfit = [f"the suite {name}" if name in suites else name for name in sorted(names)]
    reason = (
        f"The inherited tests cannot be checked: in a scratch checkout, {first_few(unfit)} "
        f"cannot pass even as it is now (see {first_few(logs, 1)}). {advice}. {run.what_changed}"
    )
    return [Hold(reason=reason, paths=run.changed_paths, subjects=_file_subjects(run, "unfit"))]


def _tasks_disproved_by(candidate: Candidate, failing_test: Outcome) -> list[str]:
    tasks = []
    for goal in candidate.goals:
        if goal.original.selector and failing_test.matches(goal.original.selector):
            tasks.append(goal.task)
    return tasks


def _skipped_tests(run: InheritedRun) -> list[Hold]:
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


def _missing_tests(run: InheritedRun) -> list[Hold]:
    ran_before = _ids_that_ran(run.results)
    # A renamed test is one lost and one gained. A runner that names no files gives "" for one.
    changed_files = {"", *run.restoration.paths}
    missing = baseline_results.gone(
        before=[
            test for test in outcomes(run.results, PASSED, FAILED) if test.id not in run.unfit_for
        ],
        now=outcomes(run.candidate.test_results, PASSED, FAILED),
        count_every_loss_in=changed_files,
    )
    gained = 0
    for test in outcomes(run.candidate.test_results, PASSED, FAILED):
        if test.id not in ran_before and test.file in changed_files:
            gained += 1
    if len(missing) <= gained:
        return []
    if folded := _folded(run, missing):
        # The test that took them in is accounted for, and cannot stand for another's new name too.
        missing, gained = [name for name in missing if name not in folded], 0
    if not missing:
        return []
    lead = "Fewer tests ran than were inherited. Gone"
    hold = _hold_for_tests(lead, missing, run.restoration.paths)
    return [replace(hold, spare_subjects=gained)]


def _folded(run: InheritedRun, missing: list[str]) -> set[str]:
    """Those missing tests that still pass, and whose every statement is now in another test."""
    gone = [test for test in outcomes(run.results, PASSED) if test.id in missing]
    passing = outcomes(run.candidate.test_results, PASSED)
    folded = set()
    for change in run.restoration.tests:
        old, new = run.baseline.sources(change)
        if old and new:
            own_names = {test.own_name for test in passing if test.file == change.path}
            names = folded_tests(old, new, own_names)
            folded |= {one.id for one in gone if one.file == change.path and one.own_name in names}
    return folded


def _missing_by_text(run: InheritedRun) -> list[Hold]:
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


def _lost_since_the_baseline(run: InheritedRun, reported: set[str]) -> list[Hold]:
    accounted_for = reported | {test.id for test in outcomes(run.results, PASSED)}
    if not (lost := baseline_results.lost_tests(run.candidate, run.baseline, accounted_for)):
        return []
    causes: set[str] = set()
    for suite in run.candidate.inherited_suites:
        causes.update(suites.test_list_inputs(suite, run.baseline.changed))
    paths = tuple(sorted(causes or run.baseline.changed))
    return [_hold_for_tests("Inherited tests no longer run", lost, paths)]


def _hold_for_tests(lead: str, names: list[str], paths: tuple[str, ...]) -> Hold:
    reason = f"{lead}: {first_few(names)}"
    return Hold(reason=reason, paths=paths, subjects=_test_subjects(names), tests=tuple(names))


def _file_subjects(run: InheritedRun, *facts: str) -> tuple[str, ...]:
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


def _acceptance_origin(run: InheritedRun, goal: Goal) -> AcceptanceOrigin:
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
    # The baseline may have them only from one of this task's own earlier handoffs.
    first_claim = run.candidate.first_claim or baseline
    if first_claim is not baseline and len(new_among(first_claim, named)) == len(named):
        return "self-written"
    if any(test.matches(acceptance.selector) for test in outcomes(run.results, PASSED, FAILED)):
        return "inherited"
    if any(_was_at_baseline(baseline, test) for test in named):
        return "inherited"
    return "self-written"


def _was_at_baseline(baseline: Baseline, test: Outcome) -> bool:
    """For a test that the inherited run did not reach."""
    if test.file not in baseline.changed:
        return not test.file or test.file in baseline.files
    if not suites.is_inline_test(test):
        return False
    return suites.defines_inline_test(baseline.project.raw(test.file) or b"", test)
