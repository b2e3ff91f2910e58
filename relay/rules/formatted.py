"""R8: changed files are formatted, by whichever formatters the project has set up."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from relay.rules.finding import CannotCheck, Finding, Subject
from relay.state.own_checks import has_file
from relay.state.project import Project
from relay.workspace import process

_MOST_FILES = 200
_TIMEOUT_SECONDS = 60
# Searched before PATH, since the project's own version of a formatter is the one that counts.
_PROGRAM_FOLDERS = (".venv/bin", ".venv/Scripts", "venv/bin", "node_modules/.bin")


@dataclass(frozen=True)
class _Formatter:
    """A formatter, and the arguments that make it name the files that it would change."""

    program: str
    check_arguments: tuple[str, ...]
    fix_command: str
    suffixes: tuple[str, ...]
    is_used: Callable[[Project], bool]
    # Whether it, or the launcher in front of it, runs code that the project's settings name.
    executes_settings: bool = False


def _file_contains(project: Project, name: str, text: bytes) -> bool:
    return text in (project.raw(name) or b"")


def _uses_black(project: Project) -> bool:
    return _file_contains(project, "pyproject.toml", b"[tool.black")


def _uses_ruff(project: Project) -> bool:
    # A project with both uses ruff only as a linter.
    if _uses_black(project):
        return False
    has_section = _file_contains(project, "pyproject.toml", b"[tool.ruff")
    return has_section or has_file(project, "*ruff.toml")


def _configures_prettier(project: Project) -> bool:
    has_settings = has_file(project, ".prettierrc*", "prettier.config.*")
    return has_settings or _file_contains(project, "package.json", b'"prettier"')


_FORMATTERS = (
    _Formatter(
        program="ruff",
        check_arguments=("format", "--check", "--no-cache", "--force-exclude"),
        fix_command="ruff format",
        suffixes=(".py",),
        is_used=_uses_ruff,
    ),
    _Formatter(
        program="black",
        check_arguments=("--check",),
        fix_command="black",
        suffixes=(".py",),
        is_used=_uses_black,
    ),
    _Formatter(
        program="prettier",
        check_arguments=("--list-different",),
        fix_command="prettier --write",
        suffixes=(".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", ".css", ".vue"),
        is_used=_configures_prettier,
        executes_settings=True,
    ),
    _Formatter(
        program="gofmt",
        check_arguments=("-l",),
        fix_command="gofmt -w",
        suffixes=(".go",),
        is_used=lambda project: has_file(project, "go.mod"),
    ),
    _Formatter(
        program="rustfmt",
        check_arguments=("--check", "-l", "--edition=2021"),
        fix_command="rustfmt",
        suffixes=(".rs",),
        is_used=lambda project: has_file(project, "Cargo.toml"),
        executes_settings=True,
    ),
)


def check(subject: Subject) -> list[Finding]:
    """The project's formatter passes on the changed files"""
    project = subject.require_checkout()  # A formatter needs real files.
    formatters = [formatter for formatter in _FORMATTERS if formatter.is_used(project)]
    if not formatters:
        raise CannotCheck("the project configures no formatter")

    changed = subject.repo().status().changed if subject.changed is None else subject.changed
    present = [path for path in changed if (project.root / path).is_file()]
    if not any(path.endswith(formatter.suffixes) for path in present for formatter in formatters):
        raise CannotCheck("no file that the formatter reads has changed")
    findings: list[Finding] = []
    left_out = []
    for formatter in formatters:
        paths = [path for path in present if path.endswith(formatter.suffixes)]
        if paths and formatter.executes_settings and not subject.runs_the_tests:
            left_out.append(formatter.program)
        elif paths:
            findings += _run(project, formatter, paths[:_MOST_FILES])
    if left_out and not findings:
        raise CannotCheck(
            f"{left_out[0]} executes the project's configuration, so only `verify --gate` starts it"
        )
    return findings


def _run(project: Project, formatter: _Formatter, paths: list[str]) -> Iterator[Finding]:
    program = _find_program(project, formatter.program)
    if program is None:
        raise CannotCheck(f"{formatter.program} is not installed")
    if _is_tracked(project, Path(program)):
        raise CannotCheck(f"{formatter.program} came with the repository, so it is not run")

    # With `./`, a name that begins with a dash is not taken for an option.
    file_arguments = [f"./{path}" for path in paths]
    command = [program, *formatter.check_arguments, *file_arguments]
    finished = process.run(command, cwd=project.root, timeout=_TIMEOUT_SECONDS)

    # By the output and not the exit code, which `gofmt -l` leaves at 0.
    unformatted = [path for path in paths if path in finished.output]
    if finished.code != 0 and not unformatted:
        raise CannotCheck(finished.problem or f"{formatter.program} exited with {finished.code}")
    for path in unformatted:
        fix = f"Run `{formatter.fix_command} {path}`."
        yield Finding(file=path, line=1, message="is not formatted", fix=fix)


def _find_program(project: Project, name: str) -> str | None:
    for folder in _PROGRAM_FOLDERS:
        if program := shutil.which(name, path=str(project.root / folder)):
            return program
    return shutil.which(name)


def _is_tracked(project: Project, program: Path) -> bool:
    """Whether git tracks the program, or a link on the way to it."""
    if project.repo is None or not program.is_relative_to(project.root):
        return False
    name = program.relative_to(project.root)
    tracked = project.repo.fields("ls-files", "-z", "--", name.parts[0])
    return any(name.is_relative_to(path) for path in tracked)
