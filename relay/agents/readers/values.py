"""Take values from JSON whose shape may have drifted. One of the wrong type counts as missing."""

import re
from typing import Any

Event = dict[str, Any]

# Several times what is ever shown, so that secrets are removed before the cut that a person sees.
KEPT_CHARACTERS = 8000
_LARGEST_NUMBER = 1e15


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""


def as_name(value: object) -> str:
    """An id, a path or a status, which no honest tool makes long."""
    text = as_text(value)
    return text if len(text) <= 1000 else ""


def as_dict(value: object) -> Event:
    return value if isinstance(value, dict) else {}


def as_dicts(value: object) -> list[Event]:
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, dict)]


def as_number(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    # NaN fails this comparison too.
    return value if abs(value) < _LARGEST_NUMBER else None


def as_integer(value: object) -> int | None:
    number = as_number(value)
    return None if number is None else int(number)


def total(counts: object, *keys: str) -> int | None:
    """The sum of those of the counts that are there; None if none is."""
    found = []
    for key in keys:
        count = as_integer(as_dict(counts).get(key))
        if count is not None:
            found.append(count)
    return sum(found) if found else None


def text_of(content: object) -> str:
    """A message's content, which is a string or a list of parts."""
    if isinstance(content, str):
        return content
    texts = [as_text(part.get("text")) for part in as_dicts(content) if not part.get("thought")]
    return "\n".join(filter(None, texts))


def without_tagged(text: str, *tags: str) -> str:
    """The text less each `<tag>…</tag>`, in which a tool adds its own words to the user's."""
    for tag in tags:
        first, *others = text.split(f"<{tag}>")
        text = first + "".join(piece.partition(f"</{tag}>")[2] for piece in others)
    return text.strip()


def beginning(text: str) -> str:
    """The start of a long text. The word at the cut goes, as half a secret is not recognised."""
    if len(text) <= KEPT_CHARACTERS:
        return text.strip()
    backwards = text[:KEPT_CHARACTERS][::-1]
    return _without_first_word(backwards)[::-1].strip()


def end(text: str) -> str:
    """The end of a long text, less the word at the cut."""
    if len(text) <= KEPT_CHARACTERS:
        return text.strip()
    return _without_first_word(text[-KEPT_CHARACTERS:]).strip()


def _without_first_word(text: str) -> str:
    return re.sub(r"\A\S{1,2000}", "", text, count=1)
