"""Step 5: run every suite and the acceptance on the snapshot, and say whether that is green."""

from dataclasses import replace

from relay.gate import baseline_results
from relay.gate.candidate import Case, Goal, command_orders, exit_code_only, orders_for
from relay.gate.verdict import Failure
from relay.testing.job import Order
from relay.testing.results import FAILED, PASSED, SKIPPED, Outcome, SuiteResult, outcomes
from relay.testing.suites import owns
from relay.wording import first_few


def run_tests(case: Case) -> list[SuiteResult]:
    results = case.bench.run("the tests", [*map(Order, case.suites)])
    # An acceptance that the suites do not reach is run by itself.
    named = [goal.acceptance for goal in case.goals_with_tests]
    unreached = [
        one.path
        for one in named
        if not any(test.matches(one.selector) for test in outcomes(results))
        and not any(test.matches(one.path) for test in outcomes(results))
        and one.path in case.snapshot.files
    ]
    sound = [
        suite for suite, result in zip(case.suites, results, strict=True) if not result.problem
    ]
    extra = [order for order in orders_for(sound, unreached) if order.only]
    extra += command_orders(goal.acceptance for goal in case.goals)
    seen = {test.id for test in outcomes(results)}
    return results + [
        replace(result, tests=tuple(test for test in result.tests if test.id not in seen))
        for result in case.bench.run("the acceptance", extra)
    ]


def failure_of(case: Case, results: list[SuiteResult]) -> Failure | None:
    reasons = [f"Suite `{one.suite}`: {one.problem}" for one in results if one.problem]
    if not reasons:
        reasons = [
            reason for goal in case.goals_with_tests if (reason := _unmet(case, goal, results))
        ]
    failed = outcomes(results, FAILED)
    expected = [test for test in failed if case.is_expected_to_fail(test)]
    broken = [] if reasons else baseline_results.that_used_to_pass(case, expected)
    failed = [test for test in failed if test not in expected or test in broken]
    if failed and not reasons:
        flaky = case.passes_on_retry(failed, case.suites)
        case.evidence.flaky += sorted(flaky)
        failed = [test for test in failed if test.id not in flaky]
    if failed and not reasons:
        reasons.append(f"{len(failed)} test{'s fail' if failed[1:] else ' fails'}")
    if still_broken := [test.id for test in broken if test in failed]:
        reasons.append(
            f"{first_few(still_broken)} passed at the baseline, so no task can excuse that"
        )
    _count(case, results, [test.id for test in expected if test not in broken])
    return _failure(case, reasons, failed, results) if reasons else None


def _unmet(case: Case, goal: Goal, results: list[SuiteResult]) -> str | None:
    acceptance = goal.acceptance
    lead = f"The acceptance of {goal.task}, {acceptance.text[:200]},"
    matched = [test for test in outcomes(results) if test.matches(acceptance.selector)]
    if any(test.result == FAILED for test in matched):
        return f"{lead} fails"
    if skipped := [test.id for test in matched if test.result == SKIPPED]:
        return f"{lead} has tests that are skipped, xfail or todo: {first_few(skipped)}"
    if matched:
        return None
    if not (case.project.root / acceptance.path[:250]).exists():
        return (
            f"{lead} names no file and no test that ran. (A command counts only if "
            "acceptance.commands in the manifest lists it.)"
        )
    blind = [suite for suite in case.suites if suite.name in exit_code_only(results)]
    return (
        None
        if any(owns(suite, acceptance.path) for suite in blind)
        else f"{lead} ran no named test"
    )


def _count(case: Case, results: list[SuiteResult], tolerated: list[str]) -> None:
    evidence, passed = case.evidence, outcomes(results, PASSED)
    evidence.passed = len(passed) + len(evidence.flaky)
    evidence.skipped = len(outcomes(results, SKIPPED))
    evidence.tolerated = tolerated
    evidence.exit_code_only = exit_code_only(results)
    evidence.untested = "" if results else "no tests: rules only"
    passing = {test.id for test in passed} | {test.file for test in passed}
    passing -= {test.file for test in outcomes(results, FAILED)}
    evidence.now_passing = [id for id in case.project.manifest.gate.known_failures if id in passing]


def _failure(
    case: Case, reasons: list[str], failed: list[Outcome], results: list[SuiteResult]
) -> Failure:
    selectors = [goal.acceptance.selector for goal in case.goals_with_tests]
    failed = sorted(failed, key=lambda test: not any(map(test.matches, selectors)))
    troubled = [one for one in results if one.problem or not set(failed).isdisjoint(one.tests)]
    details = [test.detail for test in failed if test.detail][:2]
    excerpt = "\n\n".join("\n".join(detail.strip().split("\n")[-15:]) for detail in details)
    if case.snapshot.isolation:
        reasons.append(
            f"The tests ran in a scratch checkout, because {case.snapshot.isolation}. If they "
            "need that file, take it in with --all, stop ignoring it, or add it to gate.link"
        )
    return Failure(
        tuple(reasons),
        "Mend the cause, then repeat the command.",
        tuple(test.id for test in failed),
        excerpt or next((one.excerpt for one in troubled), ""),
        next((one.log for one in (*troubled, *results)), ""),
    )
