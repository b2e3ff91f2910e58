"""What all the jobs of one run share."""

import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from relay.caching import cached_property
from relay.engines.result import Result
from relay.engines.run.availability import Availability
from relay.engines.run.base_branch import BaseBranch
from relay.engines.run.budget import Budget
from relay.engines.run.chronicle import Chronicle
from relay.engines.run.messages import Messages
from relay.engines.run.options import Options
from relay.engines.run.report import Stopped
from relay.engines.run.turns import Turns
from relay.errors import MachineFault
from relay.state.deadline import Waiting
from relay.state.known_secrets import known_secrets
from relay.state.project import Project

if TYPE_CHECKING:
    from relay.engines.pull_requests.sync import Sync


class Display(Protocol):
    """Where a run says what it is doing. Any thread may call it."""

    def event(self, text: str) -> None:
        """Show a line about something that has happened."""

    def jobs(self, lines: list[str]) -> None:
        """Show what each job is doing now."""


@dataclass(frozen=True, kw_only=True)
class FrontEnd:
    """What the command lends to a run. Setting `interrupted` ends the run in good order."""

    display: Display
    # For prompts, which hold results just as an agent would see them printed.
    as_text: Callable[[Result], str]
    interrupted: threading.Event = field(default_factory=threading.Event)


class Run:
    """The state that all the jobs of one run share. `root` is the main checkout's project."""

    def __init__(self, root: Path, options: Options, front_end: FrontEnd) -> None:
        self.id = os.urandom(6).hex()
        self.root = root
        self.options = options
        self.front_end = front_end
        self.availability = Availability(options.every_agent, options.settings.retry_minutes)
        self.budget = Budget(options)
        self.lease_seconds = self.project().manifest.ttl_minutes * 60
        self.turns = Turns()
        self.base = BaseBranch(root, self.turns)
        self.notices: list[str] = []
        # A fault of the machine that every task would meet.
        self.fault: MachineFault | None = None
        # Why the pull requests of earlier runs could not all be seen to.
        self.forge_problem = ""
        self.known_secrets = known_secrets(self.project())
        self.chronicle = Chronicle(self.id, self.budget, self.availability, self.without_secrets)
        self.messages = Messages(self.availability, self.without_secrets)
        self.base_name = self._branch()
        self._sync_lock = threading.Lock()

    def project(self) -> Project:
        """Return the main checkout as it is now. A `Project` keeps what it has once read."""
        return Project(self.root)

    def say(self, text: str) -> None:
        self.front_end.display.event(self.without_secrets(text))

    def notify(self, text: str) -> None:
        """Say something now, and again in the report."""
        self.notices.append(text)
        self.say(f"Note: {text}")

    def without_secrets(self, text: str) -> str:
        return self.known_secrets.redact(text)

    @cached_property
    def sync(self) -> "Sync":
        """What `relay pr` does. It is kept, since a forge's client remembers what it has read."""
        from relay.engines.pull_requests.sync import Sync

        return Sync(self.project())

    def sync_pull_request(self, task: str) -> str:
        """Do what `relay pr` does for one task. Return what went wrong, if anything did."""
        with self._sync_lock:
            problem = self.sync.one(task)
            self.notices += self.sync.notices
        return self.without_secrets(problem)

    def must_stop(self) -> Stopped | None:
        """Return why no agent may work any longer, or None if they may."""
        if self.front_end.interrupted.is_set():
            return "interrupted"
        return "machine" if self.fault else self.budget.cap_reached()

    def may_not_begin(self) -> Stopped | None:
        """Return why no new attempt may begin, or None if one may.

        A change of branch is a reason, since a claim takes whatever is checked out for its base.
        """
        if self.has_left_its_branch():
            return "branch-changed"
        return self.must_stop()

    def has_left_its_branch(self) -> bool:
        return self._branch() != self.base_name

    def _branch(self) -> str:
        checkout = self.project().checkout
        return checkout.branch if checkout else ""

    def sleep_towards(self, moment: float) -> None:
        """Wait for a second at most, and less if that time comes or the run is interrupted."""
        self.front_end.interrupted.wait(min(1, max(0, moment - time.time())))

    def waiting(self, progress: Callable[[str], None]) -> Waiting:
        """Return a `Waiting` that reports progress, and stops the tests at an interruption."""

        def report(message: str) -> None:
            if self.front_end.interrupted.is_set():
                raise KeyboardInterrupt
            progress(message)

        return Waiting(progress=report)
