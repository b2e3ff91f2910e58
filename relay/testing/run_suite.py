"""Run suites, and make sense of what came back."""

import json
import math
import re
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from relay import secrets
from relay.state import layout
from relay.state.known_secrets import known_secrets
from relay.state.project import Project
from relay.testing import environment
from relay.testing.frameworks import all_frameworks, framework_for, python_path, starts_a_runner
from relay.testing.frameworks.base import NoReport, Run
from relay.testing.job import Job, Order
from relay.testing.launches import launches_in
from relay.testing.results import (
    EMPTY,
    FAILED,
    RAN_NO_TESTS,
    SKIPPED,
    Outcome,
    SuiteResult,
)
from relay.testing.shell_words import Words
from relay.testing.steps import may_run_tests, steps_of
from relay.workspace import files, process

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_FAILURE = re.compile(r"(?m)^(not ok |FAIL: |ERROR: \w+ \(|error(\[E\d+\])?: | *\d+ failing)")
# How coverage.py, Istanbul, Jest, Vitest, node-tap, Node, SimpleCov and JaCoCo say it.
_BELOW_THRESHOLD = re.compile(
    r"(?i)coverage.*(not reached|fail-under|(does )?not me[e]?t|below the (expected )?minimum)"
    r"|incomplete .*coverage|coverage checks have not been met"
)
# What a report of the wrong shape raises, wherever in it the fault lies.
UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, RecursionError, OSError)
# How many characters of the output an excerpt is picked from.
_EXCERPT_WINDOW = 50_000
_SHORTEST_SECRET = 20
_MOST_FOLLOW_UPS = 20


def run_orders(job: Job, log_path: Callable[[int], Path]) -> list[SuiteResult]:
    deadline = time.monotonic() + (job.seconds or math.inf)
    failed_builds: dict[Words, process.Finished | None] = {(): None}
    results = []
    for number, order in enumerate(job.orders, 1):
        started = time.monotonic()
        result = _build_and_run(job, order, log_path(number), failed_builds, deadline)
        if result.problem and time.monotonic() >= deadline:
            result = replace(result, problem="ran out of time", problem_kind="time")
        results.append(replace(result, seconds=time.monotonic() - started))
    return results


def _build_and_run(
    job: Job,
    order: Order,
    log: Path,
    failed_builds: dict[Words, process.Finished | None],
    deadline: float,
) -> SuiteResult:
    """Build a suite and run it. Suites that share a build wait for it only once."""
    root, home, suite = Path(job.root), Path(job.home), order.suite
    if layout.BUILD in " ".join(suite.build):
        files.ignored_folder(root / layout.BUILD)
    if suite.build not in failed_builds:
        seconds = deadline - time.monotonic()
        failed_builds[suite.build] = environment.run_setup(suite.build, root, home, seconds)
    if failure := failed_builds[suite.build]:
        output = known_secrets(Project(home)).hide(presentable(failure.output))
        result = _logged(suite.name, output, log)
        return replace(result, problem=f"did not build: {failure.problem}", problem_kind="build")

    suite = replace(suite, timeout=min(suite.timeout, deadline - time.monotonic()))
    with prepared(replace(order, suite=suite), root, home) as run:
        run.env["RELAY_TEST_SEED"] = str(job.seed)
        if job.tests_only:
            run.env["RELAY_TEST_TESTS_ONLY"] = "1"
        if job.seconds:  # Only the proof's experiments have a budget.
            run.env["RELAY_TEST_ALTERED_CODE"] = "1"
        if order.tests:  # In a file, as the environment is too small for thousands.
            files.store_state(run.workdir / "ids.json", order.tests)
            run.env["RELAY_TEST_IDS"] = str(run.workdir / "ids.json")
        if order.stop_early:
            # A runner with several processes creates this file to stop them all.
            run.env["RELAY_TEST_STOP_EARLY"] = str(run.workdir / "stop")
        probes = run.workdir / "probes"
        run.env["RELAY_TEST_PROBES"] = str(probes)
        result = _run(run, log)
        rows = (files.read_bytes(probes) or b"").decode(errors="replace").splitlines()
        return replace(result, probe_rows=tuple(sorted(set(rows))))


@contextmanager
def prepared(order: Order, root: Path, home: Path) -> Iterator[Run]:
    suite = order.suite
    with tempfile.TemporaryDirectory(prefix="relay-run-", ignore_cleanup_errors=True) as workdir:
        env = environment.for_tests(root, home, suite.cwd, Path(workdir))
        for setting in suite.env:
            name, _, value = setting.partition("=")
            if name == python_path.VARIABLE:  # In addition to the caller's, and on any system.
                folders = [root / suite.cwd / part for part in re.split(r"[:;](?!\\)", value)]
                environment.prepend_imports(env, folders, Path(workdir))
            else:
                env[name] = value
        if suite.command[0] == "python" and not shutil.which("python", path=env.get("PATH")):
            suite = replace(suite, command=("python3", *suite.command[1:]))
        steps = steps_of(Project(root), suite.command, suite.cwd)
        run = Run(suite, steps, root=root, home=home, workdir=Path(workdir), env=env)
        run.reports.mkdir()
        can_name_files = order.by_name and steps.takes_arguments
        if order.only and (can_name_files or framework_for(suite).can_select(run)):
            run = replace(run, files=order.only, by_name=order.by_name)
        elif order.only:
            run.env["RELAY_TEST_FILES"] = json.dumps([str(root / path) for path in order.only])
        yield run


