"""The steps that a scripted model can take. Each answers one request from a coding client."""

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True, kw_only=True)
class Reply:
    """What every answer has: words that come before any tool call, and the tokens it reports."""

    saying: str = ""
    input_tokens: int = 1000
    output_tokens: int = 100


@dataclass(frozen=True)
class Say(Reply):
    """Say something and call no tool, which ends the client's turn."""

    text: str


@dataclass(frozen=True)
class Write(Reply):
    """Write a file with the client's own tool. A relative path starts at the client's folder."""

    path: str
    content: str


@dataclass(frozen=True)
class Run(Reply):
    """Run a command with the client's own shell tool."""

    command: str


@dataclass(frozen=True)
class CallRelay(Reply):
    """Call a tool of the MCP server named `relay`, such as `relay_note`."""

    tool: str
    arguments: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class CallTool(Reply):
    """Call a tool by the name that this client gives it."""

    tool: str
    arguments: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Hang:
    """Leave the request unanswered until the server closes."""


@dataclass(frozen=True)
class Fail:
    """Refuse this request and every later one, since clients retry. A new script ends it."""

    kind: Literal["usage limit", "401", "500"]
    resets_in_seconds: int = 3 * 60 * 60


Step = Reply | Hang | Fail
