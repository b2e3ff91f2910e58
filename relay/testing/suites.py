"""A project's test suites: which there are, and what their frameworks can do."""

import posixpath
from collections.abc import Iterable, Sequence
from dataclasses import replace

from relay.documents.globs import is_under
from relay.documents.manifest import Suite
from relay.state.view import ProjectView
from relay.testing import extra_steps, gaps
from relay.testing.file_kinds import is_in_a_dependency
from relay.testing.frameworks import all_frameworks, framework_for
from relay.testing.frameworks.base import Framework
from relay.testing.frameworks.python_path import with_import_path
from relay.testing.results import Outcome
from relay.testing.steps import steps_of


def suites_of(project: ProjectView, files: Sequence[str]) -> tuple[Suite, ...]:
    """The manifest's suites, or else those detected. Each has a runner and its own name."""
    listed = project.manifest.gate.suites
    if listed is None:
        found = detect(project, files)
    else:
        found = [_with_runner(project, suite) for suite in listed]
        if are_detected(project):
            found += _for_new_tests(project, files, found)
    suites: dict[str, Suite] = {}
    for suite in found:
        if suite.report:
            suite = replace(suite, runner="command")
        if suite.name in suites:
            suite = replace(suite, name=f"{suite.name}-{len(suites) + 1}")
        suites[suite.name] = suite
    return tuple(suites.values())


def are_detected(project: ProjectView) -> bool:
    """Whether relay chose all the suites, and so answers for their reaching every test."""
    listed = project.manifest.gate.suites
    return listed is None or (bool(listed) and all(suite.detected for suite in listed))


def detect(project: ProjectView, files: Sequence[str]) -> list[Suite]:
    """The suites that the project's files show, whatever its manifest says."""
    own_files = [path for path in files if not is_in_a_dependency(path)]
    found: list[Suite] = []
    for framework in all_frameworks().values():
        if not framework.IS_FALLBACK:
            found += _detected_by(framework, project, own_files)
    # Beside real suites, a build with no tests is mostly a binding that needs its host.
    found = [suite for suite in found if _has_tests(project, own_files, suite)] or found
    if not found or gaps.unreached_tests(project, own_files, found):
        for framework in all_frameworks().values():
            if framework.IS_FALLBACK:
                found += _detected_by(framework, project, own_files)
    if not any(suite.command[0] == "make" for suite in found):
        found += [replace(suite, detected=True) for suite in extra_steps.detect(project, own_files)]

    suites = []
    for suite in found:
        if len(found) == 1:
            suite = replace(suite, name="tests")
        elif suite.cwd != ".":
            suite = replace(suite, name=f"{suite.name}:{suite.cwd}")
        suites.append(suite)
    return suites


def guess_runner(project: ProjectView, command: Sequence[str], cwd: str = ".") -> str:
    """The name of the first framework that a command runs."""
    steps = steps_of(project, command, cwd)
    frameworks = all_frameworks()
    for line in steps.lines:
        matching = []
        for name, framework in frameworks.items():
            if framework.recognises(line) and (steps.is_direct or not framework.NEEDS_ARGUMENTS):
                matching.append(name)
        for name in matching:
            if not any(rival in matching for rival in frameworks[name].GIVES_WAY_TO):
                return name
    return "command"


def _detected_by(framework: Framework, project: ProjectView, files: Sequence[str]) -> list[Suite]:
    suites = framework.detect(project, files)
    suites = [replace(_with_runner(project, suite), detected=True) for suite in suites]
    return [with_import_path(project, files, suite) for suite in suites]


def _has_tests(project: ProjectView, files: Sequence[str], suite: Suite) -> bool:
    return not framework_for(suite).RUNS_WITHOUT_TESTS or gaps.has_tests_for(project, files, suite)


def _for_new_tests(project: ProjectView, files: Sequence[str], known: list[Suite]) -> list[Suite]:
    """The suites of a package or a language that the project has gained since onboarding."""
    if not (unreached := gaps.unreached_tests(project, files, known)):
        return []
    new_suites = []
    for suite in detect(project, files):
        is_known = any((suite.command, suite.cwd) == (old.command, old.cwd) for old in known)
        if not is_known and any(owns(suite, path) for path in unreached):
            new_suites.append(suite)
    return new_suites


def owns(suite: Suite, path: str) -> bool:
    """Whether a test file or folder could be one of the suite's."""
    if not is_under(path, suite.cwd):
        return False
    is_folder = "." not in posixpath.basename(path)
    return is_folder or path.endswith(framework_for(suite).SUFFIXES)


def can_select_files(suite: Suite) -> bool:
    """Whether its framework can run some test files apart from the others."""
    return framework_for(suite).SELECTS_FILES


def isolates_files(suite: Suite) -> bool:
    return framework_for(suite).ISOLATES_FILES


def shares_set_up(suite: Suite) -> bool:
    return framework_for(suite).SHARES_SET_UP


def new_files_affect_old_tests(suite: Suite) -> bool:
    """Whether a new test file is built together with the old ones, and so can change them."""
    return framework_for(suite).BUILDS_TEST_FILES_TOGETHER


def test_list_inputs(suite: Suite, paths: Iterable[str]) -> list[str]:
    """Those of some paths that can add or remove its tests, and are not restored whole."""
    endings = framework_for(suite).TEST_LIST_INPUTS
    return [path for path in paths if path.endswith(endings)]


def is_inline_test(test: Outcome) -> bool:
    """Whether it lies inside the code under test, as a doctest or most of Rust's tests do."""
    framework = _inline_test_framework(test.file)
    return framework is not None and framework.is_inline_test(test)


def defines_inline_test(source: bytes, test: Outcome) -> bool:
    """Whether some version of the test's file has it. Only for an inline test."""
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
