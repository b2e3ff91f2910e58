"""pytest, which also runs unittest suites, and the conventions of Python projects."""

import importlib.util
import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from relay.documents.globs import is_under
from relay.documents.manifest import Suite
from relay.state.view import ProjectView
from relay.testing import environment
from relay.testing.frameworks.base import (
    REPORTERS,
    Framework,
    NoReport,
    Run,
    copy_keys,
    json_lines,
    report_text,
)
from relay.testing.project_folders import folders_with, outermost, path_in
from relay.testing.results import FAILED, PASSED, SKIPPED, Outcome
from relay.workspace import scratch

_TEST_NAME = re.compile(r"(test_.*|.*_test|tests)\.py")
_PROJECT_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "manage.py")
_CONFIG_FILES = ("pyproject.toml", "setup.cfg", "pytest.ini", "tox.ini", "conftest.py")
_PLUGIN = "relay_pytest_report"
_PYTEST_AND_DEPENDENCIES = (
    "pytest",
    "_pytest",
    "pluggy",
    "iniconfig",
    "packaging",
    "pygments",
    "py",
    "exceptiongroup",
    "tomli",
    "typing_extensions",
    "colorama",
)
# A test's phases and subtests are reported one by one. The highest in rank is the test's result.
_RANK = {SKIPPED: 0, PASSED: 1, FAILED: 2}


class Pytest(Framework):
    """pytest, read through the plugin `reporters/relay_pytest_report.py`."""

    COMMAND_PATTERN = r"(^|[\s/])pytest(\s|$)"
    TEST_NAME_PATTERN = _TEST_NAME.pattern
    SUPPORT_NAMES = ("test.py",)
    SETTINGS_NAMES = (
        "conftest.py",
        "pytest.ini",
        ".pytest.ini",
        "pytest.toml",
        ".pytest.toml",
        "tox.ini",
        "setup.cfg",
        "noxfile.py",
        "manage.py",
        ".coveragerc",
        "sitecustomize.py",
        "usercustomize.py",
    )
    # At the root these shadow the runner itself.
    SETTINGS_PATH_PATTERN = r"(src/)?(_?pytest|pluggy|unittest)(\.py$|/)"
    SETTINGS_AMONG_TESTS = ("conftest.py",)
    MIXED_NAMES = ("pyproject.toml",)
    SUFFIXES = (".py",)
    SELECTS_FILES = True
    LENT_PROGRAM = "pytest"

    def detect(self, project: ProjectView, files: Sequence[str]) -> Iterator[Suite]:
        tests = [path for path in files if _TEST_NAME.fullmatch(path.rpartition("/")[2])]
        tests_by_folder = {}
        for folder in outermost(folders_with(files, *_PROJECT_MARKERS)):
            if inside := [path for path in tests if is_under(path, folder)]:
                tests_by_folder[folder] = inside
        if tests and not tests_by_folder:
            tests_by_folder["."] = tests
        for folder, inside in tests_by_folder.items():
            yield _suite_in(project, folder, tests=inside, files=files)

    def restore_text(self, old: str, new: str) -> str:
        import tomlkit

        old_tools = tomlkit.parse(old).unwrap().get("tool", {})
        document = tomlkit.parse(new).unwrap()
        if copy_keys(old_tools, document.setdefault("tool", {}), ("pytest", "coverage")):
            return tomlkit.dumps(document)
        return new

    def command(self, run: Run) -> list[str]:
        shutil.copy(REPORTERS / f"{_PLUGIN}.py", run.workdir)
        run.env["RELAY_TEST_REPORT"] = str(run.report)
        # --maxfail=0 overrides a project's -x, which would hide the later results.
        return [*_base_command(run), "-p", _PLUGIN, "--maxfail=0", *run.file_arguments]

    def read(self, run: Run, output: str) -> list[Outcome]:
        tests: dict[tuple[str, str], Outcome] = {}
        project_paths: dict[str, str] = {}  # Resolving a path is slow, so once for each file.
        collected = None
        for record in json_lines(report_text(run)):
            if "collected" in record:
                collected = record["collected"]
                continue
            file = record["file"]
            if file not in project_paths:
                project_paths[file] = run.relative(Path(record["root"], file))
            test = Outcome(
                file=project_paths[file],
                name=record["name"],
                result=record["result"],
                detail=record["detail"],
            )
            earlier = tests.setdefault((file, test.name), test)
            if _RANK[test.result] > _RANK[earlier.result]:
                tests[file, test.name] = test

        if collected is None:
            raise NoReport("exited before its tests had finished")
        ran = sum(1 for test in tests.values() if test.name)
        if ran < collected:
            raise NoReport(f"stopped after {ran} of {collected} tests")
        return list(tests.values())

    def listing(self, run: Run) -> list[str]:
        return [*_base_command(run), "--collect-only"]

    def count(self, output: str) -> tuple[int, str]:
        if summaries := re.findall(r"(\d+)(?:/\d+)? tests? collected|collected (\d+) item", output):
            tests, items = summaries[-1]
            return int(tests or items), "test"
        # With -qq there is no summary, only a count for each file.
        counts = re.findall(r"(?m)^\S+\.py: (\d+)$", output)
        return sum(map(int, counts)), "test"


