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
from relay.workspace.process import VENV_PROGRAMS


class Command(NamedTuple):
    """The beginning of a shell command, and others that do the same. A `*` stands for any text."""

    usual: str
    others: tuple[str, ...] = ()
    installs: bool = False
    # The beginnings of those of its forms that publish, or install outside the project.
    forbidden: tuple[str, ...] = ()


def _each(*commands: str, installs: bool = False) -> list[Command]:
    return [Command(command, installs=installs) for command in commands]


def _spelled(launchers: Sequence[str], *forms: str) -> Command:
    """Return the command that is any of some forms after any launcher, usually the first."""
    usual, *others = (launcher + form for form in forms for launcher in launchers)
    return Command(usual, tuple(others))


def _goals(programs: Sequence[str], *goals: str) -> list[Command]:
    """Return the commands of a build tool, whose options or project may come before the goal."""
    further = ("deploy*", "install", "release*", "publish*", ":*:publish*")
    forbidden = tuple(f"{program} * {goal}" for program in programs for goal in further)
    commands = []
    for goal in goals:
        endings = (goal, f"clean {goal}", f"-* {goal}", f":*:{goal}")
        command = _spelled([f"{program} " for program in programs], *endings)
        commands.append(command._replace(forbidden=forbidden))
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
    "uv.lock": ("uv", ("sync", "add", "remove", "lock")),
    "poetry.lock": ("poetry", ("install", "add", "remove", "lock")),
    "pdm.lock": ("pdm", ("install", "add", "remove", "lock")),
    "Pipfile": ("pipenv", ("install", "sync", "lock")),
}
# By the package that has them.
_NODE_TOOLS = {
    **{name: name for name in ("vitest", "jest", "mocha", "ava", "tap", "eslint", "prettier")},
    **{name: name for name in ("oxlint", "oxfmt", "stylelint", "vue-tsc", "svelte-check")},
    "typescript": "tsc",
    "@biomejs/biome": "biome",
    "@playwright/test": "playwright test",
    "vite": "vite build",
    "next": "next build",
    "prisma": "prisma generate",
}
_NODE_PROGRAMS = ("node_modules/.bin/", "./node_modules/.bin/")
# How each manager is told, at the top of a workspace, to run a script of one package.
_IN_A_PACKAGE = {"npm": "-w", "pnpm": "--filter", "yarn": "workspace", "bun": "--filter"}
# A command line has a limit. In further packages, an agent must first go to the folder.
_MOST_PACKAGES_NAMED = 20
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
    return [*commands, *_of_make(project, files)]


def _only_checks_or_builds(name: str) -> bool:
    return re.split(r"[\W_]", name)[0] in _CHECKS_OR_BUILDS and not _DOES_MORE.search(name)


def _of_make(project: Project, files: list[str]) -> Iterator[Command]:
    for folder in folders_with(files, *makefile.NAMES):
        for target in makefile.Makefile.in_folder(project, folder).targets:
            if re.fullmatch(r"[\w-]+", target) and _only_checks_or_builds(target):
                # It gets no arguments, since make takes a further word for another target.
                yield Command(f"make {target}", forbidden=("make * *",))


def _of_python(project: Project, files: list[str], suites: Sequence[Suite]) -> Iterator[Command]:
    managers = _python_managers(project, files)
    launchers = ["", ".venv/bin/", "./.venv/bin/", "venv/bin/"]
    for manager in managers:
        launchers += [f"{manager} run ", f"{manager} run -* "]

    settings = " ".join(project.loose_text(path) for path in files if _PYTHON_SETTINGS.search(path))
    runners = {suite.runner for suite in suites}
    for tool in _PYTHON_TOOLS:
        if tool in runners or re.search(rf"\b{tool}\b", settings):
            yield _spelled(launchers, tool, *_with_python(f"-m {tool}"))
    if "unittest" in runners:
        yield _spelled(launchers, *_with_python("-m unittest"))
    if folders_with(files, "manage.py"):
        for verb in ("test", "check", "makemigrations"):
            yield _spelled(launchers, *_with_python(f"manage.py {verb}"), f"./manage.py {verb}")

    for manager, verbs in managers.items():
        yield Command(f"{manager} build")
        yield from _each(*(f"{manager} {verb}" for verb in verbs), installs=True)
    # A worktree of such a folder always has a virtual environment of its own.
    for folder in virtual_environments.python_folders(project):
        venv = virtual_environments.in_checkout(project.root, folder)
        if venv and not any((venv / VENV_PROGRAMS).glob("pip*")):  # uv makes one with no pip.
            yield Command("uv pip install", installs=True, forbidden=("uv pip *--system",))
        else:
            pip = _spelled(launchers, "pip install", *_with_python("-m pip install"))
            yield pip._replace(installs=True)


def _python_managers(project: Project, files: list[str]) -> dict[str, tuple[str, ...]]:
    """Return those whose lock file is on disk, since libraries often have git ignore it."""
    folders = [project.root / one for one in folders_with(files, "pyproject.toml", "Pipfile")]
    return {
        manager: verbs
        for lock, (manager, verbs) in _PYTHON_MANAGERS.items()
        if any((folder / lock).exists() for folder in folders)
    }


def _with_python(arguments: str) -> tuple[str, str]:
    return f"python {arguments}", f"python3 {arguments}"


def _of_node(project: Project, files: list[str]) -> Iterator[Command]:
    for number, folder in enumerate(folders_with(files, package_json.NAME)):
        manager = node_workspaces.package_manager(project, folder)
        package = package_json.read(project, folder)
        starts = [manager, "npm"]
        if folder != "." and number <= _MOST_PACKAGES_NAMED:
            starts.append(f"{manager} {_IN_A_PACKAGE[manager]} {package.get('name', folder)}")
        if manager == "pnpm":
            starts.append("pnpm -r")
        for script in filter(_only_checks_or_builds, package_json.scripts_of(project, folder)):
            yield _spelled([f"{start} " for start in starts], f"run {script}", script)

        listed = str([package.get("dependencies"), package.get("devDependencies")])
        launchers = ("npx ", "bunx ", f"{manager} ", f"{manager} exec ", "", *_NODE_PROGRAMS)
        for name, tool in _NODE_TOOLS.items():
            if repr(name) in listed:
                yield _spelled(launchers, tool)
        yield from _of_a_node_manager(manager)


def _of_a_node_manager(manager: str) -> Iterator[Command]:
    """Yield the test runner that comes with it, and its installs."""
    if manager == "bun":
        yield Command("bun test")
    else:
        yield Command("node --test", ("node -* --test",))
    for verbs in (("install", "i", "ci"), ("add",), ("remove", "uninstall")):
        globally = (f"{manager} {verb}* {flag}" for verb in verbs for flag in ("-g", "--global"))
        yield _spelled([f"{manager} "], *verbs)._replace(installs=True, forbidden=tuple(globally))
