"""What the Markdown documents share: hidden regions, fields, times and line ends."""

import re
import sys
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import NamedTuple

from relay.caching import cached_property
from relay.documents import dialect

# Text pasted from a web page, or typed in Chinese, has other spaces.
SPACE = r"[ \t\u00a0\u3000]"
DATE = r"\d{4}[-/.年] ?\d{1,2}[-/.月] ?\d{1,2}日?"
TIME = rf"{DATE}(?:[ T\u00a0]+\d{{1,2}}[:：]\d\d(?::\d\d)?(?:Z| UTC)?)?"

# What opens an HTML comment or a code fence. Backticks that close on their line are no fence.
_OPENER = re.compile(r"\n[ \t]*(<!--|`{3,}(?=[^`\n]*$)|~{3,})", re.MULTILINE)
# `Label: value`, perhaps after a bullet, perhaps with the label in bold.
_FIELD = re.compile(r"\s*(?:[-*+]\s+)?\**([^\s:：>*][^:：*]{0,30}?)\**\s?[:：]\**(.*)")
_HEADING = re.compile(rf"^#{{1,6}}{SPACE}+([^\r\n]*)", re.MULTILINE)


class Field(NamedTuple):
    """A `Label: value` line and its continuation lines, as line numbers within a block."""

    label: str
    value: str
    first: int
    last: int


@dataclass(frozen=True)
class Markdown:
    """A Markdown text, searched without its hidden regions: code fences and HTML comments."""

    text: str
    default_language: str = "en"
    # For an excerpt, which must write the line ends of the whole document.
    crlf_surplus_cut_out: int = 0

    @cached_property
    def newline(self) -> str:
        if crlf_surplus(self.text) + self.crlf_surplus_cut_out > 0:
            return "\r\n"
        return "\n"

    def line_at(self, offset: int) -> int:
        """The number, from 1, of the line that holds an offset."""
        return bisect_right(self._line_starts, offset)

    def matches(
        self, pattern: re.Pattern[str], start: int = 0, end: int = sys.maxsize
    ) -> Iterator[re.Match[str]]:
        """Matches that begin outside code fences and HTML comments."""
        return self._visible(pattern.finditer(self.text, start, end))

    def lines(self, pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
        """Like `matches`, for a pattern that starts with a newline, which is far quicker than `^`.

        The text is searched with a newline put before it. So a match's start is the offset of its
        line, and its other offsets are one too high.
        """
        return self._visible(pattern.finditer(f"\n{self.text}"))

    def headings(self) -> Iterator[re.Match[str]]:
        return self.matches(_HEADING)

    def inserted(self, offset: int, block: str, *, spaced: bool = False) -> str:
        """The text with a block put at the start of a line, in the file's own line ends.

        With `spaced`, a blank line parts the block from the text on either side.
        """
        before, after = self.text[:offset], self.text[offset:]
        block = block.replace("\r\n", "\n")
        if before and not before.endswith("\n"):
            before += self.newline
        if spaced and before and not before.endswith(("\n\n", "\n\r\n")):
            block = f"\n{block}"
        if spaced and after and not after.startswith(("\n", "\r\n")):
            block += "\n"
        return before + block.replace("\n", self.newline) + after

    def _visible(self, matches: Iterator[re.Match[str]]) -> Iterator[re.Match[str]]:
        edges = self._hidden_edges
        if not edges:
            return matches
        # Starts and ends alternate, so a visible offset has an even number of edges before it.
        return (match for match in matches if bisect_right(edges, match.start()) % 2 == 0)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0] + [match.end() for match in re.finditer("\n", self.text)]

    @cached_property
    def _hidden_edges(self) -> list[int]:
        """Where hidden regions start and end. One that is never closed hides nothing."""
        edges: list[int] = []
        # Remembered so that many unclosed openers do not each search to the end of the text.
        never_closed = set()
        for start, end, mark in _openers(self.text):
            is_hidden = edges and start < edges[-1]
            if is_hidden or mark in never_closed:
                continue
            if closer := _closer_of(mark).search(self.text, end):
                edges += [end, closer.end()]
            else:
                never_closed.add(mark)
        return edges


