"""Wording that every layer needs in its messages."""

import re
from collections.abc import Iterable, Mapping, Sequence

MOVED_TO = " → "


def first_few(names: Sequence[str], most: int = 5) -> str:
    """Some names joined by commas, and how many more there are."""
    shown = ", ".join(name[:200] for name in names[:most])
    if len(names) > most:
        return f"{shown} and {len(names) - most} more"
    return shown


def grade_in_words(grade: str) -> str:
    """Return a grade, or a criterion's state, as a person reads it.

    "Proved" would sound like a verdict on the task, when it only says that a test depends on it.
    """
    return " ".join("tested" if word == "proved" else word for word in grade.split())


def with_moves(paths: Iterable[str], moves: Mapping[str, str]) -> list[str]:
    """Some paths, with one `old → new` in place of the two paths of each file that was moved."""
    listed = dict.fromkeys(paths)
    came_from = {new: old for old, new in moves.items() if old in listed and new in listed}
    left = set(came_from.values())
    return [
        came_from[path] + MOVED_TO + path if path in came_from else path
        for path in listed
        if path not in left
    ]


def fenced(text: str, language: str = "") -> str:
    fence = "```"
    while fence in text:
        fence += "`"
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def words_in(text: str) -> list[str]:
    """Return a text's words in lower case. Each letter beyond ASCII counts as a word."""
    return re.findall(r"[0-9a-z]+|[^_\W]", text.casefold())
