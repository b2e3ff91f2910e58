"""How the tests fared at the baseline itself, before any of the work."""

from relay.gate.baseline import Baseline
from relay.gate.candidate import Candidate
from relay.gate.test_runs import orders_for
from relay.testing.job import Order
from relay.testing.results import FAILED, PASSED, Outcome, outcomes
from relay.testing.suites import can_hold_inline_tests, inline_test_inputs

_TREES_REMEMBERED = 30
_PROGRESS_LABEL = "the baseline's tests"


def remember_green_run(candidate: Candidate) -> None:
    """This tree is likely to be the next session's baseline."""
    run_state = candidate.checkout.run_state
    results: dict[str, str] = {test.id: test.result for test in outcomes(candidate.test_results)}
    run_state.green_results(candidate.snapshot.code_tree).write(results)
    run_state.forget_old_green_results(keep=_TREES_REMEMBERED)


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
    may_have_passed = [test for test in inherited if remembered.get(test.id, PASSED) == PASSED]
    orders = orders_for(candidate.inherited_suites, (test.file for test in may_have_passed))
    passed = outcomes(candidate.runs.run(_PROGRESS_LABEL, orders, baseline.commit), PASSED)
    passing_ids = {test.id for test in passed}
    passing_files = {test.file for test in passed}
    used_to_pass = []
    for test in may_have_passed:
        # A result with no name stands for its whole file.
        if test.id in passing_ids or (not test.name and test.file in passing_files):
            used_to_pass.append(test)
    return used_to_pass


def lost_inline_tests(candidate: Candidate, baseline: Baseline) -> list[str]:
    """Tests inside source files, as Rust has them, that ran at the baseline and run no more.

    Restoring test files cannot bring these back, so they are compared by running the baseline.
    """
    orders = []
    for suite in candidate.inherited_suites:
        if inline_test_inputs(suite, baseline.changed):
            orders.append(Order(suite))
    if not orders:
        return []
    run_now = {test.id for test in outcomes(candidate.test_results, PASSED, FAILED)}
    remembered = _remembered(candidate, baseline)
    known_to_have_run = {name for name, result in remembered.items() if result in (PASSED, FAILED)}
    if known_to_have_run and known_to_have_run <= run_now:
        return []
    results = candidate.runs.run(_PROGRESS_LABEL, orders, baseline.commit)
    run_before = {test.id for test in outcomes(results, PASSED, FAILED)}
    lost = run_before - run_now
    # A renamed test is one lost and one gained.
    gained = [
        name for name in run_now - run_before if can_hold_inline_tests(name.partition("::")[0])
    ]
    if len(lost) > len(gained):
        return sorted(lost)
    return []


def _remembered(candidate: Candidate, baseline: Baseline) -> dict[str, str]:
    code_tree = candidate.snapshot.code_tree_of(baseline.commit)
    return candidate.checkout.run_state.green_results(code_tree).read() or {}
