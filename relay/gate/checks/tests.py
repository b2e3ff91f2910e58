"""Fail unless every suite is green on the candidate, and each finished task's acceptance passes."""

import shlex
from dataclasses import replace

from relay.gate import baseline_results, retry
from relay.gate.candidate import Candidate, Goal
from relay.gate.inherited.renamed_acceptance import renamed_selector
from relay.gate.isolation import ONLY_CLUTTER
from relay.gate.receipt import NO_TESTS, ONLY_DOCUMENTS, Receipt
from relay.gate.verdict import CheckResult, Failure
from relay.testing import gaps
from relay.testing.frameworks import framework_for
from relay.testing.results import (
    FAILED,
    PASSED,
    SKIPPED,
    Outcome,
    SuiteResult,
    met_a_taken_port,
    outcomes,
)
from relay.testing.suites import are_detected, owns
from relay.wording import first_few

_TESTS_QUOTED = 2
_LINES_QUOTED = 15


def check(candidate: Candidate, receipt: Receipt) -> CheckResult:
    if candidate.has_nothing_to_test:
        return CheckResult(receipt=replace(receipt, untested=ONLY_DOCUMENTS))
    all_failed = outcomes(candidate.test_results, FAILED)
    tolerated = [test for test in all_failed if may_fail(candidate, test)]
    failed = [test for test in all_failed if test not in tolerated]
    flaky: set[str] = set()

    reasons = _broken_suites(candidate) or _unmet_acceptances(candidate)
    if not reasons:
        # Or an agent could break a test, and then queue a task to mend it.
        newly_broken = baseline_results.that_used_to_pass(candidate, tolerated)
        tolerated = [test for test in tolerated if test not in newly_broken]
        failed = [test for test in all_failed if test not in tolerated]
        flaky = retry.flaky_among(
            failed, candidate.runs, candidate.every_suite, candidate.test_results
        )
        failed = [test for test in failed if test.id not in flaky]
        reasons = _failing_tests(failed, newly_broken) or _cut_short(candidate, flaky)

    receipt = _with_counts(receipt, candidate, tolerated=tolerated, flaky=flaky)
    if reasons:
        candidate.runs.forget()
        failure = failure_of(candidate, candidate.test_results, reasons, failed)
        return CheckResult(receipt=receipt, failure=failure)
    return CheckResult(receipt=receipt, notices=_known_failures_that_pass(candidate))


def may_fail(candidate: Candidate, test: Outcome) -> bool:
    """Whether a test is a known failure, or the acceptance of a task that is still to do."""
    if candidate.is_an_acceptance(test):
        return False
    return candidate.is_known_failure(test) or candidate.is_queued(test)


def _broken_suites(candidate: Candidate) -> list[str]:
    reasons = []
    for result in candidate.test_results:
        if result.problem_kind == "no-tests" and _has_no_tests_to_run(candidate, result.suite):
            continue
        if result.problem:
            reasons.append(f"Suite `{result.suite}`: {result.problem}")
    return reasons


def _has_no_tests_to_run(candidate: Candidate, suite_name: str) -> bool:
    """Whether a suite rightly runs no test, because the project has yet to write one for it."""
    for suite in candidate.suites:
        if suite.name == suite_name and (suite.detected or framework_for(suite).RUNS_WITHOUT_TESTS):
            return not gaps.has_tests_for(candidate.project, candidate.snapshot.files, suite)
    return False


def _cut_short(candidate: Candidate, flaky: set[str]) -> list[str]:
    """Return a reason for each suite in which a tolerated failure hides the later steps."""
    reasons = []
    for result in candidate.test_results:
        # A retry that passed has run those steps.
        if result.cut_short and not {test.id for test in outcomes([result], FAILED)} <= flaky:
            reasons.append(
                f"Suite `{result.suite}`: its failing tests are tolerated, but a later step of its "
                "command failed or never ran"
            )
    return reasons


def _unmet_acceptances(candidate: Candidate) -> list[str]:
    reasons = []
    for goal in candidate.goals_with_tests:
        if problem := _why_unmet(candidate, goal):
            reasons.append(_about_the_acceptance(goal, problem))
    return reasons


def failing_acceptances(candidate: Candidate, failed: list[Outcome]) -> list[str]:
    """Return a reason for each finished task whose acceptance names one of some failed tests."""
    return [
        _about_the_acceptance(goal, "fails")
        for goal in candidate.goals_with_tests
        if any(test.matches(goal.acceptance.selector) for test in failed)
    ]


def _about_the_acceptance(goal: Goal, problem: str) -> str:
    return f"The acceptance of {goal.task}, {goal.acceptance.text[:200]}, {problem}"


def _why_unmet(candidate: Candidate, goal: Goal) -> str | None:
    acceptance = goal.acceptance
    named = [test for test in outcomes(candidate.test_results) if test.matches(acceptance.selector)]
    if any(test.result == FAILED for test in named):
        return "fails"
    if skipped := [test.id for test in named if test.result == SKIPPED]:
        return f"has tests that are skipped, xfail or todo: {first_few(skipped)}"
    if named:
        return None
    if renamed := renamed_selector(candidate, goal.original):
        edit = shlex.join(["relay", "task", "edit", goal.task, "--acceptance", f"test:{renamed}"])
        return f"names a test that was renamed or moved. Run `{edit}`, which needs no approval"
    if not candidate.project.tree.exists(acceptance.path):
        return (
            "names no file and no test that ran. (A command counts only if "
            "acceptance.commands in the manifest lists it.)"
        )
    # Where a suite does not say which file a test is in, its passing has to do.
    for suite, result in zip(candidate.suites, candidate.test_results, strict=False):
        names_no_files = not result.has_report or any(not test.file for test in result.tests)
        if names_no_files and owns(suite, acceptance.path):
            return None
    return "ran no named test"


