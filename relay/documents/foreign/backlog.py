"""Backlog.md: one file per task."""

import re

from relay.documents import front_matter
from relay.documents.foreign import Found, Item, as_list, as_text, priority_of
from relay.documents.tasks import DONE, DROPPED, OPEN


def is_task(text: str, name: str) -> bool:
    return {"id", "title"} <= front_matter.split(text, name)[0].keys()


def read(text: str, name: str, done_status: str = "Done") -> Found:
    values, body = front_matter.split(text, name)
    folders, status = name.split("/")[:-1], as_text(values.get("status")).lower()
    is_done = status in ("done", done_status.lower()) or "completed" in folders
    criteria = re.findall(r"(?m)^- \[.\] (?:#\d+ )?(.*\S)", _section(body, "Acceptance Criteria"))
    item = Item(
        key=_key(values["id"]),
        title=as_text(values["title"]),
        mark=DONE if is_done else DROPPED if "archive" in folders else OPEN,
        acceptance="; ".join(criteria),
        notes=as_text(*(_section(body, one) for one in ("Description", "Implementation Notes"))),
        after=tuple(map(_key, as_list(values.get("dependencies")))),
        priority=priority_of(values.get("priority")),
        blocked="Blocked in Backlog.md" if status == "blocked" else "",
    )
    return Found([item])


def last_status(config: str, name: str) -> str:
    """The status that means done, in a project that names its own."""
    values = front_matter.load_yaml(config, name)
    statuses = as_list(values.get("statuses")) if isinstance(values, dict) else []
    return as_text(*statuses[-1:]) or "Done"


def _key(id: object) -> str:
    return f"backlog:{str(id).upper()}"


def _section(body: str, heading: str) -> str:
    found = re.search(
        rf"(?ms)^## {heading}\s*(?:<!--[^\n]*BEGIN -->(.*?)<!--[^\n]*END -->|(.*?)(?=^## |\Z))",
        body,
    )
    return (found[1] or found[2] or "").strip() if found else ""
