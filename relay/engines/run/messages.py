"""The words that a run sends to a person who is away.

They are relay's own, with ids and titles. A reason never goes out, as it may quote code, test
output or an agent.
"""

import math
import re
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence

from relay import secrets
from relay.engines.run.agent import Agent
from relay.engines.run.availability import Availability, clock_time
from relay.engines.run.report import Planned, RunReport, TaskReport
from relay.wording import first_few

_LONGEST_TITLE = 100
# A pause that is longer than this comes from a reset time, and not from a retry that failed.
_LONG_PAUSE = 2 * 60 * 60
# What some chat service takes for a mention, a tag, a link, an emoji or emphasis.
_ACTIVE = re.compile(r"[@#<>*~`\[\]{}|\\&$]|:(?=\S)|(?<![^\W_])_|_(?![^\W_])")
_TO_FULL_WIDTH = ord("＠") - ord("@")
_WORD_JOINER = "\u2060"
_WHAT_HAPPENED = {
    "held": "is held for your approval",
    "blocked": "is blocked, and needs your answer",
    "parked": "is parked, unfinished",
    "finished": "is finished, but has not landed",
}


class Messages:
    """Words each message of a run, for all jobs. They go nowhere until `send` is set."""

    def __init__(self, availability: Availability, hide: Callable[[str], str]) -> None:
        self.send: Callable[[str], None] = lambda text: None
        self._availability = availability
        self._hide = hide
        self._lock = threading.Lock()
        # For some tools whose pause was told: when it was to end, and how often they had worked.
        self._told: dict[frozenset[Agent], tuple[float, int]] = {}

    def task_needs_a_person(self, task: TaskReport, *, is_disputed: bool) -> None:
        what = "was stopped by its reviewer" if is_disputed else _WHAT_HAPPENED[task.outcome]
        self.send(f"{task.id} {what}: {self.plain(task.title)}")

    def planned(self, plan: Planned) -> None:
        if not plan.ok:
            self.send("The planner left no plan.")
        for task in plan.tasks:
            if task.blocked:
                self.send(f"The planner has a question on {task.id}: {self.plain(task.title)}")

    def all_are_paused(self, tools: Sequence[Agent], job: str, until: float) -> None:
        """Tell that no tool can do a job, such as to "review". Any number of jobs may call this.

        A retry that fails belongs to the same pause.
        """
        now, worked = time.time(), sum(map(self._availability.times_worked, tools))
        with self._lock:
            if told := self._told.get(frozenset(tools)):
                told_until, worked_then = told
                if now < told_until or (worked == worked_then and until - now < _LONG_PAUSE):
                    return
            self._told[frozenset(tools)] = until, worked
        names = self.plain(first_few([tool.name for tool in tools]))
        when = "for the rest of this run" if until == math.inf else f"until {clock_time(until)}"
        self.send(f"Every tool that could {job} is paused {when}: {names}")

    def run_ends(self, why: str, report: RunReport | None) -> None:
        """Tell `why` the run stopped, in relay's words. A refused or failed one has no report."""
        if report is None:
            self.send(f"The run stopped, as {why}. Its output says more.")
            return
        counts = Counter(task.outcome for task in report.tasks)
        summary = ", ".join(f"{count} {outcome}" for outcome, count in counts.items())
        parts = [f"The run stopped, as {why}: {summary or 'no task was taken'}."]
        if report.status == "error":
            parts.append("It met an error, and its output says more.")
        if report.usage.cost is not None:
            parts.append(f"It cost ${report.usage.cost:,.2f}.")
        if report.awaits_a_person:
            parts.append("Next: relay review --each")
        self.send(" ".join(parts))

    def plain(self, text: str) -> str:
        """Return the first line of someone's text, with no secret, mention, markup or link."""
        line = secrets.redact_freely(self._hide(text)).strip().partition("\n")[0]
        line = "".join(char if char.isprintable() else " " for char in line)[:_LONGEST_TITLE]
        # Each service has its own escapes, but none acts on a character's full-width twin.
        line = _ACTIVE.sub(lambda match: chr(ord(match[0]) + _TO_FULL_WIDTH), line)
        return re.sub(r"\.(?=[^\W\d])", f".{_WORD_JOINER}", line)  # Or a domain becomes a link.
