"""How the tests fared at the baseline itself, before any of the session's work."""

from pathlib import Path

from relay.gate.candidate import Case, orders_for
from relay.testing.job import Order
from relay.testing.results import FAILED, PASSED, Outcome, SuiteResult, outcomes
from relay.workspace import files

_KEPT = 30


def record(case: Case, results: list[SuiteResult]) -> None:
    """Keep a green run's results: its tree is likely to be the next session's baseline."""
    path = _path(case, case.snapshot.code_tree)
    files.store_state(path, {test.id: test.result for test in outcomes(results)})
    for old in sorted(path.parent.glob("*.json"), key=lambda one: one.stat().st_mtime)[:-_KEPT]:
        old.unlink(missing_ok=True)


def that_used_to_pass(case: Case, tests: list[Outcome]) -> list[Outcome]:
    """Those of some failing or skipped tests that passed at the baseline."""
    baseline = case.baseline
    old = [t for t in tests if baseline and (not t.file or baseline.has(t.file))]
    if baseline is None or not old:
        return []
    # The record can clear a test. To accuse one takes a run: the machine may have changed.
    recorded = _recorded(case)
    suspects = [test for test in old if recorded.get(test.id, PASSED) == PASSED]
    orders = orders_for(case.inherited_suites, (test.file for test in suspects))
    before = outcomes(case.bench.run("the baseline's tests", orders, baseline.commit), PASSED)
    ids, passing_files = {test.id for test in before}, {test.file for test in before}
    return [t for t in suspects if t.id in ids or (not t.name and t.file in passing_files)]


def lost_inline_tests(case: Case, current: list[SuiteResult]) -> list[str]:
    """Rust tests that ran at the baseline and have no successor. They live in source files."""
    baseline = case.baseline
    suites = [suite for suite in case.inherited_suites if suite.runner == "cargo"]
    if (
        not baseline
        or not suites
        or not any(p.endswith((".rs", "Cargo.toml")) for p in baseline.changed)
    ):
        return []
    now = {test.id for test in outcomes(current, PASSED, FAILED)}
    recorded = {id for id, result in _recorded(case).items() if result in (PASSED, FAILED)}
    if recorded and recorded <= now:
        return []
    results = case.bench.run("the baseline's tests", [*map(Order, suites)], baseline.commit)
    before = {test.id for test in outcomes(results, PASSED, FAILED)}
    gained = [id for id in now - before if id.partition("::")[0].endswith(".rs")]
    return sorted(before - now) if len(before - now) > len(gained) else []


def _recorded(case: Case) -> dict[str, str]:
    assert case.baseline is not None
    return files.load_state(_path(case, case.snapshot.code_tree_of(case.baseline.commit))) or {}


def _path(case: Case, code_tree: str) -> Path:
    return case.project.run_state.green_results(code_tree).path
