"""The shell commands that an agent may run, and what its prompt says of them."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from relay.agents.launch.base import GIT_COMMANDS, RELAY_COMMANDS, HeadlessTool
from relay.documents.manifest import Suite
from relay.state.caller import Role
from relay.state.project import Project
from relay.state.survey import project_files
from relay.testing import virtual_environments
from relay.testing.suites import suites_of
from relay.testing.usual_commands import Command, usual_commands

_PACKAGE_FOLDERS = ("node_modules", "vendor", *virtual_environments.NAMES)


def allowed_commands(project: Project) -> tuple[str, ...]:
    """Return every spelling of the project's commands."""
    commands = _commands(project, _suites_and_checks(project))
    return tuple(dict.fromkeys(one for each in commands for one in (each.usual, *each.others)))


def about_commands(project: Project, tool: HeadlessTool | None, role: Role) -> str:
    """Return the part of every role's prompt that names the commands which the agent may run."""
    suites = _suites_and_checks(project)
    lines = [
        f"The gate runs `{_line(suite)}`" + ("." if suite.cwd == "." else f" in {suite.cwd}/.")
        for suite in suites
    ]
    usual = dict.fromkeys(command.usual for command in _commands(project, suites))
    of_relay = (f"relay {name}" for name in RELAY_COMMANDS[role])
    named = ", ".join(f"`{command}`" for command in (*usual, *GIT_COMMANDS, *of_relay))
    lines.append(f"You may run these, with any arguments and in their usual spellings: {named}.")
    if tool:
        lines.append(tool.other_commands)
    lead = "The project's packages are in this folder, and their programs are on PATH."
    return "\n".join(["# Commands", "", lead, "", *(f"- {line}" for line in lines), ""])


def _suites_and_checks(project: Project) -> tuple[Suite, ...]:
    return (*suites_of(project, project_files(project)), *project.manifest.gate.checks)


def _commands(project: Project, suites: Sequence[Suite]) -> Iterator[Command]:
    """Yield the usual commands of the project's tools, and then those that its manifest names."""
    manifest = project.manifest
    # Packages that are shared through a link are the user's own.
    may_install = all(PurePosixPath(one).name not in _PACKAGE_FOLDERS for one in manifest.gate.link)
    yield from (one for one in usual_commands(project, suites) if may_install or not one.installs)
    for suite in suites:
        yield Command(_line(suite), (shlex.join(suite.command),))
    builds = filter(None, (manifest.gate.setup, *(suite.build for suite in suites)))
    for line in (*map(shlex.join, builds), *manifest.acceptance_commands, *manifest.run.allow):
        yield Command(line)


def _line(suite: Suite) -> str:
    return shlex.join((*suite.env, *suite.command))
