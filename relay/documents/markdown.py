"""What the Markdown documents share: hidden regions, fields, times and line ends."""

import re
import sys
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timezone
from functools import cached_property
from typing import NamedTuple

from relay.documents import dialect

# Text pasted from a web page, or typed in Chinese, has other spaces.
SPACE = r"[ \t\u00a0\u3000]"
DATE = r"\d{4}[-/.年] ?\d{1,2}[-/.月] ?\d{1,2}日?"
TIME = rf"{DATE}(?:[ T\u00a0]+\d{{1,2}}[:：]\d\d(?::\d\d)?(?:Z| UTC)?)?"

_OPENER = re.compile(r"^[ \t]*(<!--|`{3,}(?=[^`\n]*$)|~{3,})", re.MULTILINE)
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
    text: str
    default_language: str = "en"

    @cached_property
    def newline(self) -> str:
        return newline_of(self.text)

    def line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def matches(
        self, pattern: re.Pattern[str], start: int = 0, end: int = sys.maxsize
    ) -> Iterator[re.Match[str]]:
        """Matches that begin outside code fences and HTML comments."""
        return self._visible(pattern.finditer(self.text, start, end))

    def lines(self, pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
        """The same for a pattern that has a newline for its `^`, which is far quicker to find.

        A match's start is that of its line. Its other offsets are one too high.
        """
        return self._visible(pattern.finditer(f"\n{self.text}"))

    def headings(self) -> Iterator[re.Match[str]]:
        return self.matches(_HEADING)

    def inserted(self, offset: int, block: str, *, spaced: bool = False) -> str:
        """The text with a block put at the start of a line, in the file's own line ends."""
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
        if not (edges := self._hidden_edges):
            return matches
        return (match for match in matches if bisect_right(edges, match.start()) % 2 == 0)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    @cached_property
    def _hidden_edges(self) -> list[int]:
        """Where hidden regions start and end. One that is never closed hides nothing."""
        edges: list[int] = []
        unclosed: set[str] = set()
        if not any(opener in self.text for opener in ("<!--", "```", "~~~")):
            return edges
        position = 0
        while opener := _OPENER.search(self.text, position):
            position, mark = opener.end(), opener[1]
            if mark in unclosed:
                continue
            closer = "-->" if mark == "<!--" else rf"\n[ \t]*{mark}{mark[0]}*[ \t]*\r?$"
            if closed := re.compile(closer, re.MULTILINE).search(self.text, position):
                edges += [opener.end(), position := closed.end()]
            else:
                unclosed.add(mark)
        return edges


def newline_of(text: str) -> str:
    return "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"


def read_fields(block: str, *, wrapped: bool = False) -> list[Field]:
    """The fields below a block's first line, which itself is the field with no label.

    With `wrapped`, any indented line continues a value, as people write it by hand.
    """
    lines = block.split("\n")
    found: list[tuple[str, list[str], int]] = [("", [""], 0)]
    visible = _visible_lines(block) if "<!--" in block or "```" in block else None
    for number, line in enumerate(lines[1:], 1):
        stripped = line.strip()
        if not stripped or (visible is not None and number not in visible):
            continue
        _, value, first = found[-1]
        adjacent = number == first + len(value)
        if adjacent and stripped[0] == ">":
            value.append(stripped[1:].removeprefix(" "))
        elif adjacent and wrapped and first and line[0] in " \t":
            value.append(stripped)
        elif match := _FIELD.match(line):
            found.append((dialect.canonical(match[1]), [match[2].strip()], number))
    return [
        Field(label, "\n".join(value), first, first + len(value) - 1)
        for label, value, first in found
    ]


def _visible_lines(block: str) -> set[int]:
    document = Markdown(block)
    return {document.line_at(line.start()) - 1 for line in document.matches(re.compile("(?m)^"))}


def continued(lead: str, value: str) -> str:
    """A line and its value. Further lines are quoted, so that they can never be structure."""
    first, *rest = value.split("\n")
    return "".join(
        f"{line}".rstrip() + "\n" for line in (lead + first, *(f"  > {r}" for r in rest))
    )


def parse_time(text: str) -> datetime | None:
    if not (found := re.search(TIME, text)):
        return None
    numbers = [*map(int, re.findall(r"\d+", found[0])), 0, 0]
    year, month, day, hour, minute = numbers[:5]
    try:
        return datetime(year, month, day, hour, minute, tzinfo=timezone.utc)
    except ValueError:
        return None


def now() -> str:
    return f"{datetime.now(timezone.utc):%Y-%m-%d %H:%M}"


def today() -> str:
    return now()[:10]
