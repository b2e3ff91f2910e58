"""The list items and checkboxes of a Markdown file, in all the ways that people type them."""

import re
import textwrap
from dataclasses import dataclass, field

from relay.documents.foreign.statuses import state_named
from relay.documents.markdown import Markdown

# Any space that does not end a line, and the invisible ones that come with pasted text.
_SPACE = r"(?:[^\S\r\n]|[\u200b\ufeff])"
_LINE = re.compile(r"^[^\r\n]*", re.MULTILINE)
# Such as 2.1. Without a dot after it, it is a bullet only before a box.
_BARE_NUMBER = r"\d{1,9}(?:\.\d{1,9})+(?= \[)"
_LEAD = re.compile(
    # A `>` counts only at the margin. Further in, it is how relay writes a note's lines.
    rf"(?P<quote>(?:> ?)*)(?P<indent>{_SPACE}*)"
    rf"(?P<heading>#{{1,6}}{_SPACE}+)?"
    rf"(?P<bullet>(?:[-*+•◦▪\u2013—]|\d{{1,9}}(?:\.\d{{1,9}})*[.)、]|{_BARE_NUMBER})"
    rf"(?:{_SPACE}+|(?=\[)))*"
)
_BOX = re.compile(
    r"(?:\\?[\[【\uff3b](?P<mark>[^\[\]】\uff3d\\]{0,12})\\?[\]】\uff3d]|(?P<symbol>[☐☑☒])\ufe0f?)"
    rf"(?P<star>\\?\*(?={_SPACE}|\d))?{_SPACE}*"
)
_SYMBOLS = {"☐": " ", "☑": "x", "☒": "x"}
_RULE = re.compile(r"\s*(?:[-*_=] *){3,}$")


@dataclass(eq=False)
class Entry:
    """A line that is a list item, a checkbox or a heading."""

    line: int
    text: str
    # Offsets in the file: of the line, of the text after any bullet and box, and of the line's end.
    start: int
    text_start: int
    end: int
    indent: int
    # What is in its box: " " for an empty one, and None if it has no box.
    mark: str | None
    # Kiro's sign for an optional task: `- [ ]* Title`.
    is_starred: bool
    heading_level: int
    is_quoted: bool
    # The 2 in `2. [ ] Title`.
    bullet_number: str = ""
    # Whether it is in a code fence or an HTML comment.
    is_hidden: bool = False
    parent: "Entry | None" = None
    # The heading above it, unless that is the title of the whole file.
    section: str = ""
    # All the headings that it stands under.
    headings: tuple["Entry", ...] = ()
    # Entries with no prose or heading between them have the same number.
    list_number: int = 0
    lines_below: list[str] = field(default_factory=list)

    @property
    def is_box(self) -> bool:
        return self.mark is not None

    @property
    def detail(self) -> str:
        """What is written under it, less the boxes there and their own detail."""
        return textwrap.dedent("\n".join(self.lines_below)).strip("\n")

    @property
    def ancestors(self) -> list["Entry"]:
        """The entries that it is nested in, nearest first."""
        ancestors = []
        parent = self.parent
        while parent:
            ancestors.append(parent)
            parent = parent.parent
        return ancestors

    @property
    def groups(self) -> list["Entry"]:
        """The headings and the plain list items that it stands under."""
        return [*self.headings, *(each for each in self.ancestors if not each.is_box)]


@dataclass(frozen=True)
class Prose:
    """A line that belongs to no entry."""

    number: int
    text: str
    # The heading above it, if no entry stands between them.
    introduces: Entry | None


def read(document: Markdown) -> list[Entry]:
    """The entries in order. A list item under a box is not one: it is that box's detail."""
    return read_with_prose(document)[0]


def read_with_prose(document: Markdown) -> tuple[list[Entry], list[Prose]]:
    visible = {line.start() for line in document.matches(_LINE)}
    reader = _Reader()
    for number, line in enumerate(_LINE.finditer(document.text), 1):
        entry = _entry(line[0], number, line.start())
        if line.start() in visible:
            reader.take_visible(line[0], number, entry)
        else:
            reader.take_hidden(line[0], entry)
    return reader.entries, reader.prose


