"""Decide whether an issue's label shows that a maintainer wants its text worked on."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple


class Edit(NamedTuple):
    """A change that was made to an issue after it was labelled."""

    part: Literal["title", "text"]
    editor: str


UNRECORDED_LABEL = "the forge has no record of who put the label on"
UNSEEN_EDITS = (
    "it has changed since the labelling, and the forge does not tell whether someone without "
    "write access edited its text"
)


def doubt_about_labeller(login: str) -> str:
    return f"the label was put on by {_name(login)}, who has no write access"


def doubt_about_edits(edits: Iterable[Edit], may_write: Callable[[str], bool]) -> str:
    """Return a clause about the first edit by someone without write access, or an empty string."""
    for part, editor in edits:
        if not may_write(editor):
            return (
                f"its {part} was edited after the labelling by {_name(editor)}, "
                "who has no write access"
            )
    return ""


def _name(login: str) -> str:
    return login or "a deleted account"
