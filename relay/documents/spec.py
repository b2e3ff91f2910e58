"""SPEC.md: the acceptance criteria that tasks are planned from."""

import re
from typing import NamedTuple

from relay.caching import cached_property
from relay.documents.markdown import Markdown

_SECTION = re.compile(r"(?i)\b(acceptance|success)\s+criteria\b|^\W*acceptance\W*$|验收")
_LINE = re.compile(r"^.*$", re.MULTILINE)
# The groups: the indent, any checkbox's mark, and the text.
_ITEM = re.compile(r"(\s*)(?:[-*+•]\s+|\d{1,9}[.)]\s+|\d{1,9}、\s*)(?:\[([ xX~-])\]\s+)?(\S.*)")
_NOT_PROSE = re.compile(r"\s*(#|<!--|```|~~~|\||[-=*_ ]{3,}$)")


class Criterion(NamedTuple):
    """One thing that must be true. `number` counts from 1."""

    number: int
    text: str
    is_ticked: bool = False


class Spec(Markdown):
    """The text of SPEC.md."""

    @cached_property
    def criteria(self) -> list[Criterion]:
        """The items of the list under their heading; with no list there, each line."""
        lines = self._lines_of_the_section()
        items = _list_items(lines) or [("", line) for line in lines if line.strip()]
        found: dict[str, Criterion] = {}
        for mark, words in items:
            text = " ".join(re.sub(r"<!--.*?-->", "", words).split())
            criterion = Criterion(len(found) + 1, text, is_ticked=mark.lower() == "x")
            found.setdefault(plain_words(text), criterion)
        return list(found.values())

    @property
    def has_prose(self) -> bool:
        """Whether it says anything, beyond a template's headings and comments."""
        return any(
            line[0].strip() and not _NOT_PROSE.match(line[0]) for line in self.matches(_LINE)
        )

    def linked_by(self, words: str) -> Criterion | None:
        """The criterion with these very words. One more, such as "never", makes it another."""
        return self._by_words.get(plain_words(words))

    def meant_by(self, words: str) -> list[Criterion]:
        """The criteria that have these very words or, failing that, that contain them."""
        if criterion := self.linked_by(words):
            return [criterion]
        wanted = plain_words(words)
        return [one for text, one in self._by_words.items() if wanted and wanted in text]

    @cached_property
    def _by_words(self) -> dict[str, Criterion]:
        return {plain_words(criterion.text): criterion for criterion in self.criteria}

    def _lines_of_the_section(self) -> list[str]:
        """Return the lines under the criteria's heading, with blanks for what is no prose."""
        lines: list[str] = []
        level = 0
        for match in self.matches(_LINE):
            line = match[0].rstrip()
            depth = len(line) - len(line.lstrip("#"))
            if depth and depth <= level:
                level = 0
            if depth and not level and _SECTION.search(line[depth:]):
                level = depth
            if level:
                lines.append("" if _NOT_PROSE.match(line) else line)
        return lines


def _list_items(lines: list[str]) -> list[tuple[str, str]]:
    """Each item's mark and text, with its wrapped lines and the items nested in it."""
    items: list[tuple[str, str]] = []
    top_indent, follows_an_item = None, False
    for line in lines:
        item = _ITEM.fullmatch(line)
        if item and (top_indent is None or len(item[1].expandtabs()) < top_indent + 2):
            top_indent = len(item[1].expandtabs())
            items.append((item[2] or "", item[3]))
            follows_an_item = True
        elif line and items and (follows_an_item or line[0].isspace()):
            mark, text = items[-1]
            items[-1] = (mark, f"{text} {line}")
        else:
            follows_an_item = False
    return items


def plain_words(text: str) -> str:
    """Return the text without what a formatter or a typist would change."""
    return " ".join(re.sub(r"[*_`\\]", "", text).casefold().split()).rstrip(".。")
