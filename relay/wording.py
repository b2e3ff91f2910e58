"""Wording that every layer needs in its messages."""

from collections.abc import Sequence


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
