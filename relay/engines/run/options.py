"""What a run is asked to do: its flags, laid over the manifest's `run`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from relay.agents.launch import HEADLESS_TOOLS
from relay.documents.manifest import PATH, RunSettings
from relay.engines.run.agent import Agent
from relay.errors import RelayError
from relay.state.project import Project

# What becomes of a finished task.
Delivery = Literal["land", "branch", "pull request"]
# The cap on cost, unless one is given, where an API key would be billed.
_DOLLARS_ON_A_KEY = 20


@dataclass(frozen=True, kw_only=True)
class Options:
    """A run's settings. No `tasks` means the whole queue. Agents are in order of preference."""

    tasks: tuple[str, ...]
    agents: tuple[Agent, ...]
    reviewers: tuple[Agent, ...]
    # Whether the user has named the reviewers, and so has chosen their order.
    reviewers_are_named: bool
    # Which of "agents" and "reviewers" no flag has named.
    named_by_the_manifest: tuple[str, ...]
    settings: RunSettings
    wait: bool
    delivery: Delivery
    plan: bool

    @classmethod
    def of(
        cls,
        project: Project,
        *,
        tasks: Sequence[str] = (),
        agents: Sequence[str] = (),
        reviewers: Sequence[str] = (),
        no_review: bool = False,
        no_wait: bool = False,
        no_land: bool = False,
        pr: bool = False,
        plan: bool = False,
        **limits: float | None,
    ) -> "Options":
        """Lay flags over the manifest. `limits` are as in `RunSettings`; None if not given."""
        if reviewers and no_review:
            raise RelayError("--no-review excludes --reviewer.", "Choose one.")
        if tasks and plan:
            raise RelayError("--plan is for the whole queue.", "Leave out --plan, or the tasks.")
        given = {name: value for name, value in limits.items() if value is not None}
        settings = project.manifest.run._replace(**given)  # type: ignore[arg-type]
        by_name: dict[str, Agent] = {}
        authors = _parsed(agents or settings.agents, by_name)
        if not authors:
            raise _no_agent()
        named = () if no_review else _parsed(reviewers or settings.reviewers, by_name)
        tools = () if no_review else tuple(agent for agent in authors if agent.tool)
        if not settings.max_cost and any(one.billing_key(os.environ) for one in by_name.values()):
            settings = settings._replace(max_cost=_DOLLARS_ON_A_KEY)
        flags = {"agents": agents, "reviewers": reviewers or no_review}
        stays_on_a_branch = no_land or project.manifest.pull_requests
        return cls(
            tasks=tuple(dict.fromkeys(project.task(name).id for name in tasks)),
            agents=authors,
            reviewers=named or tools,
            reviewers_are_named=bool(named),
            named_by_the_manifest=tuple(key for key, flag in flags.items() if not flag),
            settings=settings,
            wait=not no_wait,
            delivery="pull request" if pr else "branch" if stays_on_a_branch else "land",
            plan=plan,
        )

    @property
    def every_agent(self) -> tuple[Agent, ...]:
        return tuple(dict.fromkeys((*self.agents, *self.reviewers)))

    def reviewers_of(self, author: str) -> list[Agent]:
        """Return the reviewers in order: as named, or else with the work's own author last."""
        if self.reviewers_are_named:
            return list(self.reviewers)
        return sorted(self.reviewers, key=lambda agent: agent.name == author)


def _parsed(given: Sequence[str], by_name: dict[str, Agent]) -> tuple[Agent, ...]:
    """Return some agents, and add them to `by_name`. One that is there may be given by name."""
    agents = [by_name.get(one) or Agent.parse(one) for one in given]
    for agent in agents:
        if by_name.setdefault(agent.name, agent) != agent:
            raise RelayError(f"Two agents are called {agent.name}.", "Give each its own NAME.")
    return tuple(dict.fromkeys(agents))


def _no_agent() -> RelayError:
    return RelayError(
        "No agent is named.",
        f"Add --agent with one of {', '.join(HEADLESS_TOOLS)}, with NAME=acp:COMMAND or with "
        f"NAME=COMMAND; or list them under run.agents in {PATH}.",
    )
