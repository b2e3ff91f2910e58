"""One task of a JSON list. Models write these files, and give each field several names."""

from typing import Any

from relay.documents.foreign import Found, Item
from relay.documents.foreign.statuses import State, read_status, state_named
from relay.documents.foreign.values import (
    as_ids,
    as_text,
    joined,
    json_as_texts,
    json_details,
    priority_of,
    title_digest,
)
from relay.documents.tasks import DONE, OPEN

DONE_FLAGS = ("passes", "passed", "passing", "complete", "completed", "done")
_TITLES = ("title", "name", "description", "story", "feature", "task")
_CRITERIA = ("testStrategy", "acceptanceCriteria", "acceptance_criteria", "acceptance")
_DEPENDENCIES = ("dependencies", "dependsOn", "depends_on", "blockedBy", "blocked_by")
# Fields that set an unfinished task aside when they are true.
_ASIDE_FLAGS = ("blocked", "deferred", "skipped", "cancelled", "deleted")
_BOOKKEEPING = ("id", "status", "priority", "parentTaskId", "parentId", "createdAt", "updatedAt")


def id_of(record: dict[str, Any]) -> str:
    return as_text(record.get("id")) or title_digest(title_of(record))


def title_of(record: dict[str, Any]) -> str:
    field = _title_field(record)
    text = as_text(record.get(field))
    if field == "description":
        return text.partition("\n")[0].strip()
    return text


def dependencies_of(record: dict[str, Any]) -> list[str]:
    ids = []
    for name in _DEPENDENCIES:
        ids += as_ids(record.get(name))
    return ids


def read(record: dict[str, Any], *, key: str, file: str, tool: str, found: Found) -> Item:
    """The item for a record, without its links. Any field with no counterpart goes in the notes."""
    title = title_of(record)
    used = {*_BOOKKEEPING, *_DEPENDENCIES, *DONE_FLAGS}
    if title == as_text(record.get(_title_field(record))):
        used.add(_title_field(record))

    acceptance = ""
    for name in _CRITERIA:
        if not acceptance:
            acceptance = "; ".join(json_as_texts(record.get(name)))
            used.add(name)

    # The digest that stands for a missing id would help nobody to find the record.
    place = joined(file, as_text(record.get("id")), separator="#")
    state = _state(record, tool, found)
    return Item(
        key=key,
        title=title,
        place=place,
        store=file,
        mark=state.mark,
        acceptance=acceptance,
        notes=json_details(record, leave_out=used),
        priority=priority_of(record.get("priority")),
        blocked=state.blocked,
    )


def _title_field(record: dict[str, Any]) -> str:
    for name in _TITLES:
        if as_text(record.get(name)):
            return name
    return "title"


def _state(record: dict[str, Any], tool: str, found: Found) -> State:
    flags = [record[name] for name in DONE_FLAGS if name in record]
    # The first decides, since a story that is "complete" and does not pass is not done.
    if flags and _is_true(flags[0]):
        return State(DONE)
    state = read_status(record.get("status"), tool, found)
    if state.mark == DONE and flags:
        state = State(OPEN)
        found.notices.append(
            f"In {tool}, {id_of(record)} has a status of done but does not pass. It stays open."
        )
    for name in _ASIDE_FLAGS:
        if state == State(OPEN) and _is_true(record.get(name)):
            return read_status(name, tool, found)
    return state


def _is_true(value: object) -> bool:
    word = as_text(value).lower()
    return word in ("true", "yes", "1") or state_named(word) == State(DONE)
