"""An agent, as `--agent` names it: a coding tool that relay knows, or any other program."""

import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from relay import agents
from relay.agents.launch import HEADLESS_TOOLS, HeadlessTool, Launch, Needs
from relay.agents.launch.acp import any_agent
from relay.agents.readers import Reader, output_reader
from relay.checkouts.agent_environment import for_an_agent
from relay.documents.manifest import RunSettings
from relay.engines.run.acp import through_the_client
from relay.engines.run.command_guard import command_guard
from relay.engines.run.commands import ShellRules
from relay.engines.run.permissions import Permissions
from relay.errors import RelayError
from relay.state.caller import ROLE_VARIABLE, Role
from relay.state.project import Project
from relay.workspace import process

# In the environment of all that a run starts, by which its watchdog knows them.
RUN_VARIABLE = "RELAY_RUN"
_RELAY_VARIABLES = ("RELAY_TASK", "RELAY_SESSION", "RELAY_MODEL", ROLE_VARIABLE, RUN_VARIABLE)
_NAME = re.compile(r"\w[\w.+-]{0,39}")
_ACP = "acp:"
_LEAST_SHELL_SECONDS = 120


@dataclass(frozen=True)
class Commission:
    """What an agent is started for, and in which folder. A planner has no `task`."""

    role: Role
    task: str
    session: str
    folder: Path
    # The task's title, for the story of the run.
    title: str = ""

    @property
    def name(self) -> str:
        """What its output and its usage are kept under."""
        return self.task or self.role


@dataclass(frozen=True)
class Agent:
    """A coding tool that relay knows by `name`, or a user's own `command`, which a shell runs."""

    name: str
    command: str = ""
    command_speaks_acp: bool = False

    @classmethod
    def parse(cls, given: str) -> "Agent":
        name, equals, command = (part.strip() for part in given.partition("="))
        if not equals and name.lower() in HEADLESS_TOOLS:
            return cls(name.lower())
        speaks_acp = command.lower().startswith(_ACP)
        if speaks_acp:
            command = command[len(_ACP) :].strip()
        if command and _NAME.fullmatch(name):
            return cls(name, command, speaks_acp)
        raise RelayError(
            f"{given[:80]!r} is not an agent that relay can start.",
            f"Give one of {', '.join(HEADLESS_TOOLS)}; NAME=acp:COMMAND for an agent that speaks "
            "the Agent Client Protocol; or NAME=COMMAND for any other program. NAME is one word, "
            'as in --agent "mine=python /path/to/agent.py".',
        )

    @property
    def tool(self) -> HeadlessTool | None:
        """How relay starts and restricts it. None for a program that only reads a prompt."""
        if not self.command:
            return HEADLESS_TOOLS[self.name]
        return any_agent(self._command_with) if self.command_speaks_acp else None

    def reader(self) -> Reader:
        if self.tool and self.tool.speaks_acp:
            return output_reader("acp")
        return output_reader(self.name if self.tool else None)

    def launch(
        self,
        project: Project,
        commission: Commission,
        rules: ShellRules,
        settings: RunSettings,
        most_dollars: float | None,
    ) -> Launch:
        """Return how to start it. `project` is the main checkout, whose settings no agent edits."""
        arguments = project.manifest.run.arguments.get(self.name, ())
        if self.tool is None:
            return Launch(self._command_with(arguments))
        shared = [(project.root / path).resolve() for path in project.manifest.gate.link]
        readable = (*shared, project.run_state.logs_folder)
        output = project.run_state.output_folder(commission.name)
        permissions = Permissions(str(commission.folder), tuple(map(str, readable)), rules.allowed)
        needs = Needs(
            relay=_relay_program(),
            commands=rules.allowed,
            forbidden=rules.forbidden,
            guard=command_guard(permissions, output),
            checkout=project.require_repo().checkout.top,
            arguments=arguments,
            server_variables=_RELAY_VARIABLES,
            folder=output,
            caches=project.run_state.agent_caches,
            readable=readable,
            seconds=round(settings.timeout_minutes * 60),
            # The tool should end a command that hangs before the run takes the agent for idle.
            shell_seconds=max(round(settings.idle_minutes * 60) - 60, _LEAST_SHELL_SECONDS),
            role=commission.role,
            most_dollars=most_dollars,
        )
        launch = self.tool.launch(needs)
        if self.tool.speaks_acp:
            return through_the_client(launch, needs, commission.folder)
        return launch

    def _command_with(self, arguments: Sequence[str]) -> list[str]:
        return list(process.shell_words(f"{self.command} {process.shell_line(arguments)}".strip()))

    def billing_key(self, variables: Mapping[str, str]) -> str | None:
        """The name of a variable with an API key to which this agent's use would be billed."""
        keys = self.tool.billing_keys if self.tool else ()
        return next((name for name in keys if variables.get(name)), None)

    def environment(self, project: Project, commission: Commission, run: str) -> dict[str, str]:
        """Return the user's variables, with the folder's packages and no other tool's marks."""
        of_other_tools = agents.caller_variables()
        own = for_an_agent(project, commission.folder, Path(_relay_program()))
        environment = {name: value for name, value in own.items() if name not in of_other_tools}
        values = (commission.task, commission.session, self.name, commission.role, run)
        environment.update(zip(_RELAY_VARIABLES, values, strict=True))
        return environment


def _relay_program() -> str:
    """Return the path of the `relay` program that is running, if it can be found."""
    beside_python = shutil.which("relay", path=Path(sys.executable).parent)
    return beside_python or shutil.which("relay") or "relay"
