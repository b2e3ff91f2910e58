"""What a coding tool's own output or transcript says about one of its sessions."""

from dataclasses import dataclass, field
from typing import Literal

# "budget" is the tool's own cap on cost, and "untrusted" its refusal to work in the folder.
Cause = Literal["limit", "outage", "login", "untrusted", "overflow", "budget", "other"]


@dataclass(frozen=True)
class ToolError:
    """Why the tool gave up, from its own error event and never from the model's words."""

    cause: Cause
    message: str
    # When a limit lifts, in seconds since 1970, if the tool says.
    resets_at: float | None = None


@dataclass
class Account:
    """It stays small however long the session was. A count that is None was not reported."""

    session: str = ""
    # Whether the newest event was the one with which the tool closes a turn.
    has_ended: bool = False
    error: ToolError | None = None
    tokens: int | None = None
    cost: float | None = None
    last_words: str = ""
    edited: list[str] = field(default_factory=list)
