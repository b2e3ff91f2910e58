"""Documents made of `## ` records with bulleted fields, newest first: LOG and DECISIONS."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any, Generic, TypeVar

from relay.caching import cached_property
from relay.documents import dialect
from relay.documents.lint_comments import FOOTER_LINES
from relay.documents.markdown import SPACE, Markdown, continued, read_fields

# A block runs from one heading, one of the log's own comments or the closing one to the next.
_BOUNDARY = re.compile(
    rf"\n(?:##?{SPACE}|<!-- relay:(?:log-archive|folded):|{'|'.join(FOOTER_LINES)})"
)
# How much of a heading is compared to put records in order.
_TIME_PREFIX = len("## 2026-01-31 09:00")


@dataclass(frozen=True)
class Record:
    """A `## ` heading and the text under it, with the offset at which it starts in its file."""

    block: str
    start: int = 0

    @property
    def end(self) -> int:
        return self.start + len(self.block)

    @property
    def identity(self) -> str:
        """The text, whatever its line ends and trailing spaces."""
        return "\n".join(line.rstrip() for line in self.block.rstrip().split("\n"))

    @property
    def name(self) -> str:
        """What stays the same when a person touches the record up."""
        return self.block.partition("\n")[0].rstrip()

    @property
    def name_hint(self) -> str:
        """A key that records with the same name share, and that is quicker to get."""
        return self.name

    @property
    def time_key(self) -> str:
        """The start of the heading, by which records sort in time."""
        return self.block[:_TIME_PREFIX]

    @cached_property
    def fields(self) -> list[tuple[str, str]]:
        return [(field.label, field.value) for field in read_fields(self.block, wrapped=True)]

    def values(self, label: str) -> list[str]:
        return [value for name, value in self.fields if name == label and value]

    def value(self, label: str) -> str:
        """The first value with this label that is not empty, or ""."""
        for name, value in self.fields:
            if name == label and value:
                return value
        return ""


def bullets(fields: Iterable[tuple[str, str]], language: str) -> str:
    """A `- Label: value` line for each field that has a value."""
    text = ""
    for label, value in fields:
        if value:
            text += continued(f"- {dialect.word(label, language)}: ", value)
    return text


R = TypeVar("R", bound=Record)
D = TypeVar("D", bound="Records[Any]")


class Records(Markdown, Generic[R]):
    """A file of records, newest first. An edit returns a new document."""

    def __iter__(self) -> Iterator[R]:
        return iter(self.records)

    def read(self, block: str, start: int) -> R | None:
        """The record that a block holds, if it holds one."""
        raise NotImplementedError

    @cached_property
    def records(self) -> list[R]:
        return list(self.lazily())

    def lazily(self) -> Iterator[R]:
        """The records, each parsed when it is asked for, for a reader of only the newest few."""
        for start, block in self.blocks():
            record = self.read(block, start)
            if record is not None:
                yield record

    def blocks(self) -> Iterator[tuple[int, str]]:
        """The offset and text of each block, whether or not it is a record."""
        starts = (match.start() for match in self.lines(_BOUNDARY))
        for start, end in pairwise(chain(starts, [len(self.text)])):
            yield start, self.text[start:end]

    def add(self: D, records: Iterable[Record]) -> D:
        """Put records above the newest one."""
        blocks = "\n".join(f"{record.block.rstrip()}\n" for record in records)
        if not blocks:
            return self
        return self._with_text(self.inserted(self._top(), blocks, spaced=True))

    def add_in_order(self: D, records: Iterable[Record]) -> D:
        """Put each record at its place in time, above any others of the same time."""
        document = self
        for record in reversed(list(records)):
            newer = document._last_newer_than(record)
            if newer is None:
                document = document.add([record])
            else:
                text = document.inserted(newer.end, f"{record.block.rstrip()}\n", spaced=True)
                document = document._with_text(text)
        return document

    def replace_all(self: D, edits: Iterable[tuple[Record, str]]) -> D:
        """Put new text in the place of some of this document's records."""
        pieces = []
        position = 0
        for record, block in sorted(edits, key=lambda edit: edit[0].start):
            pieces += [self.text[position : record.start], block]
            position = record.end
        pieces.append(self.text[position:])
        return self._with_text("".join(pieces))

    def _top(self) -> int:
        """Where the first block below the file's title starts."""
        for start, block in self.blocks():
            if not block.startswith("# "):
                return start
        return len(self.text)

    def _last_newer_than(self, record: Record) -> R | None:
        """The last of the records at the top that are all newer than this one."""
        last = None
        for existing in self.lazily():
            if existing.time_key <= record.time_key:
                break
            last = existing
        return last

    def _with_text(self: D, text: str) -> D:
        return replace(self, text=text)
