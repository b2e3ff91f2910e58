"""pytest, which also runs unittest suites."""

import importlib.util
import os
import re
import shutil
import sys
from pathlib import Path

from relay.testing import environment
from relay.testing.frameworks.base import REPORTERS, NoReport, Run, json_lines, report_text
from relay.testing.results import FAILED, PASSED, SKIPPED, Outcome
from relay.workspace import scratch

SUFFIXES: tuple[str, ...] = (".py",)
SELECTS_FILES = True

_PLUGIN = "relay_pytest_report"
_OWN_MODULES = (
    *("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py"),
    *("exceptiongroup", "tomli", "typing_extensions", "colorama"),
)
# A test's phases and subtests are reported one by one. The weightiest result is the test's.
_WEIGHT = {SKIPPED: 0, PASSED: 1, FAILED: 2}


def command(run: Run) -> list[str]:
    shutil.copy(REPORTERS / f"{_PLUGIN}.py", run.workdir)
    run.env["RELAY_TEST_REPORT"] = str(run.report)
    return [*_pytest(run), "-p", _PLUGIN, "--maxfail=0", *run.file_arguments]


def read(run: Run, output: str) -> list[Outcome]:
    tests: dict[tuple[str, str], Outcome] = {}
    paths: dict[str, str] = {}
    collected = None
    for record in json_lines(report_text(run)):
        if "collected" in record:
            collected = record["collected"]
            continue
        if (file := record["file"]) not in paths:
            paths[file] = run.relative(Path(record["root"], file))
        test = Outcome(paths[file], record["name"], record["result"], record["detail"])
        earlier = tests.setdefault((file, test.name), test)
        if _WEIGHT[test.result] > _WEIGHT[earlier.result]:
            tests[file, test.name] = test
    if collected is None:
        raise NoReport("exited before its tests had finished")
    if (ran := sum(bool(name) for _, name in tests)) < collected:
        raise NoReport(f"stopped after {ran} of {collected} tests")
    return list(tests.values())


def listing(run: Run) -> list[str]:
    return [*_pytest(run), "--collect-only"]


def count(output: str) -> tuple[int, str]:
    summary = re.findall(r"(\d+)(?:/\d+)? tests? collected|collected (\d+) item", output)
    if summary:
        return int("".join(summary[-1])), "test"
    return sum(map(int, re.findall(r"(?m)^\S+\.py: (\d+)$", output))), "test"


def _pytest(run: Run) -> list[str]:
    first_on_path = [run.folder, run.workdir]
    if (run.folder / "src").is_dir() and not (run.folder / "src" / "__init__.py").exists():
        first_on_path.insert(0, run.folder / "src")
    environment.prepend(run.env, "PYTHONPATH", first_on_path)
    program, *arguments = run.suite.command
    return [
        *(_find_pytest(run) if program == "pytest" else [program]),
        *arguments,
        "--continue-on-collection-errors",
        f"--override-ini=cache_dir={run.workdir / 'cache'}",
    ]


def _find_pytest(run: Run) -> list[str]:
    """The project's own pytest; failing that, relay's, in the project's Python if it has one."""
    if venv := run.env.get("VIRTUAL_ENV"):
        if not any((site / "pytest").is_dir() for site in environment.site_folders(Path(venv))):
            _lend_own_pytest(run)
        return ["python", "-m", "pytest"]
    on_path = shutil.which("pytest", path=run.env.get("PATH", os.defpath))
    return [on_path] if on_path else [sys.executable, "-m", "pytest"]


def _lend_own_pytest(run: Run) -> None:
    venv = Path(run.env["VIRTUAL_ENV"])
    for name in _OWN_MODULES:
        has_it = any((site / name).exists() for site in environment.site_folders(venv))
        if not has_it and (spec := importlib.util.find_spec(name)) and spec.origin:
            origin = Path(spec.origin)
            module = origin.parent if origin.name == "__init__.py" else origin
            # pluggy reads its own version from its metadata.
            metadata = [path.name for path in module.parent.glob(f"{name}-*.dist-info")]
            scratch.lend(module.parent, run.workdir, [module.name, *metadata])
