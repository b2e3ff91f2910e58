"""Make many changes to a long document without reading all of it for each.

The stretches that the changes cannot affect are cut out, the changes are made to the short text
that is left, and the stretches are put back. The result is the same, byte for byte, as long as
`_needed_tasks` and `_needed_records` keep all that `merge.py` looks at.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from relay.documents import dialect
from relay.documents.markdown import Markdown, crlf_surplus, hiding_marks
from relay.documents.records import Records
from relay.documents.tasks import TaskList

D = TypeVar("D", bound=Markdown)

# For so few changes, a shorter excerpt saves less than it costs.
_FEW_CHANGES = 4

# The offsets at which a stretch of text starts and ends.
_Span = tuple[int, int]


@dataclass(frozen=True)
class DocumentChange(Generic[D]):
    """An edit of a document. `sources` hold every task or record that it adds, alters or drops."""

    apply: Callable[[D], D]
    sources: tuple[D, ...]


def apply_in_turn(document: D, changes: Sequence[DocumentChange[D]]) -> D:
    """The document after each of the changes, one after another."""
    if not changes:
        return document
    sources = [source for change in changes for source in change.sources]
    excerpt = _Excerpt(document, _spans_to_cut(document, sources))

    short = excerpt.document
    if len(changes) <= _FEW_CHANGES:
        for change in changes:
            short = change.apply(short)
    else:
        # The excerpt grows with the number of changes, so each half gets a shorter one of its own.
        half = len(changes) // 2
        short = apply_in_turn(short, changes[:half])
        short = apply_in_turn(short, changes[half:])
    return excerpt.restored(short)


class _Excerpt(Generic[D]):
    """A document in which one line stands in for each stretch that was cut out."""

    def __init__(self, whole: D, spans: Sequence[_Span]) -> None:
        self._whole = whole
        # Each stand-in, with the text that it stands for.
        self._cuts: list[tuple[str, str]] = []

        # No file has a NUL, but the excerpt of an excerpt needs a mark of its own.
        mark = "\0"
        while mark in whole.text:
            mark += "\0"

        pieces = []
        position = 0
        for start, end in spans:
            cut = whole.text[start:end]
            stand_in = f"{mark}\n"
            if isinstance(whole, TaskList):
                stand_in = _label_like(cut) + stand_in
            self._cuts.append((stand_in, cut))
            pieces += [whole.text[position:start], stand_in]
            position = end
        text = "".join(pieces) + whole.text[position:]

        surplus = whole.crlf_surplus_cut_out + crlf_surplus(whole.text) - crlf_surplus(text)
        self.document = replace(whole, text=text, crlf_surplus_cut_out=surplus)

    def restored(self, edited: D) -> D:
        """The edited excerpt, with all that was cut out back in its place."""
        pieces = []
        position = 0
        for stand_in, cut in self._cuts:
            start = edited.text.index(stand_in, position)
            pieces += [edited.text[position:start], cut]
            position = start + len(stand_in)
        return replace(self._whole, text="".join(pieces) + edited.text[position:])


def _label_like(tasks: str) -> str:
    """A label in the language of these tasks, since a list's first label decides its language."""
    language = TaskList(tasks, default_language="").language
    if not language:
        return ""
    return f"- {dialect.word('Notes', language)}: "


def _spans_to_cut(document: Any, sources: Sequence[Any]) -> list[_Span]:
    if isinstance(document, TaskList):
        starts, needed = _needed_tasks(document, sources)
    else:
        starts, needed = _needed_records(document, sources)

    spans = []
    for first, last in _runs_without(needed, count=len(starts)):
        # An indented task may belong to the one above it.
        while first < last and document.text[starts[first]] in " \t":
            first += 1
        # The first and the last stay, so that whatever is put next to them finds its place.
        if first + 1 < last:
            spans.append((starts[first + 1], starts[last]))
    return spans


def _runs_without(needed: set[int], count: int) -> Iterator[tuple[int, int]]:
    """The first and last of each run of the numbers below `count` that has no needed one."""
    first = 0
    for number in sorted(needed | {count}):
        if first < number:
            yield first, number - 1
        first = number + 1


def _needed_tasks(tasks: TaskList, sources: Sequence[TaskList]) -> tuple[list[int], set[int]]:
    """Return where each task starts, and the positions of those that must stay."""
    numbers = tasks.numbers_by_offset()
    starts = list(numbers)

    # A merge also mends an id that is used twice, and the tasks that wait for it.
    wanted = {number for number, uses in Counter(numbers.values()).items() if uses > 1}
    for source in sources:
        wanted.update(number for _, number in source.mentions())

    offsets = [offset for offset, number in tasks.mentions() if number in wanted]
    offsets += [heading.end() for heading in re.finditer("\n#", tasks.text)]
    offsets += hiding_marks(tasks.text)
    return starts, _positions_of(offsets, starts)


def _needed_records(
    document: Records[Any], sources: Sequence[Records[Any]]
) -> tuple[list[int], set[int]]:
    """Where each block starts, and the positions in that list of those that must stay."""
    if any(hiding_marks(source.text) for source in sources):
        return [], set()  # A new comment or code fence could swallow any record: cut nothing.

    changed = [record for source in sources for record in source]
    names = {record.name for record in changed}
    hints = {record.name_hint for record in changed}
    # A new record goes above the first that is no newer. These times have yet to meet theirs.
    times = sorted(record.time_key for record in changed)

    blocks = list(document.blocks())
    starts = [start for start, _ in blocks]
    needed = _positions_of(hiding_marks(document.text), starts)
    for position, (start, block) in enumerate(blocks):
        record = document.read(block, start)
        if record is None or (record.name_hint in hints and record.name in names):
            needed.add(position)
        elif position not in needed:
            while times and record.time_key <= times[-1]:
                times.pop()
                needed.add(position)
    return starts, needed


def _positions_of(offsets: Sequence[int], starts: Sequence[int]) -> set[int]:
    """Which of the pieces that begin at `starts` hold these offsets; -1 is above the first."""
    return {bisect_right(starts, offset) - 1 for offset in offsets}
