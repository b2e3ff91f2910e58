"""pytest, and the conventions of all Python projects."""

import importlib.util
import json
import os
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from relay.documents.manifest import Suite
from relay.state.view import ProjectView
from relay.testing import environment, virtual_environments
from relay.testing.frameworks import python_path, python_suites
from relay.testing.frameworks.base import REPORTERS, Listening, Run
from relay.testing.package_json import copy_keys
from relay.workspace import links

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


class Pytest(Listening):
    """pytest, read through the plugin `reporters/relay_pytest_report.py`."""

    COMMAND_PATTERN = python_suites.PYTEST_PATTERN
    TEST_NAME_PATTERN = python_suites.TEST_NAME.pattern
    SUPPORT_NAMES = ("test.py", "*.ambr")
    SETTINGS_NAMES = (
        "conftest.py",
        "pytest.ini",
        ".pytest.ini",
        "pytest.toml",
        ".pytest.toml",
        "tox.ini",
        "setup.cfg",
        "noxfile.py",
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

    def detect(self, project: ProjectView, files: Sequence[str]) -> Iterable[Suite]:
        return python_suites.detect(project, files)

    def restore_text(self, old: str, new: str) -> str:
        import tomlkit

        old_tools = tomlkit.parse(old).unwrap().get("tool", {})
        document = tomlkit.parse(new).unwrap()
        if copy_keys(old_tools, document.setdefault("tool", {}), ("pytest", "coverage")):
            return tomlkit.dumps(document)
        return new

    def listen(self, run: Run) -> None:
        shutil.copy(REPORTERS / f"{_PLUGIN}.py", run.workdir)
        put_project_on_path(run)
        if "RELAY_TEST_ALTERED_CODE" in run.env:
            # Or else it ends by deleting the `tmp_path` folders of older runs, of any project.
            # That can take long enough to pass for a hang.
            run.env["PYTEST_DEBUG_TEMPROOT"] = str(run.workdir)
        if not _takes_options(run):
            plugins = [run.env.get("PYTEST_PLUGINS", ""), _PLUGIN]
            run.env["PYTEST_PLUGINS"] = ",".join(filter(None, plugins))

    def command(self, run: Run) -> list[str]:
        if not _takes_options(run):
            return list(run.suite.command)
        if run.files:
            wanted = [os.path.realpath(run.root / path) for path in run.files]
            run.env["RELAY_TEST_ONLY"] = json.dumps(wanted)
        options = ["-p", _PLUGIN]
        if "RELAY_TEST_IDS" in run.env:
            # Only which of a few tests fail is wanted, and explaining why takes a third of the run.
            options += ["--assert=plain", "--tb=line"]
        if run.by_name:
            options += run.file_arguments
        return _command_with(run, *options)

    def listing(self, run: Run) -> list[str]:
        put_project_on_path(run)
        return _command_with(run, "--collect-only", "--continue-on-collection-errors")

    def count(self, output: str) -> tuple[int, str]:
        if summaries := re.findall(r"(\d+)(?:/\d+)? tests? collected|collected (\d+) item", output):
            tests, items = summaries[-1]
            return int(tests or items), "test"
        # With -qq there is no summary, only a count for each file.
        counts = re.findall(r"(?m)^\S+\.py: (\d+)$", output)
        return sum(map(int, counts)), "test"


FRAMEWORK = Pytest()


def put_project_on_path(run: Run) -> None:
    """Have the tests import this checkout's code, where they would find an installed copy of it."""
    folders = python_path.with_a_copy_installed(run.folder, run.env)
    environment.prepend_imports(run.env, [run.workdir, *folders], run.workdir)


def _takes_options(run: Run) -> bool:
    """Whether options can be given on the command line, where no wrapper can drop them."""
    return run.steps.is_direct and run.suite.runner == "pytest"


def _command_with(run: Run, *options: str) -> list[str]:
    command = run.with_arguments(*options, f"--override-ini=cache_dir={run.workdir / 'cache'}")
    if command[0] == "pytest":
        return _find_pytest(run) + command[1:]
    return command


def _find_pytest(run: Run) -> list[str]:
    """The project's own pytest; failing that, relay's, in the project's Python if it has one."""
    starter = str(shutil.copy(REPORTERS / "relay_start_pytest.py", run.workdir))
    if venv := run.env.get("VIRTUAL_ENV"):
        sites = virtual_environments.site_folders(Path(venv))
        if not any((site / "pytest").is_dir() for site in sites):
            _lend_own_pytest(run, sites)
        return ["python", starter]
    if on_path := shutil.which("pytest", path=run.env.get("PATH", os.defpath)):
        return [on_path]
    return [sys.executable, starter]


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
        links.share(module.parent, run.workdir, [module.name, *metadata])
