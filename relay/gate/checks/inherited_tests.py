"""Step 6: run the baseline's tests on the new code, and compare them with the tests it leaves."""

import re
from collections.abc import Iterator

from relay.gate import baseline_results
from relay.gate.baseline import Baseline
from relay.gate.candidate import Case, Goal, command_orders, exit_code_only, orders_for
from relay.gate.inherited_tree import Restoration, restore
from relay.gate.verdict import INHERITED, SELF_WRITTEN, UNCHECKED, Hold
from relay.testing.job import Order
from relay.testing.results import EMPTY, FAILED, PASSED, SKIPPED, Outcome, SuiteResult, outcomes
from relay.testing.suites import owns
from relay.wording import first_few

# For suites that have no report: what a test, and a way of not running one, look like.
_TEST = re.compile(rb"\bdef test|\b(?:it|test|t\.test)\s*\(|@Test\b")
_SKIP = re.compile(
    rb"\.(?:skip|only|todo)\b|\bx(?:it|describe)\s*\(|@skip|skipTest|expectedFailure|@Disabled"
)


def inherited_holds(case: Case, baseline: Baseline, current: list[SuiteResult]) -> list[Hold]:
    restoration = restore(baseline, case.protection)
    case.evidence.tests_changed = list(restoration.paths)
    orders = _orders(case, baseline, restoration)
    inherited = case.bench.run("the inherited tests", orders, restoration.tree)
    holds = list(_failures(case, baseline, restoration, inherited)) or [
        Hold(reason, restoration.paths) for reason in _losses(case, restoration, current, inherited)
    ]
    if lost := baseline_results.lost_inline_tests(case, current) if not holds else None:
        sources = tuple(sorted(p for p in baseline.changed if p.endswith((".rs", "Cargo.toml"))))
        holds.append(Hold(f"Inherited tests no longer run: {first_few(lost)}", sources))
    grades = [_grade(goal, baseline, current, inherited) for goal in case.goals]
    case.evidence.grade = grades[0] if grades else UNCHECKED
    return holds


def _orders(case: Case, baseline: Baseline, restoration: Restoration) -> list[Order]:
    suites = case.inherited_suites
    settings_changed = case.snapshot.hidden_settings or not set(suites) <= set(case.suites)
    if not restoration.paths and not settings_changed:
        return []
    originals = [goal.original for goal in case.goals]
    # A new test file can patch the code under test, so the acceptance runs without it too.
    wanted = [one.path for one in originals if one.selector and baseline.has(one.path)]
    if settings_changed or restoration.touches_every_test:
        unreached = [path for path in wanted if path in baseline.files]
        extra = [order for order in orders_for(suites, unreached) if order.only]
        return [*map(Order, suites), *extra, *command_orders(originals)]
    wanted += [
        change.path
        for change in restoration.tests
        if not change.added or any(one.runner == "go" and owns(one, change.path) for one in suites)
    ]
    return [*orders_for(suites, wanted), *command_orders(originals)]


def _failures(
    case: Case, baseline: Baseline, restoration: Restoration, inherited: list[SuiteResult]
) -> Iterator[Hold]:
    paths = (*restoration.paths, *case.snapshot.hidden_settings)
    changed = f"Changed: {first_few(list(paths)) or 'the suites'}"
    for result in inherited:
        if result.problem and result.problem != "ran no tests":
            unproven = tuple(
                goal.task
                for goal in case.goals
                if goal.original.command == result.suite or baseline.has(goal.original.path)
            )
            what = "cannot be run" if result.has_report else "fail"
            see = f" (see {result.log})" if result.log else ""
            reason = f"The inherited tests {what}: `{result.suite}` {result.problem}{see}"
            yield Hold(f"{reason}. {changed}", paths, unproven)

    def disproved_by(test: Outcome) -> list[str]:
        named = [goal for goal in case.goals if goal.original.selector]
        return [goal.task for goal in named if test.matches(goal.original.selector)]

    # A failure that is tolerated in both versions of a test says nothing about the change.
    tolerated = {
        *case.evidence.tolerated,
        *(id.partition("::")[0] for id in case.evidence.tolerated),
    }
    failed = [
        test
        for test in dict.fromkeys(outcomes(inherited, FAILED))
        if disproved_by(test) or not (test.id in tolerated or case.is_known_failure(test))
    ]
    others = [test for test in failed if not disproved_by(test)]
    flaky = case.passes_on_retry(others, case.inherited_suites, restoration.tree)
    if failed := [test for test in failed if test.id not in flaky]:
        tasks = tuple(dict.fromkeys(task for test in failed for task in disproved_by(test)))
        what = "acceptance fails" if tasks else "tests fail"
        names = first_few(list(dict.fromkeys(test.id for test in failed)))
        queued = [test for test in failed if case.is_queued(test)]
        grave = len(baseline_results.that_used_to_pass(case, queued)) < len(queued)
        yield Hold(f"The inherited {what} on the new code: {names}. {changed}", paths, tasks, grave)


