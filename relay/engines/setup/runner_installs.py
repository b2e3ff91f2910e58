"""What a fresh CI runner must install before it can run a project's tests."""

import posixpath
import re
import shlex
from dataclasses import dataclass

from relay.checkouts.managers import Manager, Place, managers_in
from relay.checkouts.managers.node import Node
from relay.checkouts.managers.others import Bundler
from relay.checkouts.managers.python import Pip, Poetry, Uv
from relay.documents.manifest import Suite
from relay.state.project import Project

# The test runners that a GitHub runner has once these installs are done.
_RUNNERS_AT_HAND = (
    *("pytest", "unittest", "node", "jest", "vitest", "mocha", "ava", "tap", "go", "cargo"),
)
_PROGRAMS_AT_HAND = ("npm", "npx", "pnpm", "yarn", "go", "gofmt", "cargo")
_GETS_THE_MANAGER = {
    "uv": "pipx install uv",
    "poetry": "pipx install poetry",
    "pnpm": "corepack enable",
    "yarn": "corepack enable",
    "bun": "npm install --global bun",
}
_NPM = "if [ -f package-lock.json ]; then npm ci; else npm install --no-package-lock; fi"


@dataclass(frozen=True)
class Installs:
    """The shell lines to run in each folder, and the languages to set up before that.

    `suffice` says whether the gate is likely to need nothing else, such as a database.
    """

    scripts: dict[str, list[str]]
    needs_node: bool
    needs_ruby: bool
    suffice: bool


def installs_for(project: Project, files: list[str], suites: tuple[Suite, ...]) -> Installs:
    suites = suites or _suites_to_come(project)
    managers = managers_in(project, lambda: files, [".", *(suite.cwd for suite in suites)])
    python_suites = [suite for suite in suites if suite.runner in ("pytest", "unittest")]
    if python_suites and not any(isinstance(one, Pip | Poetry | Uv) for one in managers):
        managers.append(Pip(project, ".", lambda: files))  # It lists no dependencies.
    needs_pytest = any(suite.runner == "pytest" for suite in suites)

    scripts: dict[str, list[str]] = {}
    for manager in managers:
        scripts.setdefault(manager.folder, []).extend(_lines(project, manager, needs_pytest))
    return Installs(
        scripts=scripts,
        needs_node=any(isinstance(one, Node) for one in managers),
        needs_ruby=any(isinstance(one, Bundler) for one in managers),
        suffice=_needs_nothing_else(project, suites, managers),
    )


def _suites_to_come(project: Project) -> tuple[Suite, ...]:
    """Return the suite of a project that has configured pytest and has yet to write a test."""
    if "[tool.pytest" not in project.loose_text("pyproject.toml"):
        return ()
    return (Suite(name="tests", command=("pytest",), runner="pytest"),)


def _lines(project: Project, manager: Manager, needs_pytest: bool) -> list[str]:
    if isinstance(manager, Pip):
        wanted = list(manager.arguments_for_everything())
        if needs_pytest and "pytest" not in manager.declared():
            wanted.append("pytest")
        # Not every project ignores that folder, and `--group` needs a recent pip.
        lines = ["python -m venv --upgrade-deps .venv", "echo '*' > .venv/.gitignore"]
        return [*lines, f".venv/bin/pip install {shlex.join(wanted)}"] if wanted else lines
    words = manager.command(Place(project.root, {}))
    if words[0] == "npm":
        return [_NPM]
    return list(filter(None, (_GETS_THE_MANAGER.get(words[0]), shlex.join(words))))


def _needs_nothing_else(
    project: Project, suites: tuple[Suite, ...], managers: list[Manager]
) -> bool:
    gate = project.manifest.gate
    at_hand = {*_PROGRAMS_AT_HAND, *(name for one in managers for name in one.declared())}
    own_ci = "\n".join(map(project.loose_text, project.names_in(".github/workflows")))
    return (
        bool(suites)
        and all(suite.runner in _RUNNERS_AT_HAND for suite in suites)
        and all(at_hand & set(map(posixpath.basename, one.command)) for one in gate.checks)
        and not (gate.setup or gate.link)
        and not re.search(r"(?m)^\s+(services|container):|apt(-get)? .*install", own_ci)
    )
