"""The JSON Lines that `bd export` writes."""

from typing import Any

from relay.documents import json_text
from relay.documents.foreign import Found, Item, as_list, as_text
from relay.documents.tasks import DONE, OPEN
from relay.errors import RelayError

_PRIORITIES = {"0": "high", "1": "high", "3": "low", "4": "low"}


def read(text: str, name: str) -> Found:
    found = Found()
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            value = json_text.loads(line, name)
        except RelayError:
            value = None
        if _is_issue(value):
            found.items.append(_item(value))
        else:
            found.unread.append(f"{name}:{number} is not an issue")
    return found


def _is_issue(value: object) -> bool:
    return isinstance(value, dict) and value.get("_type", "issue") == "issue" and "id" in value


def _item(issue: dict[str, Any]) -> Item:
    after = []
    for link in as_list(issue.get("dependencies")):
        if isinstance(link, dict) and link.get("type") == "blocks":
            after.append(f"beads:{link.get('depends_on_id')}")

    status = as_text(issue.get("status"))
    blocked = ""
    if status in ("blocked", "deferred"):
        blocked = f"{status.capitalize()} in beads"

    return Item(
        key=f"beads:{issue['id']}",
        title=as_text(issue.get("title")),
        mark=DONE if status == "closed" else OPEN,
        acceptance=as_text(issue.get("acceptance_criteria")),
        notes=as_text(issue.get("description"), issue.get("notes")),
        after=tuple(after),
        priority=_PRIORITIES.get(str(issue.get("priority")), "normal"),
        blocked=blocked,
    )
