"""A checklist's ids and numbers, and the ways in which it says that one task waits for another."""

import re
from collections.abc import Collection

from relay.documents.markdown import Markdown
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
_NUMBER_RANGE = re.compile(
    rf"(?i)({_NUMBER.pattern}) ?(?:[-\u2013]|\.\.|to|through) ?(?:task )?(?=({_NUMBER.pattern}))"
)
_WITHDRAWN = re.compile(r"~~[^~\n]*~~|<!--[^\n]{0,500}?-->")
_NOTHING = re.compile(r"(?i)[\W_]*(?:none|nothing|n/a)\b")
_REMARK = re.compile(r"\([^()]*\)")
_WORDS_BETWEEN_NUMBERS = {"task", "tasks", "and", "to", "through"}


def clauses_in(title: str, detail: str) -> list[str]:
    """What follows each "depends on" that is not struck out, commented out or in a code block."""
    lines = Markdown(_WITHDRAWN.sub("", detail)).matches(_DETAIL_LINE)
    clauses = _WHOLE_CLAUSE.findall(title) + [line[1] for line in lines]
    return [clause for clause in clauses if not _NOTHING.match(clause)]


def ids_waited_for(title: str, detail: str) -> tuple[str, ...]:
    ids = []
    for clause in _IDS_IN_PASSING.findall(title) + clauses_in(title, detail):
        for first, last in _ID_RANGE.findall(clause):
            ids += [task_id(number) for number in range(int(first), int(last))]
        ids += [_plain_id(written) for written in _ID.finditer(clause)]
    return tuple(dict.fromkeys(ids))


def numbers_in(clause: str, known: Collection[str]) -> list[str]:
    """The numbers that a clause names. Its ranges are filled from the `known` ones."""
    clause = _REMARK.sub("", clause)
    # With other words, as in "Python 3.11" or "requirement 2.1", a number is not a task's.
    if not set(re.findall(r"[^\W\d_]+", clause.lower())) <= _WORDS_BETWEEN_NUMBERS:
        return []
    numbers = _NUMBER.findall(clause)
    for ends in _NUMBER_RANGE.findall(clause):
        first, last = sorted(map(_levels, ends))
        numbers += [number for number in known if _is_between(_levels(number), first, last)]
    return list(dict.fromkeys(numbers))


def is_read_whole(clause: str) -> bool:
    goes_on_below = clause.rstrip().endswith((",", " and"))
    return bool(_ID.search(clause) or numbers_in(clause, known=())) and not goes_on_below


def _levels(number: str) -> tuple[int, ...]:
    return tuple(map(int, number.split(".")))


def _is_between(number: tuple[int, ...], first: tuple[int, ...], last: tuple[int, ...]) -> bool:
    # 1.1 to 2.1 does not take in all of 2, and 1 to 3 need not list the parts of 2.
    holds_the_last = last[: len(number)] == number
    is_finer = len(number) > max(len(first), len(last))
    return first < number < last and not holds_the_last and not is_finer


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
