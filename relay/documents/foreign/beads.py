"""The issues of beads: the JSON Lines that `bd export` writes, or the same in a JSON list."""

import re
from dataclasses import replace
from typing import Any

from relay.documents import json_text
from relay.documents.foreign import Found, Item
from relay.documents.foreign.statuses import State, read_status
from relay.documents.foreign.values import (
    as_keyword,
    as_list,
    as_text,
    joined,
    json_as_texts,
    json_details,
    priority_of,
)
from relay.documents.markdown import today
from relay.documents.tasks import DROPPED, OPEN
from relay.errors import RelayError

DELETIONS = "deletions.jsonl"

_DELETED_ID = re.compile(r'"id"\s*:\s*"([^"]+)"')
_PRIORITIES = {"0": "high", "1": "high", "3": "low", "4": "low"}
# The other fields are bookkeeping, such as times and hashes.
_FIELDS_FOR_NOTES = (
    "description",
    "design",
    "notes",
    "labels",
    "external_ref",
    "close_reason",
    "delete_reason",
)


def read(text: str, name: str, deletions: str = "") -> Found:
    """Read the issues in a JSON Lines file.

    `deletions` is the text of the file in which older versions of beads list deleted issues.
    """
    found = Found()
    records = {}
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            records[f"{name}:{number}"] = json_text.loads(line.strip(), "it", comments=True)
        except RelayError as error:
            problem = error.message.replace("it:1 ", "it ")
            found.skip(f"{name}:{number}", "", f"is not one whole issue: {problem}")
    found.extend(read_records(records))
    deleted_keys = {f"beads:{issue_id}" for issue_id in _DELETED_ID.findall(deletions)}
    for index, item in enumerate(found.items):
        if item.key in deleted_keys and not item.finished:
            found.items[index] = replace(item, mark=DROPPED)
            found.notices.append(f"{item.key} is listed in {DELETIONS}, and was read as dropped.")
    return found


def has_issues(records: list[Any]) -> bool:
    return any(isinstance(record, dict) and "issue_type" in record for record in records)


def read_records(records: dict[str, Any]) -> Found:
    """Read records, which are given by their places."""
    found = Found()
    # A merge can leave several versions of one issue. The one updated last counts.
    newest: dict[tuple[str, str], str] = {}
    issues = {place: record for place, record in records.items() if _is_issue(record)}
    for place in sorted(issues, key=lambda place: as_text(issues[place].get("updated_at"))):
        newest[_identity(issues[place])] = place

    for place, record in records.items():
        if place not in issues:
            found.skip(place, "", f"is not an issue: {_why_no_issue(record)}")
        elif (later := newest[_identity(record)]) != place:
            found.skip(place, as_text(record.get("title")), f"is an older copy of {later}")
        else:
            found.items.append(_item(record, place, found))
    return found


def _is_issue(value: object) -> bool:
    return isinstance(value, dict) and value.get("_type", "issue") == "issue" and "id" in value


def _why_no_issue(record: object) -> str:
    if isinstance(record, dict) and record.get("_type", "issue") != "issue":
        return f"its type is {as_text(record['_type'])[:40]!r}"
    return "it has no `id`"


def _identity(issue: dict[str, Any]) -> tuple[str, str]:
    return as_text(issue["id"]), as_text(issue.get("title"))


def _item(issue: dict[str, Any], place: str, found: Found) -> Item:
    after, parent, other_links = [], "", []
    for link in as_list(issue.get("dependencies")):
        if not isinstance(link, dict):
            link = {"depends_on_id": link}
        kind = as_keyword(link.get("type")) or "blocks"
        target = as_text(link.get("depends_on_id"))
        if kind == "blocks":
            after.append(f"beads:{target}")
        elif kind == "parent child" and not parent:
            parent = f"beads:{target}"
        else:
            other_links.append(f"Link: {kind} {target}")

    state = _state(issue, found)
    details = json_details({name: issue.get(name) for name in _FIELDS_FOR_NOTES}, leave_out=())
    priority = as_keyword(issue.get("priority")).removeprefix("p")
    return Item(
        key=f"beads:{as_text(issue['id'])}",
        title=as_text(issue.get("title")),
        place=place,
        mark=state.mark,
        acceptance="; ".join(json_as_texts(issue.get("acceptance_criteria"))),
        notes=joined(details, *_comments(issue), *other_links),
        after=tuple(after),
        parent=parent,
        holds_up_parent=False,  # In beads, only `blocks` links order work.
        priority=_PRIORITIES.get(priority) or priority_of(priority),
        blocked=state.blocked,
    )


def _state(issue: dict[str, Any], found: Found) -> State:
    if issue.get("deleted_at"):
        return State(DROPPED)
    state = read_status(issue.get("status"), "beads", found)
    deferred_until = as_text(issue.get("defer_until"))[: len("YYYY-MM-DD")]
    if state.mark == OPEN and deferred_until > today():
        return State(OPEN, blocked=f"Deferred in beads until {deferred_until}")
    return state


def _comments(issue: dict[str, Any]) -> list[str]:
    comments = []
    for comment in as_list(issue.get("comments")):
        if isinstance(comment, dict):
            comment = comment.get("text")
        if as_text(comment):
            comments.append(f"Comment: {as_text(comment)}")
    return comments
