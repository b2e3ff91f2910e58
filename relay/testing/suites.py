"""Work out a project's test suites from its files, where the manifest names none."""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from relay.documents.globs import is_under
from relay.documents.manifest import Suite
from relay.state.survey import TEST_FOLDERS
from relay.state.view import ProjectView
from relay.testing.file_kinds import is_in_a_dependency, is_test_file
from relay.testing.frameworks import runner_for
from relay.testing.results import Outcome

_NOT_PROJECTS = {*TEST_FOLDERS, "examples", "example", "docs", "fixtures", "templates", "samples"}
_PYTHON_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "manage.py")
_RUNNER_SIGNS = (
    ("pytest", r"(^|[\s/])pytest(\s|$)"),
    ("vitest", r"(^|[\s/])vitest(\s|$)"),
    ("jest", r"(^|[\s/])jest(\.js)?(\s|$)|react-scripts test"),
    ("node", r"(^|[\s/])(node|tsx)\s(.*\s)?--test(\s|$)"),
    ("go", r"^go test\b"),
    ("cargo", r"^cargo test\b"),
)


def suites_of(project: ProjectView, files: Sequence[str]) -> tuple[Suite, ...]:
    """The manifest's suites, or else those detected. Each has a runner and its own name."""
    named = project.manifest.gate.suites
    found = detect(project, files) if named is None else named
    suites: dict[str, Suite] = {}
    for suite in found:
        name = suite.name if suite.name not in suites else f"{suite.name}-{len(suites) + 1}"
        runner = suite.runner or guess_runner(project, suite.command, suite.cwd)
        suites[name] = replace(suite, name=name, runner="command" if suite.report else runner)
    return tuple(suites.values())


def detect(project: ProjectView, files: Sequence[str]) -> list[Suite]:
    own = [path for path in files if not is_in_a_dependency(path)]
    found = [*_python(project, own), *_node(project, own), *_compiled(own)]
    if not found and re.search(rb"(?m)^test\s*:", project.raw("Makefile") or b""):
        found.append(Suite("tests", ("make", "test")))
    if len(found) == 1:
        return [replace(found[0], name="tests")]
    return [
        replace(one, name=one.name if one.cwd == "." else f"{one.name}:{one.cwd}") for one in found
    ]


def guess_runner(project: ProjectView, command: Sequence[str], cwd: str = ".") -> str:
    line = " ".join(command)
    if re.fullmatch(r"(npm|pnpm|yarn) (run )?test", line):
        # Arguments reach only the last command of a script.
        line = re.split(r"&&|;", package_script(project, cwd))[-1].strip()
    if re.search(r"[|&;<>]|^sh -c", line):
        return "command"
    return next((runner for runner, sign in _RUNNER_SIGNS if re.search(sign, line)), "command")


def owns(suite: Suite, path: str) -> bool:
    """Whether a test file or folder could be one of the suite's."""
    is_folder = "." not in posixpath.basename(path)
    return is_under(path, suite.cwd) and (is_folder or path.endswith(runner_for(suite).SUFFIXES))


def can_select_files(suite: Suite) -> bool:
    """Whether its framework can run some test files apart from the others."""
    return runner_for(suite).SELECTS_FILES


def new_files_affect_old_tests(suite: Suite) -> bool:
    """Whether a new test file is built together with the old ones, and so can change them."""
    return suite.runner == "go"


def inline_test_inputs(suite: Suite, paths: Iterable[str]) -> list[str]:
    """Those of some paths that can add or remove the suite's tests that lie in source files."""
    if suite.runner != "cargo":
        return []
    return [path for path in paths if path.endswith((".rs", "Cargo.toml"))]


def can_hold_inline_tests(path: str) -> bool:
    return path.endswith(".rs")


def defines_inline_test(source: bytes, test: Outcome) -> bool:
    """Whether some version of the test's file has it. Only for a file that can hold such tests."""
    return f"fn {test.name.rpartition('::')[2]}(".encode() in source


def _python(project: ProjectView, files: list[str]) -> Iterator[Suite]:
    tests = [path for path in files if path.endswith(".py") and is_test_file(path)]
    folders = _outermost(_folders_with(files, *_PYTHON_MARKERS))
    if not any(is_under(path, folder) for path in tests for folder in folders):
        folders = ["."]
    for folder in folders:
        if not (inside := [path for path in tests if is_under(path, folder)]):
            continue
        names = ("pyproject.toml", "setup.cfg", "pytest.ini", "tox.ini", "conftest.py")
        settings = b"".join(project.raw(_join(folder, name)) or b"" for name in names)
        if _join(folder, "manage.py") in files and b"pytest" not in settings:
            yield Suite("django", ("python", "manage.py", "test"), "command", folder)
        elif any(not path.endswith("tests.py") for path in inside) or b"python_files" in settings:
            yield Suite("python", ("pytest",), "pytest", folder)
        else:  # pytest does not look for unittest's conventional name.
            yield Suite("python", ("pytest", "-o", "python_files=test*.py"), "pytest", folder)


def _node(project: ProjectView, files: list[str]) -> Iterator[Suite]:
    locks = (("pnpm-lock.yaml", "pnpm"), ("pnpm-workspace.yaml", "pnpm"), ("yarn.lock", "yarn"))
    manager = next((tool for name, tool in locks if name in files), "npm")
    scripts = {one: package_script(project, one) for one in _folders_with(files, "package.json")}
    delegates = re.compile(
        r"no test specified|(pnpm|npm|yarn)\b.*( -r\b|--recursive|workspaces|-ws\b)"
    )
    testable = [one for one, script in scripts.items() if script and not delegates.search(script)]
    for folder in _outermost(testable):
        command = (manager, "test")
        yield Suite("node", command, guess_runner(project, command, folder), folder)


def _compiled(files: list[str]) -> Iterator[Suite]:
    for folder in _folders_with(files, "go.mod"):
        if any(path.endswith("_test.go") and is_under(path, folder) for path in files):
            yield Suite("go", ("go", "test", "./..."), "go", folder)
    for folder in _outermost(_folders_with(files, "Cargo.toml")):
        yield Suite("rust", ("cargo", "test", "--workspace"), "cargo", folder)


def package_script(project: ProjectView, folder: str) -> str:
    try:
        return str(json.loads(project.raw(_join(folder, "package.json")) or b"")["scripts"]["test"])
    except (ValueError, LookupError, TypeError):
        return ""


def _folders_with(files: list[str], *names: str) -> list[str]:
    parts = (path.split("/") for path in files if path.endswith(names))
    folders = (one[:-1] for one in parts if one[-1] in names and len(one) <= 4)
    return sorted({"/".join(one) or "." for one in folders if _NOT_PROJECTS.isdisjoint(one)})


def _outermost(folders: list[str]) -> list[str]:
    return [a for a in folders if not any(a != b and is_under(a, b) for b in folders)]


def _join(folder: str, name: str) -> str:
    return name if folder == "." else f"{folder}/{name}"
