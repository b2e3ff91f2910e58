"""What every engine returns."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Result:
    """Any status but `ok` comes with a message and a fix. `notices` may come with any."""

    status: str = "ok"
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
