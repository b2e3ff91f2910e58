"""The shell commands that an agent may run, and what its prompt says of them."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from relay.agents.launch.base import HeadlessTool
from relay.documents.manifest import Suite
from relay.state.caller import Role
from relay.state.project import Project
from relay.state.survey import project_files
from relay.testing import virtual_environments
from relay.testing.suites import suites_of
from relay.testing.usual_commands import Command, usual_commands

_PACKAGE_FOLDERS = ("node_modules", "vendor", *virtual_environments.NAMES)
# A tool's own file tools may neither show what has changed, nor undo, delete or rename a file.
_GIT = (
    *(Command(f"git {verb}", forbidden=("git *--output*",)) for verb in ("diff", "log", "show")),
    *(Command(f"git {verb}") for verb in ("status", "grep", "ls-files", "blame", "rm", "mv")),
    Command("git restore", ("git checkout --",)),
)
# Claiming and landing are for `relay run` to do.
_RELAY = {
    "author": (
        *(Command(f"relay {name}") for name in ("session", "note", "task", "decide", "recall")),
        *(Command(f"relay {name}") for name in ("rescue", "status", "allow")),
        Command("relay verify", ("./verify",)),
    ),
    "review": (Command("relay recall"),),
    "plan": tuple(Command(f"relay {name}") for name in ("task", "recall", "status")),
}


class ShellRules(NamedTuple):
    """The first words of the commands that may run, and of those among them that may not."""

    allowed: tuple[str, ...]
    forbidden: tuple[str, ...]


def shell_rules(project: Project, role: Role) -> ShellRules:
    """Return the rules for an agent in a role. `project` is the user's checkout."""
    commands = list(_commands(project, _suites_and_checks(project), role))
    allowed = [one for each in commands for one in (each.usual, *each.others)]
    forbidden = [one for each in commands for one in each.forbidden]
    top = project.require_repo().checkout.top.as_posix()
    # No command may name the user's checkout, unless the manifest has one that does.
    if not any(f"{top}/" in command for command in allowed):
        forbidden += [f"*{before}{top}{after}" for before in " =" for after in ("", "/*")]
    return ShellRules(tuple(dict.fromkeys(allowed)), tuple(dict.fromkeys(forbidden)))


def about_commands(project: Project, tool: HeadlessTool | None, role: Role) -> str:
    """Return the part of every role's prompt that names the commands which the agent may run."""
    suites = _suites_and_checks(project)
    lines = [
        f"The gate runs `{_line(suite)}`" + ("." if suite.cwd == "." else f" in {suite.cwd}/.")
        for suite in suites
    ]
    usual = dict.fromkeys(command.usual for command in _commands(project, suites, role))
    named = ", ".join(f"`{command}`" for command in usual)
    lines.append(f"You may run these, with arguments and in their usual spellings: {named}.")
    if tool:
        lines.append(tool.other_commands)
    lead = "The project's packages are in this folder, and their programs are on PATH."
    return "\n".join(["# Commands", "", lead, "", *(f"- {line}" for line in lines), ""])


def _suites_and_checks(project: Project) -> tuple[Suite, ...]:
    return (*suites_of(project, project_files(project)), *project.manifest.gate.checks)


def _commands(project: Project, suites: Sequence[Suite], role: Role) -> Iterator[Command]:
    """Yield the commands of the project's tools, of its manifest, of git and of relay."""
    manifest = project.manifest
    # Packages that are shared through a link are the user's own.
    may_install = all(PurePosixPath(one).name not in _PACKAGE_FOLDERS for one in manifest.gate.link)
    yield from (one for one in usual_commands(project, suites) if may_install or not one.installs)
    for suite in suites:
        yield Command(_line(suite), (shlex.join(suite.command),))
    builds = filter(None, (manifest.gate.setup, *(suite.build for suite in suites)))
    for line in (*map(shlex.join, builds), *manifest.acceptance_commands, *manifest.run.allow):
        yield Command(line)
    yield from (*_GIT, *_RELAY[role])


def _line(suite: Suite) -> str:
    return shlex.join((*suite.env, *suite.command))
