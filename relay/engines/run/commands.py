"""The shell commands that an agent may run, and what its prompt says of them."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from relay.agents.launch.base import HeadlessTool
from relay.documents.manifest import Suite
from relay.state.caller import Role
from relay.state.project import Project
from relay.state.survey import DEPENDENCY_FOLDERS, project_files
from relay.testing.shell_words import begins_with
from relay.testing.suites import suites_of
from relay.testing.usual_commands import Command, usual_commands

# A tool's own file tools may neither show what has changed, nor undo, delete or rename a file.
_GIT = (
    *(
        Command(f"git {verb}", (f"git --no-pager {verb}",), forbidden=("git *--output*",))
        for verb in ("diff", "log", "show")
    ),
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
    """What an agent may run, for its tool and for its prompt."""

    # The first words of the commands that may run, and of those among them that may not.
    allowed: tuple[str, ...]
    forbidden: tuple[str, ...]
    # One spelling of each allowed command.
    usual: tuple[str, ...]
    # What the gate itself runs.
    suites: tuple[Suite, ...]


def shell_rules(project: Project, role: Role) -> ShellRules:
    """Return the rules for an agent in a role. `project` is the user's checkout."""
    suites = (*suites_of(project, project_files(project)), *project.manifest.gate.checks)
    usual, named = _usual(project, suites), list(_named_by_the_manifest(project, suites))
    commands = [*usual, *named, *_GIT, *_RELAY[role]]
    forbidden = [pattern for command in commands for pattern in command.forbidden]
    # `command_guard.py` knows only files that exist, and a tool's settings may turn hooks off.
    top = project.require_repo().checkout.top.as_posix()
    for program in dict.fromkeys(line.split()[0] for line in _spellings(usual)):
        forbidden += [f"{program}* {top}", f"{program}* {top}/*", f"{program}*={top}/*"]
    # What the manifest names is the user's own wish.
    wished = _spellings(named)
    forbidden = [one for one in forbidden if not any(begins_with(line, [one]) for line in wished)]
    return ShellRules(
        allowed=_spellings(commands),
        forbidden=tuple(dict.fromkeys(forbidden)),
        usual=tuple(dict.fromkeys(command.usual for command in commands)),
        suites=suites,
    )


def about_commands(rules: ShellRules, tool: HeadlessTool | None) -> str:
    """Return the part of every role's prompt that names the commands which the agent may run."""
    lines = [
        f"The gate runs `{_line(suite)}`" + ("." if suite.cwd == "." else f" in {suite.cwd}/.")
        for suite in rules.suites
    ]
    named = ", ".join(f"`{command}`" for command in rules.usual)
    lines.append(f"You may run these, with arguments and in their usual spellings: {named}.")
    if any(command.startswith("make ") for command in rules.usual):
        lines.append("Give `make` one target at a time, and no other arguments.")
    if tool:
        lines.append(tool.other_commands)
    lead = "Change nothing outside this folder. It has the project's packages, which are on PATH."
    return "\n".join(["# Commands", "", lead, "", *(f"- {line}" for line in lines), ""])


def _usual(project: Project, suites: Sequence[Suite]) -> list[Command]:
    # Packages that are shared through a link are the user's own.
    shared = [PurePosixPath(path).name for path in project.manifest.gate.link]
    may_install = set(shared).isdisjoint(DEPENDENCY_FOLDERS)
    return [one for one in usual_commands(project, suites) if may_install or not one.installs]


def _named_by_the_manifest(project: Project, suites: Sequence[Suite]) -> Iterator[Command]:
    manifest = project.manifest
    for suite in suites:
        yield Command(_line(suite), (shlex.join(suite.command),))
    builds = filter(None, (manifest.gate.setup, *(suite.build for suite in suites)))
    for line in (*map(shlex.join, builds), *manifest.acceptance_commands, *manifest.run.allow):
        yield Command(line)


def _spellings(commands: Iterable[Command]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(one for each in commands for one in (each.usual, *each.others)))


def _line(suite: Suite) -> str:
    return shlex.join((*suite.env, *suite.command))
