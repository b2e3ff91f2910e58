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
from relay.testing.frameworks import runner_for
from relay.testing.frameworks.base import NoReport, Run
from relay.testing.results import EMPTY, FAILED, SKIPPED, Outcome, SuiteResult
from relay.testing.suites import owns
from relay.workspace import files, process

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_FAILURE = re.compile(r"(?m)^(not ok |FAIL: |ERROR: \w+ \(|error(\[E\d+\])?: | *\d+ failing)")
# What a report of the wrong shape raises, wherever in it the fault lies.
UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, RecursionError, OSError)
_LISTING_TIMEOUT = 120


def run_suite(suite: Suite, only: Sequence[str], root: Path, home: Path, log: Path) -> SuiteResult:
    runner = runner_for(suite)
    with _prepared(suite, only, root, home) as run:
        finished = process.run(runner.command(run), run.folder, suite.timeout, run.env)
        output = _presentable(finished.output)
        files.replace(log, output.encode(errors="replace"))
        result = SuiteResult(suite.name, excerpt=excerpt(output), log=str(log))
        if finished.problem:
            return replace(result, problem=finished.problem)
        try:
            tests = runner.read(run, output)
        except NoReport as reason:
            return replace(result, problem=f"{reason} (exit code {finished.code})")
        except UNREADABLE:
            return replace(result, problem="wrote a report that relay cannot read")
    problem = _problem(tests, finished.code, whole=not only)
    return replace(
        result, tests=_tidied(tests or []), has_report=tests is not None, problem=problem
    )


def count_test_files(suite: Suite, root: Path, project_files: Sequence[str]) -> tuple[str, str]:
    """Like `list_tests`, but judged by the files' names, so that none of them is executed."""
    own = [path for path in project_files if is_source(path) and owns(suite, path)]
    count = _counted(sum(Protection().kind(path) in (TEST, SUPPORT) for path in own), "test file")
    program = suite.command[0]
    # relay lends its own pytest, and runs python3 where there is no python.
    if program in ("pytest", "python") or (root / suite.cwd / program).exists():
        return count, ""
    if shutil.which(program, path=environment.search_path(root, suite.cwd)):
        return count, ""
    return count, f"`{program}` is not installed"


def list_tests(suite: Suite, root: Path, project_files: Sequence[str]) -> tuple[str, str]:
    """What the suite holds, such as "12 tests", and why they cannot be listed, if so."""
    runner = runner_for(suite)
    with _prepared(suite, (), root, root) as run:
        if (command := runner.listing(run)) is None:
            return count_test_files(suite, root, project_files)
        finished = process.run(command, run.folder, _LISTING_TIMEOUT, run.env)
    output = _presentable(finished.output)
    count, unit = runner.count(output)
    if finished.code == 0 and count:
        return _counted(count, unit), ""
    return _counted(count, unit), finished.problem or excerpt(output, 8) or "it lists no tests"


def excerpt(output: str, lines: int = 20) -> str:
    """A few lines that show the first failure, or else the end of the output."""
    failure = _FAILURE.search(output)
    text = output[failure.start() :][:50000] if failure else output[-50000:]
    readable = [line[:200] for line in text.split("\n") if line.strip() and line[:2] != '{"']
    return "\n".join(readable[:lines] if failure else readable[-lines:])


@contextmanager
def _prepared(suite: Suite, only: Sequence[str], root: Path, home: Path) -> Iterator[Run]:
    env = environment.for_tests(root, home, suite.cwd)
    if suite.command[0] == "python" and not shutil.which("python", path=env.get("PATH")):
        suite = replace(suite, command=("python3", *suite.command[1:]))
    with tempfile.TemporaryDirectory(prefix="relay-run-", ignore_cleanup_errors=True) as workdir:
        yield Run(suite, root, home, Path(workdir), env, tuple(only))


def _problem(tests: list[Outcome] | None, code: int | None, *, whole: bool) -> str:
    if tests is None:
        return f"exited with code {code}" if code else ""
    if not whole or any(test.result == FAILED for test in tests):
        return ""
    if all(test.result == EMPTY for test in tests):
        return "ran no tests"
    if all(test.result in (SKIPPED, EMPTY) for test in tests):
        return "skipped every test"
    return f"exited with code {code}, though no test failed" if code else ""


def _tidied(tests: list[Outcome]) -> tuple[Outcome, ...]:
    """The tests with no secret in them, and with names that tell twins apart."""
    seen: Counter[str] = Counter()
    tidy = []
    for test in tests:
        seen[test.id] += 1
        name = secrets.redact(test.name) if len(test.name) > 19 else test.name
        name += f"[{seen[test.id]}]" if name and seen[test.id] > 1 else ""
        tidy.append(replace(test, name=name, detail=test.detail and _presentable(test.detail)))
    return tuple(tidy)


def _presentable(output: str) -> str:
    return secrets.redact(_COLOUR.sub("", output))


def _counted(count: int, unit: str) -> str:
    return f"{count} {unit}{'' if count == 1 else 's'}"
