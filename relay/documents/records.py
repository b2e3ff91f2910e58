"""Documents made of `## ` records with bulleted fields, newest first: LOG and DECISIONS."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise, takewhile
from typing import Any, Generic, TypeVar

from relay.documents import dialect
from relay.documents.markdown import SPACE, Markdown, continued, read_fields

_BOUNDARY = re.compile(rf"\n(?:##?{SPACE}|<!-- relay:log-archive:)")


@dataclass(frozen=True)
class Record:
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

    @cached_property
    def fields(self) -> list[tuple[str, str]]:
        return [(field.label, field.value) for field in read_fields(self.block, wrapped=True)]

    def values(self, label: str) -> list[str]:
        return [value for name, value in self.fields if name == label and value]

    def value(self, label: str) -> str:
        return next(iter(self.values(label)), "")


def bullets(fields: Iterable[tuple[str, str]], language: str) -> str:
    return "".join(
        continued(f"- {dialect.word(label, language)}: ", value) for label, value in fields if value
    )


R = TypeVar("R", bound=Record)
D = TypeVar("D", bound="Records[Any]")


class Records(Markdown, Generic[R]):
    def __iter__(self) -> Iterator[R]:
        return iter(self.records)

    def read(self, block: str, start: int) -> R | None:
        """The record that a block holds, if it holds one."""
        raise NotImplementedError

    @cached_property
    def records(self) -> list[R]:
        return list(self.lazily())

    def lazily(self) -> Iterator[R]:
        """For a reader that wants only the newest few."""
        found = (self.read(block, start) for start, block in self.blocks())
        return (record for record in found if record is not None)

    def blocks(self) -> Iterator[tuple[int, str]]:
        starts = (match.start() for match in self.lines(_BOUNDARY))
        for start, end in pairwise(chain(starts, [len(self.text)])):
            yield start, self.text[start:end]

    def add(self: D, records: Iterable[Record]) -> D:
        """Put records above the newest one."""
        if not (blocks := "\n".join(f"{record.block.rstrip()}\n" for record in records)):
            return self
        starts = (start for start, block in self.blocks() if not block.startswith("# "))
        top = next(starts, len(self.text))
        return type(self)(self.inserted(top, blocks, spaced=True), self.default_language)

    def add_in_order(self: D, records: Iterable[Record]) -> D:
        """Put each record above the newest one that is no newer. Headings begin with the time."""
        document = self
        for record in reversed(list(records)):
            later = list(takewhile(lambda one: one.block[:19] > record.block[:19], document))  # noqa: B023
            if later:
                text = document.inserted(later[-1].end, f"{record.block.rstrip()}\n", spaced=True)
                document = type(self)(text, self.default_language)
            else:
                document = document.add([record])
        return document

    def replace_all(self: D, edits: Iterable[tuple[Record, str]]) -> D:
        """Put new text in the place of some of this document's records."""
        pieces, position = [], 0
        for record, block in sorted(edits, key=lambda edit: edit[0].start):
            pieces += [self.text[position : record.start], block]
            position = record.end
        return type(self)("".join([*pieces, self.text[position:]]), self.default_language)