def hiding_marks(text: str) -> list[int]:
    """The offsets of all that could open or close a code fence or an HTML comment."""
    openers = [start for start, _, _ in _openers(text)]
    return openers + [closer.start() for closer in re.finditer("-->", text)]


def _openers(text: str) -> Iterator[tuple[int, int, str]]:
    """Yield the line's start, the end and the mark of each fence or comment that opens."""
    # As in `Markdown.lines`, the newline put in front makes a match's end one too high.
    for opener in _OPENER.finditer(f"\n{text}"):
        yield opener.start(), opener.end() - 1, opener[1]


def _closer_of(mark: str) -> re.Pattern[str]:
    if mark == "<!--":
        return re.compile("-->")
    # A fence is closed by a line of at least as many of the same character.
    return re.compile(rf"\n[ \t]*{mark}{mark[0]}*[ \t]*\r?$", re.MULTILINE)


def newline_of(text: str) -> str:
    """The line end that most of a text's lines have."""
    if crlf_surplus(text) > 0:
        return "\r\n"
    return "\n"


def crlf_surplus(text: str) -> int:
    """How many more lines end in CRLF than in LF alone."""
    return text.count("\r\n") * 2 - text.count("\n")


def end_of_line(text: str, offset: int) -> int:
    """The offset just past the line that holds `offset`, with its line end."""
    line_feed = text.find("\n", offset)
    if line_feed == -1:
        return len(text)
    return line_feed + 1


def read_fields(block: str, *, wrapped: bool = False) -> list[Field]:
    """The fields below a block's first line, which itself is the field with no label.

    A quoted line continues the value above it. With `wrapped`, so does any indented line, as
    people write it by hand.
    """
    visible = None
    if "<!--" in block or "```" in block:
        visible = _visible_lines(block)

    fields = []
    # The field that is being read, and the number of its first line.
    label, value_lines, first = "", [""], 0
    for number, line in enumerate(block.split("\n")[1:], 1):
        stripped = line.strip()
        if not stripped or (visible is not None and number not in visible):
            continue
        last = first + len(value_lines) - 1
        is_adjacent = number == last + 1
        if is_adjacent and stripped[0] == ">":
            value_lines.append(stripped[1:].removeprefix(" "))
        elif is_adjacent and wrapped and first > 0 and line[0] in " \t":
            value_lines.append(stripped)
        elif match := _FIELD.match(line):
            fields.append(Field(label, "\n".join(value_lines), first, last))
            label = dialect.canonical(match[1])
            value_lines = [match[2].strip()]
            first = number

    last = first + len(value_lines) - 1
    fields.append(Field(label, "\n".join(value_lines), first, last))
    return fields


def find_field(fields: list[Field], label: str) -> Field | None:
    for field in fields:
        if field.label == label:
            return field
    return None


def _visible_lines(block: str) -> set[int]:
    """The numbers, from 0, of the lines that are outside code fences and comments."""
    document = Markdown(block)
    line_starts = document.matches(re.compile("^", re.MULTILINE))
    return {document.line_at(line.start()) - 1 for line in line_starts}


def continued(lead: str, value: str) -> str:
    """Return a lead and its value as lines.

    The value's further lines are quoted, so they can never be structure.
    """
    first_line, *further_lines = value.split("\n")
    text = (lead + first_line).rstrip() + "\n"
    return text + "".join(map(quoted_line, further_lines))


def quoted_line(line: str) -> str:
    """A line that continues the value above it."""
    return f"  > {line}".rstrip() + "\n"


def parse_time(text: str) -> datetime | None:
    """The first time in a text, as UTC. A date alone means midnight."""
    match = re.search(TIME, text)
    if match is None:
        return None
    year, month, day, *clock = map(int, re.findall(r"\d+", match[0]))
    hour, minute = clock[:2] or (0, 0)
    try:
        return datetime(year, month, day, hour, minute, tzinfo=timezone.utc)
    except ValueError:
        return None


def now() -> str:
    return f"{datetime.now(timezone.utc):%Y-%m-%d %H:%M}"


def today() -> str:
    return now()[: len("YYYY-MM-DD")]
