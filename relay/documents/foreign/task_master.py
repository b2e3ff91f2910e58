"""Task Master's tasks.json."""

from collections.abc import Iterator
from typing import Any

from relay.documents import json_text
from relay.documents.foreign import Found, Item, as_list, as_text, priority_of
from relay.documents.tasks import DONE, DROPPED, OPEN

_MARKS = {"done": DONE, "completed": DONE, "cancelled": DROPPED}


def read(text: str, name: str) -> Found:
    data, found = json_text.loads(text, name), Found()
    if not isinstance(data, dict):
        return Found(unread=[f"{name} is not a Task Master file"])
    tags = {"master": data} if isinstance(data.get("tasks"), list) else data
    for tag, content in tags.items():
        if not isinstance(content, dict) or not isinstance(content.get("tasks"), list):
            found.unread.append(f"{name}: {tag!r} holds no list of tasks")
            continue
        for task in content["tasks"]:
            found.items += _items(task, f"taskmaster:{tag}/", None, found.unread)
    return found


def _items(task: Any, prefix: str, parent: Item | None, unread: list[str]) -> Iterator[Item]:
    if not isinstance(task, dict) or "id" not in task:
        unread.append(f"a task under {prefix} has no id")
        return

    def key(id: object) -> str:
        # Within a subtask, a bare number is a sibling.
        return f"{parent.key}.{id}" if parent and "." not in str(id) else f"{prefix}{id}"

    status, own = as_text(task.get("status")), key(task["id"])
    after = (*map(key, as_list(task.get("dependencies"))), *(parent.after if parent else ()))
    item = Item(
        key=own,
        title=as_text(task.get("title")),
        mark=_MARKS.get(status, OPEN),
        acceptance=as_text(task.get("testStrategy")),
        notes=as_text(task.get("description"), task.get("details")),
        after=after,
        priority=priority_of(task.get("priority", parent.priority if parent else "")),
        blocked=f"{status.capitalize()} in Task Master"
        if status in ("deferred", "blocked")
        else "",
    )
    parts = [
        one for sub in as_list(task.get("subtasks")) for one in _items(sub, prefix, item, unread)
    ]
    yield Item(**{**vars(item), "after": (*after, *(part.key for part in parts))})
    yield from parts