class _Reader:
    """Goes down a file line by line, and knows which entries the current line is inside."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.prose: list[Prose] = []
        self._open: list[Entry] = []
        self._headings: tuple[Entry, ...] = ()
        self._section = ""
        self._list_number = 0
        self._follows_blank = True

    def take_hidden(self, line: str, entry: Entry | None) -> None:
        if entry and entry.is_box:
            entry.is_hidden = True
            self.entries.append(entry)
        self._add_detail(line)

    def take_visible(self, line: str, number: int, entry: Entry | None) -> None:
        if not line.strip():
            self._add_detail("")
        elif entry is None:
            self._take_prose(line, number)
        elif entry.heading_level:
            self._take_heading(entry)
        else:
            self._take_list_item(line, entry)
        self._follows_blank = not line.strip()

    def _take_prose(self, line: str, number: int) -> None:
        indent = _width(line[: len(line) - len(line.lstrip())])
        # As in Markdown, a line straight below an item continues it, even with no indent.
        if self._follows_blank or _RULE.match(line) or line.startswith("<!--"):
            self._close_down_to(indent)
        if not self._open:
            self._list_number += 1
            heading = None
            if self._headings and self._headings[-1] is self.entries[-1]:
                heading = self._headings[-1]
            self.prose.append(Prose(number=number, text=line, introduces=heading))
        self._add_detail(line)

    def _take_heading(self, entry: Entry) -> None:
        self._close_down_to(entry.indent)
        self._list_number += 1
        if entry.is_box:
            self._open_entry(entry)
            return
        self.entries.append(entry)
        higher = [each for each in self._headings if each.heading_level < entry.heading_level]
        self._headings = (*higher, entry)
        self._section = ""
        if entry.heading_level > 1:
            self._section = entry.text

    def _take_list_item(self, line: str, entry: Entry) -> None:
        self._close_down_to(entry.indent)
        if not entry.is_box and self._innermost_box():
            self._add_detail(line)
        else:
            self._open_entry(entry)

    def _open_entry(self, entry: Entry) -> None:
        if self._open:
            entry.parent = self._open[-1]
        entry.section = self._section
        entry.headings = self._headings
        entry.list_number = self._list_number
        self._open.append(entry)
        self.entries.append(entry)

    def _close_down_to(self, indent: int) -> None:
        while self._open and self._open[-1].indent >= indent:
            self._open.pop()

    def _innermost_box(self) -> Entry | None:
        # No plain item is opened under a box, so a box can only be last.
        if self._open and self._open[-1].is_box:
            return self._open[-1]
        return None

    def _add_detail(self, line: str) -> None:
        if self._open:
            text = line.lstrip()
            indent = _width(line[: len(line) - len(text)])
            self._open[-1].lines_below.append(" " * indent + text.rstrip())


def _entry(line: str, number: int, start: int) -> Entry | None:
    lead = _LEAD.match(line)
    assert lead is not None  # Each part of it is optional.
    if _RULE.match(line):
        return None

    mark, is_starred, text_start = None, False, lead.end()
    box = _BOX.match(line, lead.end())
    if box and _is_checkbox(box, has_bullet=bool(lead["bullet"])):
        mark = _mark_of(box)
        is_starred = bool(box["star"])
        text_start = box.end()
    elif lead["heading"]:
        text_start = lead.end("heading")
    elif not lead["bullet"] or lead["quote"]:
        return None

    indent = _width(lead["indent"])
    heading_level = (lead["heading"] or "").count("#")
    if heading_level:
        # Left of the margin, so that all that follows is inside it, up to a heading as high.
        indent = heading_level - 7
    return Entry(
        line=number,
        text=line[text_start:].strip(),
        start=start,
        text_start=start + text_start,
        end=start + len(line),
        indent=indent,
        mark=mark,
        is_starred=is_starred,
        heading_level=heading_level,
        is_quoted=bool(lead["quote"]),
        bullet_number=re.sub(r"[^\d.]", "", lead["bullet"] or "").rstrip("."),
    )


def _mark_of(box: re.Match[str]) -> str:
    if box["symbol"]:
        return _SYMBOLS[box["symbol"]]
    # U+FE0F follows a tick that is drawn as an emoji.
    return re.sub("[\ufe0f\u200b]", "", box["mark"]).strip().lower() or " "


def _is_checkbox(box: re.Match[str], *, has_bullet: bool) -> bool:
    """Whether brackets are a checkbox, and not a link, a footnote or a tag such as `[P]`."""
    mark = _mark_of(box)
    if mark != " " and box.string.startswith(("](", "]:"), box.end("mark")):
        return False
    if not has_bullet:
        return len(mark) == 1 and mark in " x-~/✓✔"
    if len(mark) > 1:
        return state_named(mark) is not None
    return mark != "p" and not mark.isdigit()


def _width(indent: str) -> int:
    return len(indent.replace("\u3000", "  ").expandtabs(4))
