"""The prose of TASKS, LOG and DECISIONS: the headings and free text around tasks and records."""

import re
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import NamedTuple

from relay.documents.decisions import Decisions
from relay.documents.lint_comments import footer_start
from relay.documents.log import Log
from relay.documents.markdown import Markdown, end_of_line
from relay.documents.tasks import TaskList

Document = TaskList | Log | Decisions

_NON_BLANK_LINE = re.compile(r"^.*\S.*$", re.MULTILINE)
# Stands for the line above the first, so that text can be inserted "after" it.
_TOP = -1


class ProseLine(NamedTuple):
    """A line of prose, and where it starts in its document."""

    offset: int
    text: str


@dataclass
class _Changes:
    """Their changes to the prose, placed in our version. Lines are counted among prose only."""

    # Which of our lines to remove.
    removed: set[int] = field(default_factory=set)
    # For one of our lines, which of their lines to put after it.
    inserted_after: dict[int, list[int]] = field(default_factory=dict)


def prose(document: Document) -> list[ProseLine]:
    """The non-blank lines that belong to no task or record."""
    lines = []
    position = 0
    for item in document:
        if position < item.start:
            lines += _lines_between(document.text, position, item.start)
        position = item.end
    return lines + _lines_between(document.text, position, len(document.text))


def merge_prose(base: Document, ours: Document, theirs: Document) -> str:
    """Our text, with the changes that the other side made to the prose of `base`."""
    our_prose = prose(ours)
    their_prose = prose(theirs)
    changes = _place_changes(
        base=[line.text for line in prose(base)],
        ours=[line.text for line in our_prose],
        theirs=[line.text for line in their_prose],
    )

    text = ours.text
    new_sections = []
    # From the bottom up, so that each edit leaves the offsets above it valid.
    for number in reversed(range(_TOP, len(our_prose))):
        start = end = 0
        if number != _TOP:
            start = our_prose[number].offset
            end = end_of_line(text, start)

        new_lines = [their_prose[index] for index in changes.inserted_after.get(number, ())]
        block = "".join(_with_blank_line_above(line, theirs.text) for line in new_lines)
        if block.lstrip().startswith(("## ", "<!-- relay:")):
            # A heading or the archive's pointer would capture what follows it, so it goes last.
            new_sections.append(block)
        elif block:
            text = Markdown(text).inserted(end, block)

        if number in changes.removed:
            text = text[:start] + text[end:]

    for block in reversed(new_sections):
        text = Markdown(text).inserted(footer_start(text), block)
    return text


def _lines_between(text: str, start: int, end: int) -> list[ProseLine]:
    matches = _NON_BLANK_LINE.finditer(text[start:end])
    return [ProseLine(start + match.start(), match[0].rstrip()) for match in matches]


def _place_changes(base: list[str], ours: list[str], theirs: list[str]) -> _Changes:
    """Diff `base` against `theirs`, and find where each difference belongs in `ours`."""
    # By position and not by text, since a line such as a code fence can occur many times.
    base_to_ours = _matching_lines(base, ours)
    differences = SequenceMatcher(None, base, theirs, autojunk=False).get_opcodes()

    changes = _Changes()
    for action, base_start, base_end, their_start, their_end in differences:
        if action == "equal":
            continue

        # The nearest lines on either side of the change that we still have.
        above, below = _TOP, len(ours)
        for base_line, our_line in base_to_ours.items():
            if base_line < base_start:
                above = max(above, our_line)
            elif base_line >= base_end:
                below = min(below, our_line)
            else:
                changes.removed.add(our_line)

        new_lines = theirs[their_start:their_end]
        already_there = _matching_lines(new_lines, ours[above + 1 : below])
        # A partial match is chance, unless there is no common version to tell us so.
        if base and len(already_there) < len(new_lines):
            already_there = {}

        anchor = above
        for index in range(len(new_lines)):
            if index in already_there:
                anchor = above + 1 + already_there[index]
                changes.removed.discard(anchor)
            else:
                changes.inserted_after.setdefault(anchor, []).append(their_start + index)
    return changes


def _matching_lines(these: list[str], those: list[str]) -> dict[int, int]:
    """For each of these lines that a diff would call unchanged, its position among those."""
    positions = {}
    for run in SequenceMatcher(None, these, those, autojunk=False).get_matching_blocks():
        for step in range(run.size):
            positions[run.a + step] = run.b + step
    return positions


def _with_blank_line_above(line: ProseLine, source: str) -> str:
    """The line's text, with a blank line above it if it has one in `source`."""
    preceding = source[max(0, line.offset - len("\r\n\r\n")) : line.offset]
    if preceding.replace("\r", "").endswith("\n\n"):
        return f"\n{line.text}\n"
    return f"{line.text}\n"
