"""What a run is asked to do: its flags, laid over the manifest's `run`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from relay.agents.launch import HEADLESS_TOOLS
from relay.documents.manifest import PATH, RunSettings
from relay.engines.run.agent import Agent
from relay.errors import RelayError
from relay.state.project import Project

# The cap on cost, unless one is given, where an API key would be billed.
_DOLLARS_ON_A_KEY = 20


@dataclass(frozen=True, kw_only=True)
class Options:
    """With no `tasks`, the whole queue is meant. The agents are in order of preference."""

    tasks: tuple[str, ...]
    agents: tuple[Agent, ...]
    agents_are_the_manifests: bool
    settings: RunSettings
    wait: bool
    land: bool

    @classmethod
    def of(
        cls,
        project: Project,
        *,
        tasks: Sequence[str],
        agents: Sequence[str],
        no_wait: bool,
        no_land: bool,
        **limits: float | None,
    ) -> "Options":
        """`limits` are named as in `RunSettings`, and are None where no flag was given."""
        given = {name: value for name, value in limits.items() if value is not None}
        settings = project.manifest.run._replace(**given)  # type: ignore[arg-type]
        chosen = _agents(agents or settings.agents)
        if not settings.max_cost and any(agent.billing_key(os.environ) for agent in chosen):
            settings = settings._replace(max_cost=_DOLLARS_ON_A_KEY)
        return cls(
            tasks=tuple(dict.fromkeys(project.task(name).id for name in tasks)),
            agents=chosen,
            agents_are_the_manifests=not agents,
            settings=settings,
            wait=not no_wait,
            land=not no_land and not project.manifest.pull_requests,
        )


def _agents(given: Sequence[str]) -> tuple[Agent, ...]:
    if not given:
        raise RelayError(
            "No agent is named.",
            f"Add --agent with one of {', '.join(HEADLESS_TOOLS)}, or with NAME=COMMAND; or list "
            f"them under run.agents in {PATH}.",
        )
    by_name: dict[str, Agent] = {}
    for agent in map(Agent.parse, given):
        if by_name.setdefault(agent.name, agent) != agent:
            raise RelayError(f"Two agents are called {agent.name}.", "Give each its own NAME.")
    return tuple(by_name.values())
