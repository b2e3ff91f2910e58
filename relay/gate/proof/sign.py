"""A sign that a line of the product serves the tests rather than the user."""

from dataclasses import dataclass

from relay import secrets
from relay.syntax.source import Source

_LONGEST_QUOTE = 80


@dataclass(frozen=True)
class Sign:
    """`what` says what the line does, as in "senses the test runner"."""

    source: Source
    line: int
    what: str

    @property
    def code(self) -> str:
        return self.source.content.split(b"\n")[self.line - 1].decode(errors="replace").strip()

    def __str__(self) -> str:
        quote = secrets.redact(self.code)[:_LONGEST_QUOTE]
        return f"{self.source.path}:{self.line} {self.what}: `{quote}`"
