"""An agent, as `--agent` names it: a coding tool that relay knows, or any other program."""

import re
import shlex
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from relay import agents
from relay.agents.launch import HEADLESS_TOOLS, HeadlessTool, Launch, Needs
from relay.agents.readers import Reader, output_reader
from relay.checkouts.agent_environment import for_an_agent
from relay.errors import RelayError
from relay.state.caller import ROLE_VARIABLE, Role
from relay.state.project import Project
from relay.state.survey import project_files
from relay.testing.suites import suites_of
from relay.workspace import process

# In the environment of all that a run starts, by which its watchdog knows them.
RUN_VARIABLE = "RELAY_RUN"
_RELAY_VARIABLES = ("RELAY_TASK", "RELAY_SESSION", "RELAY_MODEL", ROLE_VARIABLE, RUN_VARIABLE)
_NAME = re.compile(r"\w[\w.+-]{0,39}")


@dataclass(frozen=True)
class Commission:
    """What an agent is started for, and in which folder. A planner has no `task`."""

    role: Role
    task: str
    session: str
    folder: Path

    @property
    def name(self) -> str:
        """What its output and its usage are kept under."""
        return self.task or self.role


@dataclass(frozen=True)
class Agent:
    """With a `command`, which a shell runs, it is a program of the user's."""

    name: str
    command: str = ""

    @classmethod
    def parse(cls, given: str) -> "Agent":
        name, equals, command = (part.strip() for part in given.partition("="))
        if not equals and name.lower() in HEADLESS_TOOLS:
            return cls(name.lower())
        if command and _NAME.fullmatch(name):
            return cls(name, command)
        raise RelayError(
            f"{given[:80]!r} is not an agent that relay can start.",
            f"Give one of {', '.join(HEADLESS_TOOLS)}; or NAME=COMMAND for any other program, with "
            'a NAME of one word, as in --agent "mine=python /path/to/agent.py".',
        )

    @property
    def tool(self) -> HeadlessTool | None:
        return None if self.command else HEADLESS_TOOLS[self.name]

    def reader(self) -> Reader:
        return output_reader(self.name if self.tool else None)

    def launch(
        self, project: Project, commission: Commission, most_dollars: float | None
    ) -> Launch:
        """`project` is the main checkout, so that no agent can widen its own permissions."""
        settings = project.manifest.run
        arguments = settings.arguments.get(self.name, ())
        if self.tool is None:
            return Launch(process.shell_command(f"{self.command} {shlex.join(arguments)}".strip()))
        needs = Needs(
            relay=_relay_program(),
            commands=tuple(dict.fromkeys((*_test_commands(project), *settings.allow))),
            arguments=arguments,
            server_variables=_RELAY_VARIABLES,
            folder=project.run_state.output_folder(commission.name),
            role=commission.role,
            most_dollars=most_dollars,
        )
        return self.tool.launch(needs)

    def billing_key(self, variables: Mapping[str, str]) -> str | None:
        """The name of a variable with an API key to which this agent's use would be billed."""
        keys = self.tool.billing_keys if self.tool else ()
        return next((name for name in keys if variables.get(name)), None)

    def environment(self, project: Project, commission: Commission, run: str) -> dict[str, str]:
        """The user's, with the folder's packages, less the signs of whatever started relay."""
        of_other_tools = agents.caller_variables()
        own = for_an_agent(project, commission.folder, Path(_relay_program()))
        environment = {name: value for name, value in own.items() if name not in of_other_tools}
        values = (commission.task, commission.session, self.name, commission.role, run)
        environment.update(zip(_RELAY_VARIABLES, values, strict=True))
        return environment


def _relay_program() -> str:
    """The very installation that is running, if it can be found."""
    beside_python = shutil.which("relay", path=Path(sys.executable).parent)
    return beside_python or shutil.which("relay") or "relay"


def _test_commands(project: Project) -> list[str]:
    commands = list(project.manifest.acceptance_commands)
    for suite in (*suites_of(project, project_files(project)), *project.manifest.gate.checks):
        commands.append(shlex.join(suite.command))
        if suite.runner == "pytest":
            commands += ["pytest", "python -m pytest", "python3 -m pytest"]
    return commands
