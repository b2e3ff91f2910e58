"""Run one suite, or list its tests, and make sense of what came back."""

import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from relay import secrets
from relay.documents.manifest import Suite
from relay.state.survey import is_source
from relay.testing import environment
from relay.testing.file_kinds import SUPPORT, TEST, Protection
from relay.testing.frameworks import framework_for
from relay.testing.frameworks.base import NoReport, Run
from relay.testing.results import EMPTY, FAILED, SKIPPED, Outcome, SuiteResult
from relay.testing.suites import owns
from relay.workspace import files, process

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_FAILURE = re.compile(r"(?m)^(not ok |FAIL: |ERROR: \w+ \(|error(\[E\d+\])?: | *\d+ failing)")
# What a report of the wrong shape raises, wherever in it the fault lies.
UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, RecursionError, OSError)
_LISTING_TIMEOUT = 120
# How many characters of the output an excerpt is picked from.
_EXCERPT_WINDOW = 50_000
_SHORTEST_SECRET = 20


def run_suite(suite: Suite, only: Sequence[str], root: Path, home: Path, log: Path) -> SuiteResult:
    """Run all of a suite, or `only` some of its files, and write its output to `log`."""
    framework = framework_for(suite)
    with _prepared(suite, only, root, home) as run:
        finished = process.run(framework.command(run), run.folder, suite.timeout, run.env)
        output = _presentable(finished.output)
        files.replace(log, output.encode(errors="replace"))
        result = SuiteResult(suite=suite.name, excerpt=excerpt(output), log=str(log))
        if finished.problem:
            return replace(result, problem=finished.problem)
        try:
            tests = framework.read(run, output)
        except NoReport as reason:
            return replace(result, problem=f"{reason} (exit code {finished.code})")
        except UNREADABLE:
            return replace(result, problem="wrote a report that relay cannot read")
    if tests is None:
        result = replace(result, has_report=False)
        if finished.code:
            return replace(result, problem=f"exited with code {finished.code}")
        return result
    result = replace(result, tests=_tidied(tests))
    if only:  # A few files may well hold no test that runs.
        return result
    return replace(result, problem=_problem(tests, finished.code))


def count_test_files(suite: Suite, root: Path, project_files: Sequence[str]) -> tuple[str, str]:
    """Like `list_tests`, but judged by the files' names, so that none of them is executed."""
    protection = Protection()
    count = 0
    for path in project_files:
        if is_source(path) and owns(suite, path) and protection.kind(path) in (TEST, SUPPORT):
            count += 1
    contents = _counted(count, "test file")
    if _is_installed(suite, root):
        return contents, ""
    return contents, f"`{suite.command[0]}` is not installed"


def list_tests(suite: Suite, root: Path, project_files: Sequence[str]) -> tuple[str, str]:
    """What the suite holds, such as "12 tests", and why they cannot be listed, if so."""
    framework = framework_for(suite)
    with _prepared(suite, only=(), root=root, home=root) as run:
        command = framework.listing(run)
        if command is None:
            return count_test_files(suite, root, project_files)
        finished = process.run(command, run.folder, _LISTING_TIMEOUT, run.env)
    output = _presentable(finished.output)
    count, unit = framework.count(output)
    contents = _counted(count, unit)
    if finished.code == 0 and count:
        return contents, ""
    return contents, finished.problem or excerpt(output, lines=8) or "it lists no tests"


def excerpt(output: str, lines: int = 20) -> str:
    """A few lines that show the first failure, or else the end of the output."""
    if failure := _FAILURE.search(output):
        start = failure.start()
        return "\n".join(_readable_lines(output[start : start + _EXCERPT_WINDOW])[:lines])
    return "\n".join(_readable_lines(output[-_EXCERPT_WINDOW:])[-lines:])


def _readable_lines(text: str) -> list[str]:
    """The lines, cut short, without those that are blank or JSON."""
    return [line[:200] for line in text.split("\n") if line.strip() and not line.startswith('{"')]


def _is_installed(suite: Suite, root: Path) -> bool:
    program = suite.command[0]
    # relay runs python3 where there is no python.
    if program in ("python", framework_for(suite).LENT_PROGRAM):
        return True
    if (root / suite.cwd / program).exists():
        return True
    return shutil.which(program, path=environment.search_path(root, suite.cwd)) is not None


@contextmanager
def _prepared(suite: Suite, only: Sequence[str], root: Path, home: Path) -> Iterator[Run]:
    env = environment.for_tests(root, home, suite.cwd)
    if suite.command[0] == "python" and not shutil.which("python", path=env.get("PATH")):
        suite = replace(suite, command=("python3", *suite.command[1:]))
    with tempfile.TemporaryDirectory(prefix="relay-run-", ignore_cleanup_errors=True) as workdir:
        yield Run(suite, root=root, home=home, workdir=Path(workdir), env=env, files=tuple(only))


def _problem(tests: list[Outcome], exit_code: int | None) -> str:
    """What is wrong with a run of a whole suite, apart from failed tests."""
    results = {test.result for test in tests}
    if FAILED in results:
        return ""
    if results <= {EMPTY}:
        return "ran no tests"
    if results <= {SKIPPED, EMPTY}:
        return "skipped every test"
    if exit_code:
        return f"exited with code {exit_code}, though no test failed"
    return ""


def _tidied(tests: list[Outcome]) -> tuple[Outcome, ...]:
    """The tests with no secret in them, and with a number after each name that is repeated."""
    seen: Counter[str] = Counter()
    tidied = []
    for test in tests:
        seen[test.id] += 1
        name, detail = test.name, test.detail
        # Searching for secrets is slow, and a suite may have thousands of tests.
        if len(name) >= _SHORTEST_SECRET:
            name = secrets.redact(name)
        if detail:
            detail = _presentable(detail)
        if name and seen[test.id] > 1:
            name += f"[{seen[test.id]}]"
        tidied.append(replace(test, name=name, detail=detail))
    return tuple(tidied)


def _presentable(output: str) -> str:
    return secrets.redact(_COLOUR.sub("", output))


def _counted(count: int, unit: str) -> str:
    if count == 1:
        return f"1 {unit}"
    return f"{count} {unit}s"
