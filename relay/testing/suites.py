"""A project's test suites: which there are, and what their frameworks can do."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from relay.documents.globs import is_under
from relay.documents.manifest import Suite
from relay.state.view import ProjectView
from relay.testing.file_kinds import is_in_a_dependency
from relay.testing.frameworks import all_frameworks, framework_for
from relay.testing.frameworks.base import Framework
from relay.testing.package_json import command_behind
from relay.testing.package_json import package_script as package_script
from relay.testing.results import Outcome

# A runner inside a pipeline or a shell cannot be given relay's options.
_SHELL_SYNTAX = re.compile(r"[|&;<>]|^sh -c")


def suites_of(project: ProjectView, files: Sequence[str]) -> tuple[Suite, ...]:
    """The manifest's suites, or else those detected. Each has a runner and its own name."""
    found = project.manifest.gate.suites
    if found is None:
        found = tuple(detect(project, files))
    suites: dict[str, Suite] = {}
    for suite in found:
        suite = _with_runner(project, suite)
        if suite.report:
            suite = replace(suite, runner="command")
        if suite.name in suites:
            suite = replace(suite, name=f"{suite.name}-{len(suites) + 1}")
        suites[suite.name] = suite
    return tuple(suites.values())


def detect(project: ProjectView, files: Sequence[str]) -> list[Suite]:
    """The suites that the project's files show, whatever its manifest says."""
    own_files = [path for path in files if not is_in_a_dependency(path)]
    found: list[Suite] = []
    for framework in all_frameworks().values():
        if not framework.IS_FALLBACK:
            found += framework.detect(project, own_files)
    for framework in all_frameworks().values():
        if framework.IS_FALLBACK and not found:
            found += framework.detect(project, own_files)

    suites = []
    for suite in found:
        if len(found) == 1:
            suite = replace(suite, name="tests")
        elif suite.cwd != ".":
            suite = replace(suite, name=f"{suite.name}:{suite.cwd}")
        suites.append(_with_runner(project, suite))
    return suites


def guess_runner(project: ProjectView, command: Sequence[str], cwd: str = ".") -> str:
    """The name of the framework that a command runs."""
    line = command_behind(project, " ".join(command), cwd)
    if _SHELL_SYNTAX.search(line):
        return "command"
    frameworks = all_frameworks()
    matching = [name for name, framework in frameworks.items() if framework.recognises(line)]
    for name in matching:
        if not any(rival in matching for rival in frameworks[name].GIVES_WAY_TO):
            return name
    return "command"


def owns(suite: Suite, path: str) -> bool:
    """Whether a test file or folder could be one of the suite's."""
    if not is_under(path, suite.cwd):
        return False
    is_folder = "." not in posixpath.basename(path)
    return is_folder or path.endswith(framework_for(suite).SUFFIXES)


def can_select_files(suite: Suite) -> bool:
    """Whether its framework can run some test files apart from the others."""
    return framework_for(suite).SELECTS_FILES


def new_files_affect_old_tests(suite: Suite) -> bool:
    """Whether a new test file is built together with the old ones, and so can change them."""
    return framework_for(suite).BUILDS_TEST_FILES_TOGETHER


def inline_test_inputs(suite: Suite, paths: Iterable[str]) -> list[str]:
    """Those of some paths that can add or remove the suite's tests that lie in source files."""
    endings = framework_for(suite).INLINE_TEST_INPUTS
    return [path for path in paths if path.endswith(endings)]


def can_hold_inline_tests(path: str) -> bool:
    return _inline_test_framework(path) is not None


def defines_inline_test(source: bytes, test: Outcome) -> bool:
    """Whether some version of the test's file has it. Only for a file that can hold such tests."""
    framework = _inline_test_framework(test.file)
    return framework is not None and framework.defines_inline_test(source, test)


def _inline_test_framework(path: str) -> Framework | None:
    for framework in all_frameworks().values():
        if path.endswith(framework.INLINE_TEST_SUFFIXES):
            return framework
    return None


def _with_runner(project: ProjectView, suite: Suite) -> Suite:
    if suite.runner:
        return suite
    return replace(suite, runner=guess_runner(project, suite.command, suite.cwd))