def _run(run: Run, log: Path) -> SuiteResult:
    _listen(run)
    finished = _execute(run)
    output, known = presentable(finished.output), known_secrets(Project(run.home))
    result = _logged(run.suite.name, known.hide(output), log)
    if finished.code is None and not finished.timed_out:
        return replace(result, problem=finished.problem, problem_kind="not-started")
    if finished.problem:
        return replace(result, problem=finished.problem)
    try:
        tests, unexplained_code = _read(run, output)
    except NoReport as reason:
        # In a chain of commands, a runner's own exit code is only on record.
        codes = [finished.code, *(launch.exit_code for launch in launches_in(run.reports))]
        problem = f"{reason} (exit code {next(filter(None, codes), 0)})"
        return replace(result, problem=problem, problem_kind=reason.kind)
    except UNREADABLE:
        return replace(result, problem="wrote a report that relay cannot read")
    if tests is None:
        result = replace(result, has_report=False)
        if finished.code:
            return replace(result, problem=f"exited with code {finished.code}")
        return result

    later_steps = _steps_after_the_runner(run)
    has_failures = any(test.result == FAILED for test in tests)
    cut_short = bool(finished.code and later_steps)
    if not has_failures:
        unexplained_code = finished.code or unexplained_code
    result = replace(result, tests=_tidied(run, tests, known), cut_short=cut_short and has_failures)
    if run.files:  # A few files may well hold no test that runs, and cover little.
        return result
    results = {test.result for test in tests}
    if results <= {EMPTY}:
        return replace(result, problem=RAN_NO_TESTS, problem_kind="no-tests")
    if results <= {SKIPPED, EMPTY}:
        return replace(result, problem="skipped every test")
    if not unexplained_code:
        return result
    skipped_tests = cut_short and any(map(may_run_tests, later_steps))
    if _BELOW_THRESHOLD.search(output[-_EXCERPT_WINDOW:]) and not skipped_tests:
        problem = "passed its tests, but is below its coverage threshold"
        return replace(result, problem=problem, problem_kind="coverage")
    return replace(result, problem=f"exited with code {unexplained_code}, though no test failed")


def _listen(run: Run) -> None:
    """Have every runner that the command will start write a report."""
    if run.suite.runner == "command":
        return
    run.env["RELAY_TEST_REPORTS"] = str(run.reports)
    if not run.steps.is_direct:
        run.env["RELAY_TEST_GO_ON"] = "1"
    for name, framework in all_frameworks().items():
        if name == run.suite.runner or any(map(framework.recognises, run.steps.lines)):
            framework.listen(run)


def _execute(run: Run) -> process.Finished:
    """Run the suite, and then whatever a crash kept from running."""
    framework = framework_for(run.suite)
    commands = [framework.command(run)]
    finished = process.run(commands[0], run.folder, run.suite.timeout, run.env)
    while finished.code and len(commands) <= _MOST_FOLLOW_UPS:
        command = framework.follow_up(run, finished.output)
        if command is None or command in commands:
            return finished
        commands.append(command)
        rest = process.run(command, run.folder, run.suite.timeout, run.env)
        finished = finished._replace(output=finished.output + rest.output, problem=rest.problem)
    if len(commands) > _MOST_FOLLOW_UPS:
        return finished._replace(problem=f"crashed more than {_MOST_FOLLOW_UPS} times")
    return finished


def _read(run: Run, output: str) -> tuple[list[Outcome] | None, int]:
    """The tests, and the exit code of any launch that failed although none of its tests did."""
    launches = launches_in(run.reports)
    if not launches:
        return framework_for(run.suite).read(run, output), 0
    tests: list[Outcome] = []
    unexplained_code = 0
    for launch in launches:
        own_tests = all_frameworks()[launch.runner].read_launch(run, launch)
        if launch.exit_code and not any(test.result == FAILED for test in own_tests):
            unexplained_code = launch.exit_code
        tests += own_tests
    return tests, unexplained_code


def _steps_after_the_runner(run: Run) -> tuple[Words, ...]:
    for position, line in enumerate(run.steps.lines, 1):
        if starts_a_runner(line):
            return run.steps.commands[position:]
    return run.steps.commands[1:]


def _logged(suite: str, output: str, log: Path) -> SuiteResult:
    files.replace(log, output.encode(errors="replace"))
    return SuiteResult(suite=suite, excerpt=excerpt(output), log=str(log))


def excerpt(output: str, lines: int = 20) -> str:
    """A few lines that show the first failure, or else the end of the output."""
    if failure := _FAILURE.search(output):
        start = failure.start()
        return "\n".join(_readable_lines(output[start : start + _EXCERPT_WINDOW])[:lines])
    return "\n".join(_readable_lines(output[-_EXCERPT_WINDOW:])[-lines:])


def _readable_lines(text: str) -> list[str]:
    """The lines, cut short, without those that are blank or JSON."""
    return [line[:200] for line in text.split("\n") if line.strip() and not line.startswith('{"')]


def _tidied(run: Run, tests: list[Outcome], known: secrets.KnownSecrets) -> tuple[Outcome, ...]:
    """The tests with no secret and no checkout's path in them, and each with a name of its own."""
    seen: Counter[tuple[str, str]] = Counter()
    tidied = []
    for test in tests:
        name, detail = known.hide(test.name.replace(str(run.root), ".")), test.detail
        # Searching for secrets by their shape is slow, and a suite may have thousands of tests.
        if len(name) >= _SHORTEST_SECRET:
            name = secrets.redact(name)
        if detail:
            detail = known.hide(presentable(detail))
        seen[test.file, name] += 1
        if name and (count := seen[test.file, name]) > 1:
            name += f"[{count}]"
        tidied.append(replace(test, name=name, detail=detail))
    return tuple(tidied)


def presentable(output: str) -> str:
    return secrets.redact(_COLOUR.sub("", output))
