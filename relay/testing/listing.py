"""Say what a suite holds, without running its tests."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from relay.documents.manifest import Suite
from relay.state.survey import is_source
from relay.testing import environment
from relay.testing.file_kinds import SUPPORT, TEST, Protection, is_in_a_dependency
from relay.testing.frameworks import framework_for
from relay.testing.job import Order
from relay.testing.run_suite import excerpt, prepared, presentable
from relay.testing.suites import owns
from relay.workspace import process

LISTS_NO_TESTS = "it lists no tests"
_TIMEOUT = 120
# pytest's exit code for a run that found nothing.
_NOTHING_COLLECTED = 5


def count_test_files(suite: Suite, root: Path, project_files: Sequence[str]) -> tuple[str, str]:
    """Like `list_tests`, but judged by the files' names, so that none of them is executed."""
    protection = Protection()
    count = 0
    for path in project_files:
        is_the_suites = is_source(path) and owns(suite, path) and not is_in_a_dependency(path)
        if is_the_suites and protection.kind(path) in (TEST, SUPPORT):
            count += 1
    contents = _counted(count, "test file")
    if _is_installed(suite, root):
        return contents, ""
    return contents, f"`{suite.command[0]}` is not installed"


def list_tests(suite: Suite, root: Path, project_files: Sequence[str]) -> tuple[str, str]:
    """What the suite holds, such as "12 tests", and why they cannot be listed, if so."""
    framework = framework_for(suite)
    with prepared(Order(suite), root=root, home=root) as run:
        # A wrapper would do all else that it does, and tests that need a build cannot be loaded.
        can_list = run.steps.is_direct and not suite.build
        if not can_list or (command := framework.listing(run)) is None:
            return count_test_files(suite, root, project_files)
        finished = process.run(command, run.folder, _TIMEOUT, run.env)
    output = presentable(finished.output)
    count, unit = framework.count(output)
    contents = _counted(count, unit)
    if finished.code == 0 and (count or framework.RUNS_WITHOUT_TESTS):
        return contents, ""
    if finished.code in (0, _NOTHING_COLLECTED):
        return contents, LISTS_NO_TESTS
    return contents, finished.problem or excerpt(output, lines=8) or LISTS_NO_TESTS


def _is_installed(suite: Suite, root: Path) -> bool:
    program = suite.command[0]
    # relay runs python3 where there is no python.
    if program in ("python", framework_for(suite).LENT_PROGRAM):
        return True
    if (root / suite.cwd / program).exists():
        return True
    return shutil.which(program, path=environment.search_path(root, suite.cwd)) is not None


def _counted(count: int, unit: str) -> str:
    if count == 1:
        return f"1 {unit}"
    return f"{count} {unit}s"
