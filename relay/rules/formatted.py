import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from relay.rules.finding import CannotCheck, Finding, Subject
from relay.state.project import Project
from relay.workspace import process

_MOST_FILES = 200


@dataclass(frozen=True)
class _Formatter:
    program: str
    check: tuple[str, ...]
    mend: str
    suffixes: tuple[str, ...]
    is_used: Callable[[Project], bool]


def _mentions(name: str, *needles: bytes) -> Callable[[Project], bool]:
    return lambda project: any(needle in (project.raw(name) or b"") for needle in needles)


def _has(*patterns: str) -> Callable[[Project], bool]:
    return lambda project: any(any(project.root.glob(pattern)) for pattern in patterns)


def _uses_ruff(project: Project) -> bool:
    configured = _mentions("pyproject.toml", b"[tool.ruff")(project) or _has("*ruff.toml")(project)
    return configured and not _mentions("pyproject.toml", b"[tool.black")(project)


def _uses_prettier(project: Project) -> bool:
    configured = _has(".prettierrc*", "prettier.config.*")(project)
    return configured or _mentions("package.json", b'"prettier"')(project)


_WEB = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", ".css", ".vue")
_FORMATTERS = (
    _Formatter(
        "ruff",
        ("format", "--check", "--no-cache", "--force-exclude"),
        "ruff format",
        (".py",),
        _uses_ruff,
    ),
    _Formatter(
        "black", ("--check",), "black", (".py",), _mentions("pyproject.toml", b"[tool.black")
    ),
    _Formatter("prettier", ("--list-different",), "prettier --write", _WEB, _uses_prettier),
    _Formatter("gofmt", ("-l",), "gofmt -w", (".go",), _has("go.mod")),
    _Formatter(
        "rustfmt", ("--check", "-l", "--edition=2021"), "rustfmt", (".rs",), _has("Cargo.toml")
    ),
)


def check(subject: Subject) -> Iterator[Finding]:
    """The project's formatter passes on the changed files"""
    project = subject.require_checkout()  # A formatter needs real files.
    if not (used := [formatter for formatter in _FORMATTERS if formatter.is_used(project)]):
        raise CannotCheck("the project configures no formatter")
    changed = subject.repo().status().changed if subject.changed is None else subject.changed
    present = [path for path in changed if (project.root / path).is_file()]
    for formatter in used:
        if paths := [path for path in present if path.endswith(formatter.suffixes)][:_MOST_FILES]:
            yield from _run(project, formatter, paths)


def _is_tracked(project: Project, program: Path) -> bool:
    """Whether git tracks the program, or a link on the way to it."""
    if project.repo is None or not program.is_relative_to(project.root):
        return False
    name = program.relative_to(project.root)
    tracked = project.repo.fields("ls-files", "-z", "--", name.parts[0])
    return any(name.is_relative_to(path) for path in tracked)


def _run(project: Project, formatter: _Formatter, paths: list[str]) -> Iterator[Finding]:
    folders = (".venv/bin", ".venv/Scripts", "venv/bin", "node_modules/.bin")
    places = [*(str(project.root / folder) for folder in folders), None]
    found = (shutil.which(formatter.program, path=place) for place in places)
    if (program := next(filter(None, found), None)) is None:
        raise CannotCheck(f"{formatter.program} is not installed")
    if _is_tracked(project, Path(program)):
        raise CannotCheck(f"{formatter.program} came with the repository, so it is not run")
    finished = process.run(
        [program, *formatter.check, *(f"./{p}" for p in paths)], project.root, 60
    )
    named = [path for path in paths if path in finished.output]
    if finished.code != 0 and not named:
        raise CannotCheck(finished.problem or f"{formatter.program} exited with {finished.code}")
    for path in named:
        yield Finding(path, 1, "is not formatted", f"Run `{formatter.mend} {path}`.")
