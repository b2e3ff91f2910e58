"""What every engine returns."""

from dataclasses import dataclass
from typing import Any, Literal

# "red": checks failed. "held": a person must approve. "uncommitted": git would not commit.
# "running": the work goes on in the background.
ResultStatus = Literal["ok", "red", "held", "refused", "error", "uncommitted", "running"]


@dataclass(frozen=True, kw_only=True)
class Result:
    """The outcome of a command. Each engine's subclass adds its own facts.

    Any status but `ok` comes with a message and a fix. `notices` may come with any.
    """

    status: ResultStatus = "ok"
    message: str = ""
    fix: str = ""
    notices: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return self.status == "ok"


@dataclass(frozen=True)
class Payload(Result):
    """The result of a tool that relay replaces. Its JSON is `data`, and so is its text."""

    data: dict[str, Any]
