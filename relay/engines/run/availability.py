"""Which agents can work now. One that cannot is left out until it may be worth trying again."""

import math
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from relay.engines.run.agent import Agent

_LONGEST_WAIT = 60 * 60
# How long an agent is tried again when it never says at what time it will work.
_PATIENCE = 12 * 60 * 60
_FALSE_STARTS_TO_PAUSE = 2


@dataclass
class _Standing:
    # Until this time, in seconds since 1970, the agent is not started.
    paused_until: float = 0
    reason: str = ""
    # Until this time it is at a usage limit, which binds it as a reviewer and a planner too.
    limited_until: float = 0
    # Since it last worked: how long it has been paused, and how often it has failed at once.
    seconds_paused: float = 0
    false_starts: int = 0
    times_worked: int = 0
    # For each task that it has failed at once: how often it had worked by the first such time.
    worked_before_failing: dict[str, int] = field(default_factory=dict)


class Availability:
    """All jobs share it. Times are the wall clock's, which runs on while a machine sleeps."""

    def __init__(self, agents: tuple[Agent, ...], retry_minutes: float) -> None:
        self._standings = {agent: _Standing() for agent in agents}
        self._first_wait = retry_minutes * 60
        self._lock = threading.Lock()

    def first_available(self, agents: Iterable[Agent]) -> Agent | None:
        for agent in agents:
            if self._standings[agent].paused_until <= time.time():
                return agent
        return None

    def next_return(self, agents: Iterable[Agent]) -> float:
        """Return when one of some agents may work again; infinity if none will."""
        return min(self._standings[agent].paused_until for agent in agents)

    def limit_of(self, agent: Agent) -> float:
        """Return when an agent's usage limit lifts; 0 if it is at none."""
        until = self._standings[agent].limited_until
        return until if until > time.time() else 0

    def unavailable(self) -> dict[str, str]:
        reasons = {}
        for agent, standing in self._standings.items():
            if standing.paused_until > time.time():
                reasons[agent.name] = self.describe(agent)
        return reasons

    def describe(self, agent: Agent) -> str:
        standing = self._standings[agent]
        if standing.paused_until == math.inf:
            return f"out for this run: {standing.reason}"
        return f"paused until {clock_time(standing.paused_until)}: {standing.reason}"

    def times_worked(self, agent: Agent) -> int:
        return self._standings[agent].times_worked

    def worked(self, agent: Agent) -> None:
        """A pause stays, since another job may have met the limit after this attempt began."""
        with self._lock:
            standing = self._standings[agent]
            standing.times_worked += 1
            standing.seconds_paused = standing.false_starts = 0

    def has_worked_since_failing(self, agent: Agent, task: str) -> bool:
        standing = self._standings[agent]
        before = standing.worked_before_failing.get(task, standing.times_worked)
        return standing.times_worked > before

    def failed_at_once(self, agent: Agent, task: str, reason: str) -> bool:
        """Return whether that pauses it. Its limit may have words that relay does not know."""
        with self._lock:
            standing = self._standings[agent]
            standing.worked_before_failing.setdefault(task, standing.times_worked)
            standing.false_starts += 1
            is_repeated = standing.false_starts >= _FALSE_STARTS_TO_PAUSE
        if is_repeated:
            self.pause(agent, reason)
        return is_repeated

    def pause(self, agent: Agent, reason: str, until: float | None = None) -> None:
        """With no time given, each pause is about twice as long as the one before."""
        now = time.time()
        with self._lock:
            standing = self._standings[agent]
            if until is None or until <= now:
                if standing.paused_until > now:  # Another job has just met the same trouble.
                    return
                seconds = self._first_wait + min(standing.seconds_paused, _LONGEST_WAIT)
                until = math.inf if standing.seconds_paused > _PATIENCE else now + seconds
                standing.seconds_paused += seconds
            if until > standing.paused_until:
                standing.paused_until, standing.reason = until, reason

    def met_a_limit(self, agent: Agent, reason: str, until: float | None) -> None:
        self.pause(agent, reason, until)
        standing = self._standings[agent]
        standing.limited_until = standing.paused_until

    def give_up_on(self, agent: Agent, reason: str) -> None:
        self.pause(agent, reason, until=math.inf)


def clock_time(seconds: float) -> str:
    """Local time, with the day unless it is today."""
    then = time.localtime(seconds)
    is_today = then[:3] == time.localtime()[:3]
    return time.strftime("%H:%M" if is_today else "%Y-%m-%d %H:%M", then)
