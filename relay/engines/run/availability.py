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
class _AgentState:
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
    """Tracks each agent's pauses for all jobs, by the wall clock, which runs on during a sleep."""

    def __init__(self, agents: tuple[Agent, ...], retry_minutes: float) -> None:
        self._states = {agent: _AgentState() for agent in agents}
        self._first_wait = retry_minutes * 60
        self._lock = threading.Lock()

    def first_available(self, agents: Iterable[Agent]) -> Agent | None:
        for agent in agents:
            if self._states[agent].paused_until <= time.time():
                return agent
        return None

    def next_return(self, agents: Iterable[Agent]) -> float:
        """Return when one of some agents may work again; infinity if none will."""
        return min(self._states[agent].paused_until for agent in agents)

    def limit_of(self, agent: Agent) -> float:
        """Return when an agent's usage limit lifts; 0 if it is at none."""
        until = self._states[agent].limited_until
        return until if until > time.time() else 0

    def unavailable(self) -> dict[str, str]:
        reasons = {}
        for agent, state in self._states.items():
            if state.paused_until > time.time():
                reasons[agent.name] = self.describe(agent)
        return reasons

    def describe(self, agent: Agent) -> str:
        state = self._states[agent]
        if state.paused_until == math.inf:
            return f"out for this run: {state.reason}"
        return f"paused until {clock_time(state.paused_until)}: {state.reason}"

    def times_worked(self, agent: Agent) -> int:
        return self._states[agent].times_worked

    def worked(self, agent: Agent) -> None:
        """Note that an agent has worked. A pause stays, as another job may have met a limit."""
        with self._lock:
            state = self._states[agent]
            state.times_worked += 1
            state.seconds_paused = state.false_starts = 0

    def has_worked_since_failing(self, agent: Agent, task: str) -> bool:
        state = self._states[agent]
        before = state.worked_before_failing.get(task, state.times_worked)
        return state.times_worked > before

    def failed_at_once(self, agent: Agent, task: str, reason: str) -> bool:
        """Note a failure with no work done, and return whether the agent is now paused.

        Repeated ones may be a limit, in words that relay does not know.
        """
        with self._lock:
            state = self._states[agent]
            state.worked_before_failing.setdefault(task, state.times_worked)
            state.false_starts += 1
            is_repeated = state.false_starts >= _FALSE_STARTS_TO_PAUSE
        if is_repeated:
            self.pause(agent, reason)
        return is_repeated

    def pause(self, agent: Agent, reason: str, until: float | None = None) -> None:
        """Pause an agent until a time or, with none, for about twice as long as the last time."""
        now = time.time()
        with self._lock:
            state = self._states[agent]
            if until is None or until <= now:
                if state.paused_until > now:  # Another job has just met the same trouble.
                    return
                seconds = self._first_wait + min(state.seconds_paused, _LONGEST_WAIT)
                until = math.inf if state.seconds_paused > _PATIENCE else now + seconds
                state.seconds_paused += seconds
            if until > state.paused_until:
                state.paused_until, state.reason = until, reason

    def met_a_limit(self, agent: Agent, reason: str, until: float | None) -> None:
        self.pause(agent, reason, until)
        state = self._states[agent]
        state.limited_until = state.paused_until

    def give_up_on(self, agent: Agent, reason: str) -> None:
        self.pause(agent, reason, until=math.inf)


def clock_time(seconds: float) -> str:
    """Return a moment in local time, with the day unless that is today."""
    then = time.localtime(seconds)
    is_today = then[:3] == time.localtime()[:3]
    return time.strftime("%H:%M" if is_today else "%Y-%m-%d %H:%M", then)
