"""Values from other tools' JSON and YAML, where any field may have any type."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Collection
from typing import Any

_PRIORITIES = {
    "critical": "high",
    "urgent": "high",
    "highest": "high",
    "high": "high",
    "p0": "high",
    "low": "low",
    "lowest": "low",
}


def as_text(value: object) -> str:
    """A single value as text. A list or a mapping gives nothing."""
    # With aliases, YAML can make one that is too large to print.
    if value is None or isinstance(value, dict | list):
        return ""
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # Some programs write the id 1 as 1.0.
    return str(value).strip()


def as_keyword(value: object) -> str:
    """The words of a status or the like, whatever their case, width and punctuation."""
    text = unicodedata.normalize("NFKC", as_text(value)[:100]).casefold()
    without_apostrophes = re.sub("['\u2019]", "", text)
    return " ".join(re.findall(r"[^\W_]+", without_apostrophes))


def as_list(value: object) -> list[Any]:
    """A value that a file may give as a list, as a single item, or not at all."""
    if value is None:
        return []
    if isinstance(value, list):
        return value
    return [value]


def as_ids(value: object) -> list[str]:
    """Ids, given as a list or as text with commas."""
    ids = []
    for element in as_list(value):
        if isinstance(element, dict):
            element = element.get("id")
        for part in as_text(element).split(","):
            if part.strip():
                ids.append(part.strip())
    return ids


def with_ids(records: list[Any] | dict[str, Any]) -> list[Any]:
    """Records may be kept in a list, or in a mapping under their ids."""
    if isinstance(records, list):
        return records
    listed = []
    for record_id, record in records.items():
        if isinstance(record, dict):
            record = {"id": record_id, **record}
        listed.append(record)
    return listed


def joined(*texts: str, separator: str = "\n") -> str:
    """The texts that are not empty."""
    return separator.join(text for text in texts if text)


def json_as_texts(value: object) -> list[str]:
    """Each element of a JSON list, or the one value, as text. Not for YAML: see `as_text`."""
    texts = []
    for element in as_list(value):
        if element and isinstance(element, dict | list):
            texts.append(json.dumps(element, ensure_ascii=False))
        elif as_text(element):
            texts.append(as_text(element))
    return texts


def json_details(record: dict[str, Any], leave_out: Collection[str]) -> str:
    """A record's other fields as notes: its description, and then each under its own name."""
    parts = []
    for name in ("description", "details"):
        if name not in leave_out:
            parts += json_as_texts(record.get(name))
    for name, value in record.items():
        texts = json_as_texts(value)
        if not texts or name in leave_out or name in ("description", "details"):
            continue
        label = _as_label(name)
        if len(texts) == 1:
            parts.append(f"{label}: {texts[0]}")
        else:
            parts.append(f"{label}:")
            parts += [f"- {text}" for text in texts]
    return joined(*parts)


def priority_of(word: object) -> str:
    """relay's priority for another tool's word."""
    return _PRIORITIES.get(as_keyword(word), "normal")


def title_digest(title: str, occurrence: int = 1) -> str:
    """What stands for the id of an item that has none. It survives a reordering of the list."""
    return hashlib.sha256(f"{title} {occurrence}".encode(errors="replace")).hexdigest()[:8]


def _as_label(name: str) -> str:
    """Return a field's name in words: "Close reason" for `close_reason` or `closeReason`."""
    return re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", name).strip().capitalize()
