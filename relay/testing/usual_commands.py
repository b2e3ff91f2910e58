"""The commands with which people test, lint, build and install a project, in their usual spellings.

Agents may run these, so nothing that publishes, deploys or migrates is among them.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from relay.documents.manifest import Suite
from relay.state.project import Project
from relay.state.survey import project_files
from relay.testing import makefile, node_workspaces, package_json, virtual_environments
from relay.testing.file_kinds import is_in_a_dependency
from relay.testing.project_folders import folders_with


class Command(NamedTuple):
    """The beginning of a shell command, and others that do the same. A `*` stands for any text."""

    usual: str
    others: tuple[str, ...] = ()
    installs: bool = False


def _each(*commands: str, installs: bool = False) -> list[Command]:
    return [Command(command, installs=installs) for command in commands]


def _goals(programs: Sequence[str], *goals: str) -> list[Command]:
    """Return the commands of a build tool, whose options or project may come before the goal."""
    commands = []
    for goal in goals:
        endings = (goal, f"clean {goal}", f"-* {goal}", f":*:{goal}")
        usual, *others = (f"{program} {ending}" for program in programs for ending in endings)
        commands.append(Command(usual, tuple(others)))
    return commands


# By a file that shows that a project uses them.
_BY_FILE = {
    "go.mod": [
        *_each("go test", "go build", "go vet", "go fmt", "gofmt", "go generate", "go doc"),
        *_each("go list", "golangci-lint run"),
        *_each("go get", "go mod tidy", "go mod download", installs=True),
    ],
    "Cargo.toml": [
        *_each("cargo test", "cargo nextest", "cargo build", "cargo check", "cargo clippy"),
        *_each("cargo fmt", "cargo doc", "cargo tree"),
        *_each("cargo add", "cargo remove", "cargo fetch", installs=True),
    ],
    "pom.xml": _goals(("mvn", "./mvnw"), "test", "compile", "package", "verify"),
    "gradlew": _goals(("./gradlew",), "test", "build", "check", "assemble"),
    "build.gradle": _goals(("gradle",), "test", "build", "check", "assemble"),
    "build.gradle.kts": _goals(("gradle",), "test", "build", "check", "assemble"),
    "CMakeLists.txt": _each("ctest", "cmake -S", "cmake -B", "cmake --build"),
    "Gemfile": [
        *(
            Command(f"bundle exec {tool}", (tool, f"bin/{tool}"))
            for tool in ("rspec", "rake test", "rake spec", "rails test", "rubocop")
        ),
        *_each("bundle install", "bundle add", installs=True),
    ],
    "composer.json": [
        *(
            Command(f"vendor/bin/{tool}", (tool, f"./vendor/bin/{tool}"))
            for tool in ("phpunit", "pest", "phpstan", "pint")
        ),
        *_each("composer test", "php artisan test", "composer dump-autoload"),
        *_each("composer install", "composer require", installs=True),
    ],
}
_PYTHON_SETTINGS = re.compile(
    r"(^|/)(pyproject\.toml|setup\.(cfg|py)|Pipfile|tox\.ini|\.pre-commit-config\.yaml"
    r"|requirements.*\.txt)$"
)
_PYTHON_TOOLS = ("pytest", "ruff", "mypy", "pyright", "black", "isort", "flake8", "pylint", "tox")
# By its lock file: a program that runs commands in the environment, and its verbs that install.
_PYTHON_MANAGERS = {
    "uv.lock": ("uv", ("sync", "add", "remove", "lock", "pip install")),
    "poetry.lock": ("poetry", ("install", "add", "remove", "lock")),
    "pdm.lock": ("pdm", ("install", "add", "remove", "lock")),
    "Pipfile": ("pipenv", ("install", "sync", "lock")),
}
# By the package that has them.
_NODE_TOOLS = {
    **{name: name for name in ("vitest", "jest", "mocha", "ava", "tap", "eslint", "prettier")},
    "typescript": "tsc",
    "@biomejs/biome": "biome",
    "@playwright/test": "playwright test",
    "vite": "vite build",
    "next": "next build",
    "prisma": "prisma generate",
}
# The first word of a script's or a target's name that only checks or builds.
_CHECKS_OR_BUILDS = (
    *("test", "tests", "coverage", "lint", "check", "typecheck", "type", "types", "tsc"),
    *("format", "fmt", "prettier", "build", "compile", "generate", "codegen"),
)
_DOES_MORE = re.compile(r"deploy|publish|release|push|watch")


def usual_commands(project: Project, suites: Sequence[Suite]) -> list[Command]:
    """Return the commands of the tools that a project shows signs of."""
    files = [path for path in project_files(project) if not is_in_a_dependency(path)]
    commands = [*_of_python(project, files, suites), *_of_node(project, files)]
    for name, listed in _BY_FILE.items():
        commands += listed if folders_with(files, name) else ()
    for folder in folders_with(files, *makefile.NAMES):
        has = makefile.Makefile.in_folder(project, folder).has
        commands += _each(*(f"make {target}" for target in _CHECKS_OR_BUILDS if has(target)))
    return commands


def _of_python(project: Project, files: list[str], suites: Sequence[Suite]) -> Iterator[Command]:
    settings = " ".join(project.loose_text(path) for path in files if _PYTHON_SETTINGS.search(path))
    runners = {suite.runner for suite in suites}
    managers = [one for lock, one in _PYTHON_MANAGERS.items() if folders_with(files, lock)]
    launchers = ["", *(f"{name}/bin/" for name in (".venv", "./.venv", "venv"))]
    for manager, _ in managers:
        launchers += [f"{manager} run ", f"{manager} run -* "]

    def in_any_spelling(*commands: str) -> Command:
        usual, *others = (launcher + command for command in commands for launcher in launchers)
        return Command(usual, tuple(others))

    def with_python(arguments: str) -> tuple[str, str]:
        return f"python {arguments}", f"python3 {arguments}"

    for tool in _PYTHON_TOOLS:
        if tool in runners or re.search(rf"\b{tool}\b", settings):
            yield in_any_spelling(tool, *with_python(f"-m {tool}"))
    if "unittest" in runners:
        yield in_any_spelling(*with_python("-m unittest"))
    for verb in ("test", "check", "makemigrations") if folders_with(files, "manage.py") else ():
        yield in_any_spelling(*with_python(f"manage.py {verb}"), f"./manage.py {verb}")
    for manager, verbs in managers:
        yield Command(f"{manager} build")
        yield from _each(*(f"{manager} {verb}" for verb in verbs), installs=True)
    # A worktree of such a project always has a virtual environment of its own.
    if not managers and virtual_environments.python_folders(project):
        pip = in_any_spelling("pip install", *with_python("-m pip install"))
        yield pip._replace(installs=True)


def _of_node(project: Project, files: list[str]) -> Iterator[Command]:
    for folder in folders_with(files, package_json.NAME):
        manager = node_workspaces.package_manager(project, folder)
        if manager == "bun":
            yield Command("bun test")
        for script in package_json.scripts_of(project, folder):
            if re.split(r"\W", script)[0] in _CHECKS_OR_BUILDS and not _DOES_MORE.search(script):
                # Options may come first, as in `pnpm --filter shop test`.
                starts = (f"{manager} ", f"{manager} -* ", "npm run ")
                yield Command(f"{manager} run {script}", tuple(start + script for start in starts))
        package = package_json.read(project, folder)
        dependencies = str([package.get("dependencies"), package.get("devDependencies")])
        launchers = ("", "node_modules/.bin/", "./node_modules/.bin/", "bunx ", f"{manager} exec ")
        for name, tool in _NODE_TOOLS.items():
            if repr(name) in dependencies:
                others = (*(launcher + tool for launcher in launchers), f"{manager} {tool}")
                yield Command(f"npx {tool}", others)
        yield Command("node --test")
        verbs = (
            ("install", "i", "ci", "uninstall")
            if manager == "npm"
            else ("install", "add", "remove")
        )
        yield from _each(*(f"{manager} {verb}" for verb in verbs), installs=True)
