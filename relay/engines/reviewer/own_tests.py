"""Run a reviewer's tests, each copied alone onto the work, so that no other edit of its counts."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal

from relay.engines.reviewer.submission import Submission
from relay.gate import routes
from relay.gate.candidate import Candidate
from relay.gate.conditions import Conditions, orders_by_name, orders_for
from relay.state.deadline import Waiting
from relay.state.project import Project
from relay.state.run_records import Review
from relay.testing.file_kinds import is_in_a_test_folder, is_test_file
from relay.testing.results import FAILED, PASSED, SuiteResult, outcomes
from relay.workspace import files
from relay.workspace.stage import staging, store_blob

TestEnd = Literal["passes", "fails", "does not run"]

# For one file, with whatever must be built first.
_SECONDS = 300


def run_tests(
    project: Project, work: Submission, tests: Mapping[str, str], waiting: Waiting
) -> dict[str, TestEnd]:
    """Return how each test file ends on the work. They are given by path, with their text."""
    if not tests:
        return {}
    repo, ends = project.require_repo(), {}
    tree = repo.text("rev-parse", f"{work.end}^{{tree}}")
    with staging(repo) as stage:
        stage.reset(tree)
        candidate, _ = routes.for_merge(
            project, stage, base=work.start, tip=work.end, tree=tree, worktree=None, waiting=waiting
        )
        try:
            for path, text in tests.items():
                entry = ("100644", store_blob(stage, text.encode()), path)
                ends[path] = _end_of(candidate, path, stage.tree_with(tree, [entry]))
        finally:
            candidate.runs.close()
            candidate.runs.forget()
    return ends


def put_tests_into(worktree: Path, review: Review) -> None:
    """Give whoever is to mend a review's findings their tests. No file is replaced."""
    for path, text in review.tests.items():
        if files.relative_inside(worktree, worktree / path) and not (worktree / path).exists():
            files.replace(worktree / path, text.encode())


def _end_of(candidate: Candidate, path: str, tree: str) -> TestEnd:
    if not is_test_file(path) and not is_in_a_test_folder(path):
        return "does not run"
    seconds = candidate.inherited_manifest.gate.proof_seconds or _SECONDS
    conditions = Conditions(tuple(orders_for(candidate.suites, [path])), tree, seconds=seconds)
    results = candidate.runs.run("the reviewer's test", conditions)
    if not any(test.matches(path) for test in outcomes(results)):
        by_name = replace(conditions, orders=tuple(orders_by_name(candidate.suites, [path])))
        results = results + candidate.runs.run("the reviewer's test, by name", by_name)
    return _end_in(results, path)


def _end_in(results: list[SuiteResult], path: str) -> TestEnd:
    # A failure with no name is a file that did not load.
    own = {test.result for test in outcomes(results) if test.name and test.matches(path)}
    if own:
        return "fails" if FAILED in own else "passes" if PASSED in own else "does not run"
    # Of a suite that has only an exit code, no more can be known.
    by_exit_code = [result for result in results if not result.has_report]
    if any(result.problem and not result.problem_kind for result in by_exit_code):
        return "fails"
    is_green = bool(by_exit_code) and not any(result.problem for result in by_exit_code)
    return "passes" if is_green else "does not run"