def _losses(
    case: Case, restoration: Restoration, current: list[SuiteResult], inherited: list[SuiteResult]
) -> Iterator[str]:
    before = {test.id for test in outcomes(inherited, PASSED, FAILED)}
    skipped = outcomes(current, SKIPPED, EMPTY)
    silenced = [test for test in skipped if test.id in before]
    # The code can skip a test too, with no change to the test.
    silenced += baseline_results.that_used_to_pass(
        case, [test for test in skipped if test not in silenced]
    )
    if silenced:
        yield f"Inherited tests are now skipped: {first_few([test.id for test in silenced])}"
        return
    ran = outcomes(current, PASSED, FAILED)
    missing = sorted(before - {test.id for test in ran})
    # A renamed test is one lost and one gained.
    touched = {"", *restoration.paths}
    gained = [test for test in ran if test.id not in before and test.file in touched]
    if len(missing) > len(gained):
        yield f"Fewer tests ran than were inherited. Gone: {first_few(missing)}"
    elif exit_code_only(current):
        yield from _losses_by_sight(case, restoration, exit_code_only(current))


def _losses_by_sight(case: Case, restoration: Restoration, blind: list[str]) -> Iterator[str]:
    """With no report to count from, count in the test files' text."""
    assert case.baseline is not None
    suites = [suite for suite in case.suites if suite.name in blind]
    changes = [
        c for c in (*restoration.tests, *restoration.rest) if any(owns(s, c.path) for s in suites)
    ]
    versions = [case.baseline.stage.versions(change) for change in changes]
    old = b"\n".join(before for before, _ in versions)
    new = b"\n".join(after for _, after in versions)
    names = first_few([change.path for change in changes])
    if len(_SKIP.findall(new)) > len(_SKIP.findall(old)):
        yield f"Tests were marked to be skipped in {names}"
    elif len(_TEST.findall(new)) < len(_TEST.findall(old)):
        yield f"There are fewer tests than were inherited in {names}"


def _grade(
    goal: Goal, baseline: Baseline, current: list[SuiteResult], inherited: list[SuiteResult]
) -> str:
    acceptance = goal.acceptance
    if acceptance.command:
        listed = baseline.manifest.acceptance_commands if baseline.manifest else ()
        return INHERITED if acceptance.command in listed else SELF_WRITTEN
    matched = [
        t for t in outcomes(current) if acceptance.selector and t.matches(acceptance.selector)
    ]
    if not matched:
        return UNCHECKED
    if any(test.matches(acceptance.selector) for test in outcomes(inherited, PASSED, FAILED)):
        return INHERITED

    def was_there(test: Outcome) -> bool:
        if test.file not in baseline.changed:
            return not test.file or test.file in baseline.files
        has_inline_tests = test.file.endswith(".rs")
        source = baseline.project.raw(test.file) if has_inline_tests else None
        return f"fn {test.name.rpartition('::')[2]}(".encode() in (source or b"")

    return INHERITED if any(map(was_there, matched)) else SELF_WRITTEN
