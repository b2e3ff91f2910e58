"""The ids and numbers by which a checklist refers to its boxes."""

import re
from collections.abc import Collection

from relay.documents.tasks import task_id

# People add ones such as T012a between those that spec-kit wrote.
ID = re.compile(r"(?i)(?<![a-z0-9])T(\d{1,9})([a-z]?)(?![a-z0-9])")
_ID_RANGE = re.compile(r"(?i)\bT(\d{1,4}) ?(?:[-\u2013]|\.\.|to|through) ?T(\d{1,4})\b")
# Kiro and OpenSpec number their boxes instead.
_NUMBER = re.compile(r"\d{1,9}(?:\.\d{1,9})*")
_LEADING_NUMBER = re.compile(rf"(?i)[*_~`\[]*(?:task )?({_NUMBER.pattern})[.):*_~`\]]*\s")
_NUMBER_RANGE = re.compile(
    rf"(?i)({_NUMBER.pattern}) ?(?:[-\u2013]|\.\.|to|through) ?(?:task )?(?=({_NUMBER.pattern}))"
)
_REMARK = re.compile(r"\([^()]*\)")
_ISSUE_NUMBER = re.compile(r"(?i)(?<!task )(?<!tasks )#\d")
_WORDS_IN_A_LIST = {"task", "tasks", "and", "to", "through"}
# What may be meant for a box: an id, "phase 2", or a number with no word to own it, such as
# "Python" before it or "seconds" after it.
_HINT = re.compile(
    rf"""(?ix)
    (?: ^ | [,;:(&] | \b(?:and|or|also|from|of|in|on|for)\s ) [\s*_`\[\#]{{0,9}}
    (?P<number>{_NUMBER.pattern}) (?:[-\u2013]{_NUMBER.pattern})?
    (?= \s*$ | [;)*_`\]] | \.(?!\d) | ,(?!\d{{3}}) | \s[-\u2013—(&]
      | \s(?:and|or|is|are|has|have|first|must|done|lands|complete|finish)(?:e?[sd])?\b )
    | (?<![a-z0-9]) (?:T\d{{1,9}}[a-z]?(?![a-z0-9]) | (?:task|phase|group)s?\s\#?T?\d
      | (?:previous|earlier|preceding|prior)\s(?:task|phase))
    """
)


def id_at_start(text: str) -> str | None:
    """The id that the text begins with, be it bold, struck out or in brackets."""
    if written := ID.match(text.lstrip("*~[`")):
        return _plain_id(written)
    return None


def number_at_start(text: str) -> str | None:
    """The number in `2.1 Title`, `**2.** Title` or `Task 2: Title`."""
    if written := _LEADING_NUMBER.match(text):
        return written[1]
    return None


def begins_with_a_part(text: str, known: Collection[str]) -> bool:
    """A number such as 2.1, if a box has it, is seldom an amount."""
    number = number_at_start(text.lstrip(" ,*_")) or ""
    return "." in number and number in known


def without_remarks(text: str) -> str:
    """The text with spaces in place of each remark in brackets."""
    return _REMARK.sub(lambda remark: " " * len(remark[0]), text)


def ids_in(text: str) -> list[str]:
    ids = []
    for first, last in _ID_RANGE.findall(text):
        ids += [task_id(number) for number in range(int(first), int(last))]
    return ids + [_plain_id(written) for written in ID.finditer(text)]


def is_a_list(text: str) -> bool:
    """Whether a text only lists ids or numbers.

    With other words, as in "Python 3.11" or "requirement 2.1", a number is not a box's.
    """
    text = _REMARK.sub("", text)
    if _ISSUE_NUMBER.search(text):
        return False
    words = re.findall(r"[^\W\d_]+", ID.sub("", text).lower())
    return bool(_NUMBER.search(text)) and set(words) <= _WORDS_IN_A_LIST


def numbers_in(listed: str, known: Collection[str]) -> list[str]:
    """The numbers in a list. Its ranges are filled from the `known` ones."""
    listed = ID.sub("T", _REMARK.sub("", listed))
    numbers = _NUMBER.findall(listed)
    for ends in _NUMBER_RANGE.findall(listed):
        first, last = sorted(map(_levels, ends))
        numbers += [number for number in known if _is_between(_levels(number), first, last)]
    return numbers


def hints_at_a_box(text: str, known: Collection[str], *, within: int | None = None) -> bool:
    """Whether prose seems to refer to a box, if need be `within` its first few characters."""
    for hint in _HINT.finditer(text):
        if within is not None and hint.start() > within:
            return False
        if hint["number"] is None or hint["number"] in known:
            return True
    return False


def _levels(number: str) -> tuple[int, ...]:
    return tuple(map(int, number.split(".")))


def _is_between(number: tuple[int, ...], first: tuple[int, ...], last: tuple[int, ...]) -> bool:
    # 1.1 to 2.1 does not take in all of 2, and 1 to 3 need not list the parts of 2.
    holds_the_last = last[: len(number)] == number
    is_finer = len(number) > max(len(first), len(last))
    return first < number < last and not holds_the_last and not is_finer


def _plain_id(written: re.Match[str]) -> str:
    return task_id(int(written[1])) + written[2].lower()
