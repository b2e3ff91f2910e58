"""A checklist's ids and numbers, and the ways in which it says that one task waits for another."""

import re
from itertools import pairwise

from relay.documents.tasks import task_id

# People add ones such as T012a between those that spec-kit wrote.
_ID = re.compile(r"(?i)(?<![a-z0-9])T(\d{1,9})([a-z]?)(?![a-z0-9])")
_ID_RANGE = re.compile(r"(?i)\bT(\d{1,4}) ?(?:[-\u2013]|\.\.|to|through) ?T(\d{1,4})\b")
_WHOLE_CLAUSE = re.compile(r"(?i)\s?\(depends\s+on:?\s([^)]{0,500})\)")
# Elsewhere in a title, only the ids that follow at once are meant.
_IDS_IN_PASSING = re.compile(
    r"(?i)\b(?:depends\s+on|blocked\s+by)"
    r"((?:[\s:*`,&+./\u2013-]|T\d{1,9}[a-z]?\b|and\b|to\b|through\b){1,200})"
)
_DETAIL_LINE = re.compile(
    r"(?im)^[^\w\n]{0,20}_?(?:depends on|blocked by|dependenc(?:y|ies)\W{0,3}:)(.{0,500})"
)
# Kiro and OpenSpec number their boxes instead.
_NUMBER = re.compile(r"\d{1,9}(?:\.\d{1,9})*")
_LEADING_NUMBER = re.compile(rf"{_NUMBER.pattern}(?=\.?\s)")
_NUMBER_RANGE = re.compile(r"(?i)(?<=\d) ?(?:[-\u2013]|to|through) ?(?:task )?(?=\d)")
_REMARK = re.compile(r"\([^()]*\)")
_WORDS_BETWEEN_NUMBERS = {"task", "tasks", "and", "to", "through"}


def ids_waited_for(title: str, detail: str) -> tuple[str, ...]:
    clauses = _WHOLE_CLAUSE.findall(title) + _IDS_IN_PASSING.findall(title)
    ids = []
    for clause in clauses + _DETAIL_LINE.findall(detail):
        for first, last in _ID_RANGE.findall(clause):
            ids += [task_id(number) for number in range(int(first), int(last))]
        ids += [_plain_id(written) for written in _ID.finditer(clause)]
    return tuple(dict.fromkeys(ids))


def numbers_waited_for(title: str, detail: str, known: list[str]) -> tuple[str, ...]:
    """The same for boxes that are numbered 2.1, 2.2. `known` has a file's numbers, in order."""
    numbers = []
    for clause in _WHOLE_CLAUSE.findall(title) + _DETAIL_LINE.findall(detail):
        clause = _REMARK.sub("", clause)
        # With other words, as in "Python 3.11" or "requirement 2.1", a number is not a task's.
        if not set(re.findall(r"[^\W\d_]+", clause.lower())) <= _WORDS_BETWEEN_NUMBERS:
            continue
        numbers += _NUMBER.findall(clause)
        for before, after in pairwise(_NUMBER_RANGE.split(clause)):
            first, last = _NUMBER.findall(before)[-1], _NUMBER.findall(after)[0]
            if first in known and last in known:
                numbers += known[known.index(first) : known.index(last)]
    return tuple(dict.fromkeys(numbers))


def id_at_start(text: str) -> str | None:
    """The id that the text begins with, be it bold, struck out or in brackets."""
    if written := _ID.match(text.lstrip("*~[`")):
        return _plain_id(written)
    return None


def number_at_start(text: str) -> str | None:
    if written := _LEADING_NUMBER.match(text):
        return written[0]
    return None


def without_clauses(title: str) -> str:
    """A "(depends on …)" leaves the title only if an After line can stand for it."""

    def unless_it_has_ids(clause: re.Match[str]) -> str:
        if _ID.search(clause[1]):
            return ""
        return clause[0]

    return _WHOLE_CLAUSE.sub(unless_it_has_ids, title)


def _plain_id(written: re.Match[str]) -> str:
    return task_id(int(written[1])) + written[2].lower()
