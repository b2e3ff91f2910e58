"""Say what a suite holds, without running its tests."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from relay.documents.manifest import Suite
from relay.state.project import Project
from relay.state.survey import is_source
from relay.testing import environment
from relay.testing.file_kinds import SUPPORT, TEST, Protection, is_in_a_dependency, is_test_file
from relay.testing.frameworks import framework_for, starts_a_runner
from relay.testing.job import Order
from relay.testing.run_suite import excerpt, prepared, presentable
from relay.testing.shell_words import program_of
from relay.testing.steps import steps_of
from relay.testing.suites import owns
from relay.workspace import process

LISTS_NO_TESTS = "it lists no tests"
_TIMEOUT = 120
# pytest's exit code for a run that found nothing.
_NOTHING_COLLECTED = 5


def files_of_tests(suite: Suite, project_files: Sequence[str]) -> list[str]:
    """The source files that, by their names, are the suite's tests or their helpers."""
    protection = Protection()
    found = []
    for path in project_files:
        is_the_suites = is_source(path) and owns(suite, path) and not is_in_a_dependency(path)
        if is_the_suites and protection.kind(path) in (TEST, SUPPORT):
            found.append(path)
    return found


def count_test_files(suite: Suite, root: Path, project_files: Sequence[str]) -> tuple[str, str]:
    """Like `list_tests`, but judged by the files' names, so that none of them is executed."""
    found = files_of_tests(suite, project_files)
    # Some runners take every file of a folder, whatever its name.
    tests = list(filter(is_test_file, found)) or found
    contents = _counted(len(tests), "test file")
    if program := _missing_program(suite, root):
        return contents, f"`{program}` is not installed"
    return contents, ""


def lent_program(suite: Suite, root: Path) -> str:
    """A notice, if the suite's runner is missing and relay will use its own copy of it."""
    program = framework_for(suite).LENT_PROGRAM
    if suite.command[0] != program or _is_installed(program, suite, root):
        return ""
    return f"`{program}` is not installed for this project, so relay runs the tests with its own."


def list_tests(suite: Suite, root: Path, project_files: Sequence[str]) -> tuple[str, str]:
    """What the suite holds, such as "12 tests", and why they cannot be listed, if so."""
    framework = framework_for(suite)
    with prepared(Order(suite), root=root, home=root) as run:
        # A wrapper would do all else that it does, and tests that need a build cannot be loaded.
        can_list = run.steps.is_direct and not suite.build
        if (
            not can_list
            or _missing_program(suite, root)
            or (command := framework.listing(run)) is None
        ):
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


def _missing_program(suite: Suite, root: Path) -> str | None:
    """The suite's own program, or a test runner behind its script, if that is not installed."""
    programs = [] if suite.command[0] == framework_for(suite).LENT_PROGRAM else [suite.command[0]]
    steps = steps_of(Project(root), suite.command, suite.cwd)
    # After a `cd` it may be found where relay cannot tell.
    if steps.wrappers and not any(words[0] == "cd" for words in steps.commands):
        for words, line in zip(steps.commands, steps.lines, strict=True):
            if starts_a_runner(line) and re.fullmatch(r"[\w.-]+", line.partition(" ")[0]):
                programs.append(program_of(words))
    return next((one for one in programs if not _is_installed(one, suite, root)), None)


def _is_installed(program: str, suite: Suite, root: Path) -> bool:
    # relay runs python3 where there is no python.
    names = (program, "python3") if program == "python" else (program,)
    path = environment.search_path(root, suite.cwd)
    is_a_file_of_the_project = "/" in program and (root / suite.cwd / program).exists()
    return is_a_file_of_the_project or any(shutil.which(name, path=path) for name in names)


def _counted(count: int, unit: str) -> str:
    if count == 1:
        return f"1 {unit}"
    return f"{count} {unit}s"