FRAMEWORK = Pytest()


def _suite_in(project: ProjectView, folder: str, tests: list[str], files: Sequence[str]) -> Suite:
    config = b"".join(project.raw(path_in(folder, name)) or b"" for name in _CONFIG_FILES)
    if path_in(folder, "manage.py") in files and b"pytest" not in config:
        return Suite("django", ("python", "manage.py", "test"), runner="command", cwd=folder)
    command: tuple[str, ...] = ("pytest",)
    if all(path.endswith("tests.py") for path in tests) and b"python_files" not in config:
        # pytest does not look for unittest's conventional name.
        command += ("-o", "python_files=test*.py")
    return Suite("python", command, runner="pytest", cwd=folder)


def _base_command(run: Run) -> list[str]:
    """The command that running and listing share. Also puts the project on PYTHONPATH."""
    import_folders = [run.folder, run.workdir]
    source = run.folder / "src"
    if source.is_dir() and not (source / "__init__.py").exists():
        import_folders.insert(0, source)
    environment.prepend(run.env, "PYTHONPATH", import_folders)

    command = list(run.suite.command)
    if command[0] == "pytest":
        command = _find_pytest(run) + command[1:]
    command.append("--continue-on-collection-errors")
    command.append(f"--override-ini=cache_dir={run.workdir / 'cache'}")
    return command


def _find_pytest(run: Run) -> list[str]:
    """The project's own pytest; failing that, relay's, in the project's Python if it has one."""
    if venv := run.env.get("VIRTUAL_ENV"):
        sites = environment.site_folders(Path(venv))
        if not any((site / "pytest").is_dir() for site in sites):
            _lend_own_pytest(run, sites)
        return ["python", "-m", "pytest"]
    if on_path := shutil.which("pytest", path=run.env.get("PATH", os.defpath)):
        return [on_path]
    return [sys.executable, "-m", "pytest"]


def _lend_own_pytest(run: Run, sites: list[Path]) -> None:
    """Link what the project lacks of relay's pytest into `workdir`, which is on PYTHONPATH."""
    for name in _PYTEST_AND_DEPENDENCIES:
        if any((site / name).exists() for site in sites):
            continue
        spec = importlib.util.find_spec(name)
        if spec is None or not spec.origin:
            continue
        module = Path(spec.origin)
        if module.name == "__init__.py":
            module = module.parent
        # pluggy reads its own version from its metadata.
        metadata = [path.name for path in module.parent.glob(f"{name}-*.dist-info")]
        scratch.lend(module.parent, run.workdir, [module.name, *metadata])