def how_many_fail(failed: list[Outcome]) -> str:
    return "1 test fails" if len(failed) == 1 else f"{len(failed)} tests fail"


def _failing_tests(failed: list[Outcome], newly_broken: list[Outcome]) -> list[str]:
    if not failed:
        return []
    reasons = [how_many_fail(failed)]
    if names := [test.id for test in newly_broken if test in failed]:
        reasons.append(f"{first_few(names)} passed at the baseline, so no task can excuse that")
    return reasons


def _exit_code_only(candidate: Candidate) -> tuple[str, ...]:
    return tuple(result.suite for result in candidate.test_results if not result.has_report)


def _with_counts(
    receipt: Receipt, candidate: Candidate, *, tolerated: list[Outcome], flaky: set[str]
) -> Receipt:
    results = candidate.test_results
    return replace(
        receipt,
        passed=len(outcomes(results, PASSED)) + len(flaky),
        skipped=len(outcomes(results, SKIPPED)),
        untested="" if outcomes(results) or _exit_code_only(candidate) else NO_TESTS,
        exit_code_only=_exit_code_only(candidate),
        tolerated=tuple(test.id for test in tolerated),
        flaky=tuple(sorted({*receipt.flaky, *flaky})),
    )


def _known_failures_that_pass(candidate: Candidate) -> tuple[str, ...]:
    # A known failure names either a test or a whole file.
    passing: set[str] = set()
    for test in outcomes(candidate.test_results, PASSED):
        passing.update((test.id, test.file))
    for test in outcomes(candidate.test_results, FAILED):
        passing.discard(test.file)
    mended = [name for name in candidate.project.manifest.gate.known_failures if name in passing]
    if not mended:
        return ()
    return (f"Known failures now pass; take them off gate.knownFailures: {first_few(mended)}.",)


def failure_of(
    candidate: Candidate, results: list[SuiteResult], reasons: list[str], failed: list[Outcome]
) -> Failure:
    """Say what an agent needs first: the acceptance's own tests, and the end of their output."""
    failed = sorted(failed, key=lambda test: not candidate.is_an_acceptance(test))
    reasons = [*reasons, *_why_nothing_is_tolerated(candidate, results)]
    if met_a_taken_port(results):
        reasons.append(
            "A port was taken. Stop what listens on it, or have the tests use RELAY_PORT"
        )
    if install_failure := candidate.runs.places.install_failure:
        reasons.append(install_failure)
    if candidate.snapshot.isolation not in ("", ONLY_CLUTTER):
        reasons.append(
            f"The tests ran in a scratch checkout, because {candidate.snapshot.isolation}. If they "
            "need that file, take it in with --all, stop ignoring it, or add it to gate.link"
        )
    elif lacking := _lacking_in_scratch(candidate):
        reasons.append(
            "The tests ran in a scratch checkout, which lacks what git ignores. If they need "
            f"any of it, name the build in gate.setup, or add it to gate.link: {lacking}"
        )
    red = [result for result in results if result.problem or set(failed) & set(result.tests)]
    excerpt = _end_of_output(failed)
    if red and not excerpt:
        excerpt = red[0].excerpt
    fix = "Mend the cause, then repeat the command."
    kinds = {result.problem_kind for result in red}
    if kinds & {"no-tests", "no-report", "unheard"} and are_detected(candidate.test_settings):
        fix += f" relay may have detected the wrong one. {gaps.FIX}"
    if "unheard" in kinds:
        fix += (
            " If the tests do run, but where relay cannot hear them, `relay onboard` makes the "
            "exit code count; a person must approve that."
        )
    return Failure(
        reasons=tuple(reasons),
        fix=fix,
        tests=tuple(test.id for test in failed),
        excerpt=candidate.known_secrets.hide(excerpt),
        log=(red or results)[0].log if results else "",
    )


def _why_nothing_is_tolerated(candidate: Candidate, results: list[SuiteResult]) -> list[str]:
    if not candidate.expects_failures:
        return []
    red = {result.suite for result in results if result.problem}
    reasons = []
    for suite in candidate.suites:
        if suite.name in red and suite.runner == "command" and not suite.report:
            reasons.append(f"Suite `{suite.name}` {gaps.ONLY_AN_EXIT_CODE}")
    return reasons


def _lacking_in_scratch(candidate: Candidate) -> str:
    snapshot, settings = candidate.snapshot, candidate.test_settings.manifest.gate
    if not snapshot.is_merge and not settings.isolate:
        return ""
    ignored = [path.rstrip("/") for path in snapshot.ignored.build_output]
    return first_few([path for path in ignored if path not in settings.link], 10)


def _end_of_output(failed: list[Outcome]) -> str:
    quotes = []
    for test in failed:
        if test.detail:
            quotes.append("\n".join(test.detail.strip().split("\n")[-_LINES_QUOTED:]))
    return "\n\n".join(quotes[:_TESTS_QUOTED])
