"""What a coding tool's own output or transcript says about one of its sessions."""

import time
from dataclasses import dataclass, field
from typing import Literal

# "budget" is the tool's own cap on cost, and "untrusted" its refusal to work in the folder.
# "unserved" is a model that does not exist, or an account that may not use the model or the tool.
Cause = Literal["limit", "outage", "login", "unserved", "untrusted", "overflow", "budget", "other"]


@dataclass(frozen=True)
class ToolError:
    """Why the tool gave up, from its own error event and never from the model's words."""

    cause: Cause
    message: str
    # When a limit lifts, in seconds since 1970, if the tool says.
    resets_at: float | None = None


@dataclass
class Call:
    """A shell command that the agent ran, or another use of one of its tools."""

    text: str
    # "finished" means only that the tool reported no failure: some do not give exit codes.
    outcome: Literal["unanswered", "finished", "failed"] = "unanswered"
    exit_code: int | None = None
    # The end of what it printed, if it failed.
    output: str = ""


@dataclass(frozen=True)
class Step:
    """One line of the agent's own plan. The status is in the tool's words, such as "pending"."""

    text: str
    status: str


@dataclass
class Account:
    """What is known of one session, in a bounded size. A count that is None was not reported.

    Lists hold the newest items, oldest first. Only the error's message has had secrets removed.
    """

    session: str = ""
    # Whether the newest event was the one with which the tool closes a turn.
    has_ended: bool = False
    error: ToolError | None = None
    # Whether the tool has met a limit, and may now wait for hours without a word.
    is_stalled: bool = False
    # Input, cached or not, and output.
    tokens: int | None = None
    cost: float | None = None
    last_words: str = ""
    edited: list[str] = field(default_factory=list)
    # What the user asked for.
    requests: list[str] = field(default_factory=list)
    # What the agent wrote when its context was last compacted.
    summary: str = ""
    plan: list[Step] = field(default_factory=list)
    commands: list[Call] = field(default_factory=list)
    failures: list[Call] = field(default_factory=list)
    # Whether the tool has exited, so that nothing more will be added.
    is_final: bool = False
    # When the reading began. It tells apart the attempts of a program that has no session ids.
    opened: float = field(default_factory=time.time, compare=False)

    @property
    def has_acted(self) -> bool:
        return bool(self.edited or self.commands)

    @property
    def has_worked(self) -> bool:
        """Words that come just before an error are often only about that error."""
        return self.has_acted or (bool(self.last_words) and self.error is None)
