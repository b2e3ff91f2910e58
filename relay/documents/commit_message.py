"""A commit message, in its author's words or in the form of Conventional Commits."""

import re
import textwrap
from typing import NamedTuple

_TYPES = "build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test"
# The groups: the type, any scope and `!`, and the description.
_TYPED = re.compile(rf"({_TYPES})((?:\([^()]+\))?!?):\s*(.+)", re.IGNORECASE)
# relay does not guess at `feat` or `fix`, since tools publish releases for those.
_DEFAULT_TYPE = "chore"
_BODY_WIDTH = 72
# commitlint's limit. Only a word that is longer than this is split.
_LONGEST_LINE = 100


class CommitMessage(NamedTuple):
    """A commit's message, before it is worded for a project.

    `words` is the subject, and any body below it. `trailers` maps names, less `Relay-`.
    """

    words: str
    trailers: dict[str, str]

    @property
    def has_type(self) -> bool:
        return _TYPED.match(self.words) is not None

    def as_written(self) -> str:
        subject, _, body = self.words.partition("\n")
        return self._joined(subject, body)

    def conventional(self, width: int) -> str:
        """Return the message with a typed subject of at most `width` characters, wrapped."""
        subject, _, body = self.words.partition("\n")
        prefix, description = f"{_DEFAULT_TYPE}: ", subject
        if typed := _TYPED.match(subject):
            prefix, description = f"{typed[1].lower()}{typed[2]}: ", typed[3]

        header = prefix + _without_a_capital(description.strip())
        if len(header) > width:
            header = _cut(header, width, keep=len(prefix))
            body = f"{subject}\n\n{body.strip()}"
        header = header.rstrip(". ")
        if len(header) < len(prefix):  # The description was nothing but full stops.
            header = f"{prefix}hand over"
        return self._joined(header, _wrapped(body))

    def _joined(self, subject: str, body: str) -> str:
        lines = [f"Relay-{name}: {value}" for name, value in self.trailers.items() if value]
        paragraphs = (subject.strip(), body.strip(), "\n".join(lines))
        return "\n\n".join(filter(None, paragraphs)) + "\n"


def _without_a_capital(description: str) -> str:
    """Return a description that does not begin with a capital.

    commitlint rejects a description that begins with a capital, unless that is quoted.
    """
    first_word, space, rest = description.partition(" ")
    if not first_word[:1].isupper():
        return description
    if first_word[1:] == first_word[1:].lower() and not re.search(r"\d|[._/]\w", first_word):
        return description[0].lower() + description[1:]
    # A name such as API, T004 or Cargo.toml keeps its spelling.
    name = first_word.rstrip(".,:")
    return f"`{name}`{first_word[len(name) :]}{space}{rest}"


def _cut(header: str, width: int, *, keep: int) -> str:
    """Shorten at the end of a word, if there is one after the first `keep` characters."""
    last_space = header.rfind(" ", keep, width)
    if last_space == -1:
        return header[: width - 1] + "…"
    return header[:last_space] + "…"


def _wrapped(body: str) -> str:
    lines = []
    for line in body.split("\n"):
        if len(line) <= _BODY_WIDTH:
            lines.append(line)
            continue
        pieces = textwrap.wrap(line, _BODY_WIDTH, break_long_words=False, break_on_hyphens=False)
        for piece in pieces:
            lines += textwrap.wrap(piece, _LONGEST_LINE)
    return "\n".join(lines)
