"""Backlog.md: one file per task."""

import re

from relay.documents import front_matter
from relay.documents.foreign import Found, Item, as_list, as_text, priority_of
from relay.documents.tasks import DONE, DROPPED, OPEN


def is_task(text: str, name: str) -> bool:
    values, _ = front_matter.split(text, name)
    return "id" in values and "title" in values


def read(text: str, name: str, done_status: str = "Done") -> Found:
    values, body = front_matter.split(text, name)
    status = as_text(values.get("status")).lower()
    # Backlog.md also records a task's state by the folder that it moves the file to.
    folders = name.split("/")[:-1]
    if status in ("done", done_status.lower()) or "completed" in folders:
        mark = DONE
    elif "archive" in folders:
        mark = DROPPED
    else:
        mark = OPEN

    criteria = re.findall(r"(?m)^- \[.\] (?:#\d+ )?(.*\S)", _section(body, "Acceptance Criteria"))
    item = Item(
        key=_key(values["id"]),
        title=as_text(values["title"]),
        mark=mark,
        acceptance="; ".join(criteria),
        notes=as_text(_section(body, "Description"), _section(body, "Implementation Notes")),
        after=tuple(map(_key, as_list(values.get("dependencies")))),
        priority=priority_of(values.get("priority")),
        blocked="Blocked in Backlog.md" if status == "blocked" else "",
    )
    return Found(items=[item])


def last_status(config: str, name: str) -> str:
    """The status that means done, in a project that names its own."""
    values = front_matter.load_yaml(config, name)
    if not isinstance(values, dict):
        return "Done"
    statuses = as_list(values.get("statuses"))
    if not statuses:
        return "Done"
    return as_text(statuses[-1]) or "Done"


def _key(task_id: object) -> str:
    return f"backlog:{str(task_id).upper()}"


def _section(body: str, heading: str) -> str:
    """The text under a heading: between its BEGIN and END comments, or up to the next heading."""
    match = re.search(
        rf"(?ms)^## {heading}\s*(?:<!--[^\n]*BEGIN -->(.*?)<!--[^\n]*END -->|(.*?)(?=^## |\Z))",
        body,
    )
    if match is None:
        return ""
    between_comments, up_to_heading = match.groups(default="")
    return (between_comments or up_to_heading).strip()
