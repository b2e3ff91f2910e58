"""The caps on tokens and cost. They are for the whole run, and are checked during each session."""

import threading

from relay.engines.run.options import Options
from relay.engines.run.report import Stopped, Usage

# With less than this share of the money left, a session could do nothing with it.
_TOO_LITTLE = 0.01
# A guess at what a session cost that never said. Most of its tokens are cached input, and cheap.
_DOLLARS_FOR_A_MILLION_TOKENS = 2


class Budget:
    """Adds up what the agents report. All jobs share it."""

    def __init__(self, options: Options) -> None:
        self._settings = options.settings
        self._by_task: dict[str, Usage] = {}
        self._unpriced_tokens = 0
        self._lock = threading.Lock()

    def record(self, task: str, so_far: Usage) -> None:
        with self._lock:
            self._by_task[task] = so_far

    def charge_for(self, tokens: int) -> None:
        """Count a session toward the cap on cost although it was killed before it gave its cost."""
        with self._lock:
            self._unpriced_tokens += tokens

    def used_by(self, task: str) -> Usage:
        return self._by_task.get(task, Usage())

    @property
    def used(self) -> Usage:
        with self._lock:
            return sum(self._by_task.values(), Usage())

    @property
    def _dollars(self) -> float:
        guessed = self._unpriced_tokens / 1e6 * _DOLLARS_FOR_A_MILLION_TOKENS
        return (self.used.cost or 0) + guessed

    def cap_reached(self) -> Stopped | None:
        settings = self._settings
        if settings.max_tokens and (self.used.tokens or 0) >= settings.max_tokens:
            return "max-tokens"
        if settings.max_cost and self._dollars >= settings.max_cost * (1 - _TOO_LITTLE):
            return "max-cost"
        return None

    def dollars_for_a_session(self) -> float | None:
        """Return one job's share of the money left, for a tool that enforces its own cap."""
        if not self._settings.max_cost:
            return None
        return (self._settings.max_cost - self._dollars) / self._settings.jobs


def caps_not_enforced(options: Options) -> list[str]:
    """A notice for each agent that reports too little for a cap that was asked for."""
    notices = []
    for agent in options.every_agent:
        reports = {"--max-tokens": "never", "--max-cost": "never"}
        if agent.tool:
            reports = {"--max-tokens": agent.tool.tokens, "--max-cost": agent.tool.cost}
        caps = {
            "--max-tokens": options.settings.max_tokens,
            "--max-cost": options.settings.max_cost,
        }
        for flag, cap in caps.items():
            if cap and reports[flag] == "never":
                notices.append(f"{flag} does not bind {agent.name}, which reports no such figure.")
            elif cap and reports[flag] == "perhaps":
                notices.append(f"{flag} binds {agent.name} only as far as it reports that figure.")
            elif cap and reports[flag] != "live":
                notices.append(
                    f"{flag} cannot stop a session of {agent.name}, which reports only at its end."
                )
    return notices
