"""The linters and type checkers that a project has configured, and the formatters that it runs."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from relay.documents.globs import is_under
from relay.documents.manifest import Suite
from relay.state.view import ProjectView
from relay.testing import declared, format_checks, package_json
from relay.testing.file_kinds import is_in_a_dependency
from relay.testing.project_folders import folders_with, outermost, path_in
from relay.testing.shell_words import Words, without_prefix

_PYTHON_MARKERS = ("pyproject.toml", "setup.cfg", "setup.py", "ruff.toml", ".ruff.toml", "mypy.ini")
_ESLINT_SETTINGS = re.compile(r"eslint\.config\.\w+|\.eslintrc(\.\w+)?")
_SETTINGS_NAME = re.compile(
    rf"{_ESLINT_SETTINGS.pattern}|\.eslintignore|tsconfig.*\.json"
    r"|\.?(ruff|clippy)\.toml|\.?mypy\.ini|setup\.cfg"
    r"|\.prettier(rc.*|ignore)|prettier\.config\.\w+|(biome|\.?dprint)\.jsonc?|\.?rustfmt\.toml"
    r"|\.isort\.cfg|\.editorconfig"
)
_SETTINGS_TABLES = {
    "pyproject.toml": (("tool", "ruff"), ("tool", "mypy"), ("tool", "black"), ("tool", "isort")),
    "Cargo.toml": (("lints",), ("workspace", "lints")),
}
# Options with which a check would change files, or never end.
_DOES_MORE = re.compile(r"--(fix|watch|install-types|cache)|-w$")


def detect(project: ProjectView, files: Sequence[str]) -> list[Suite]:
    files = [path for path in files if not is_in_a_dependency(path)]
    checks = []
    for markers, find in (
        (_PYTHON_MARKERS, _for_python),
        ((package_json.NAME,), _for_javascript),
        (("Cargo.toml",), _for_rust),
    ):
        for folder in outermost(folders_with(files, *markers)):
            inside = [path.removeprefix(f"{folder}/") for path in files if is_under(path, folder)]
            for name, command in find(project, folder, inside):
                checks.append(_check(name, command, folder))
    # It needs no settings, so every module has it. `./...` stops at a module inside another.
    for folder in folders_with(files, "go.mod"):
        checks.append(_check("go vet", ("go", "vet", "./..."), folder))
    times_named: Counter[str] = Counter()
    for check in format_checks.detect(project, files):
        name = _check(check.name, check.command, check.cwd).name
        times_named[name] += 1
        if times_named[name] > 1:
            name += f"-{times_named[name]}"
        checks.append(replace(check, name=name))
    return checks


def changed_settings(old: ProjectView, new: ProjectView, changed: Iterable[str]) -> list[str]:
    """Those of some changed files in which a linter's settings differ."""
    found = []
    for path in sorted(changed):
        folder, name = posixpath.split(path)
        differs = bool(_SETTINGS_NAME.fullmatch(name))
        for keys in _SETTINGS_TABLES.get(name, ()):
            if declared.toml_table(old, path, *keys) != declared.toml_table(new, path, *keys):
                differs = True
        if name == package_json.NAME:
            before, after = (package_json.read(version, folder or ".") for version in (old, new))
            differs = any(before.get(key) != after.get(key) for key in ("eslintConfig", "prettier"))
        if differs:
            found.append(path)
    return found


def _check(name: str, command: Words, folder: str) -> Suite:
    if folder != ".":
        name = f"{name}:{folder}"
    return Suite(name, command, cwd=folder)


def _for_python(project: ProjectView, folder: str, files: list[str]) -> Iterator[tuple[str, Words]]:
    pyproject = project.loose_text(path_in(folder, "pyproject.toml"))
    if "[tool.ruff" in pyproject or "ruff.toml" in files or ".ruff.toml" in files:
        yield "ruff", ("ruff", "check", "--no-fix", ".")
    names = ("mypy.ini", ".mypy.ini", "setup.cfg")
    settings = pyproject + "".join(project.loose_text(path_in(folder, name)) for name in names)
    if section := re.search(r"(?ms)^\[(tool\.)?mypy\](.*?)(?=^\[|\Z)", settings):
        if re.search(r"(?m)^(files|packages|modules)\s*=", section[2]):
            yield "mypy", ("mypy",)
        else:
            has_src = any(path.startswith("src/") for path in files)
            usual = ("mypy", "src" if has_src else ".")
            yield "mypy", _as_declared(project, folder, "mypy") or usual


def _for_javascript(
    project: ProjectView, folder: str, files: list[str]
) -> Iterator[tuple[str, Words]]:
    yield from _for_typescript(project, folder, files)
    has_key = "eslintConfig" in package_json.read(project, folder)
    if has_key or any(map(_ESLINT_SETTINGS.fullmatch, files)):
        yield "eslint", _as_declared(project, folder, "eslint") or ("eslint", ".")


def _for_typescript(
    project: ProjectView, folder: str, files: list[str]
) -> Iterator[tuple[str, Words]]:
    """The top's tsconfig.json; else the one that a script names; else each package's."""
    if "tsconfig.json" in files:
        yield "tsc", _tsc_for(project, folder, "tsconfig.json")
        return
    for word in _as_declared(project, folder, "tsc"):
        if word.endswith(".json") and (config := posixpath.normpath(word)) in files:
            yield "tsc", _tsc_for(project, folder, config)
            return
    for package in outermost(folders_with(files, "tsconfig.json")):
        yield f"tsc:{package}", _tsc_for(project, folder, f"{package}/tsconfig.json")


def _tsc_for(project: ProjectView, folder: str, config: str) -> Words:
    # Only a build follows references, and such a file often lists no sources of its own.
    if '"references"' in project.loose_text(path_in(folder, config)):
        return ("tsc", "--build", config)
    return ("tsc", "--noEmit", "--project", config)


def _for_rust(project: ProjectView, folder: str, files: list[str]) -> Iterator[tuple[str, Words]]:
    texts = [project.loose_text(path_in(folder, name)) for name in ("Cargo.toml", "src/lib.rs")]
    texts += map(project.loose_text, project.names_in(".github/workflows"))
    if "clippy.toml" in files or ".clippy.toml" in files or "clippy" in "".join(texts):
        _, *options = _as_declared(project, folder, "clippy") or ("clippy", "--workspace")
        if "--" not in options:
            # By itself it only warns, and so would always pass.
            options += ["--", "-D", "warnings"]
        yield "clippy", ("cargo", "clippy", *options)


def _as_declared(project: ProjectView, folder: str, program: str) -> Words:
    """The first command in the package's scripts or in CI that runs the program, if any does."""
    scripts = "\n".join(package_json.scripts_of(project, folder).values())
    for command in declared.in_script(project, folder, scripts) + declared.in_ci(project, folder):
        words = without_prefix(command.words)
        if program in words[:3] and "install" not in words and "$" not in "".join(words):
            words = words[words.index(program) :]
            return tuple(word for word in words if not _DOES_MORE.match(word))
    return ()
