"""Task Master's tasks.json."""

from dataclasses import replace
from typing import Any

from relay.documents import json_text
from relay.documents.foreign import Found, Item, as_list, as_text, priority_of
from relay.documents.tasks import DONE, DROPPED, OPEN

_MARKS = {"done": DONE, "completed": DONE, "cancelled": DROPPED}


def read(text: str, name: str) -> Found:
    data = json_text.loads(text, name)
    if not isinstance(data, dict):
        return Found(unread=[f"{name} is not a Task Master file"])
    # A file has one list of tasks for each tag, or a single list, whose tag is "master".
    if isinstance(data.get("tasks"), list):
        data = {"master": data}

    found = Found()
    for tag, content in data.items():
        if not isinstance(content, dict) or not isinstance(content.get("tasks"), list):
            found.unread.append(f"{name}: {tag!r} holds no list of tasks")
            continue
        for task in content["tasks"]:
            found.items += _items(task, f"taskmaster:{tag}/", parent=None, unread=found.unread)
    return found


def _items(task: Any, prefix: str, parent: Item | None, unread: list[str]) -> list[Item]:
    """A task and then all of its subtasks. What cannot be read is added to `unread`."""
    if not isinstance(task, dict) or "id" not in task:
        unread.append(f"a task under {prefix} has no id")
        return []

    item = _item(task, prefix, parent)
    subtasks = []
    for subtask in as_list(task.get("subtasks")):
        subtasks += _items(subtask, prefix, parent=item, unread=unread)

    # A task waits for its subtasks. That is added last, or they would inherit it.
    subtask_keys = tuple(subtask.key for subtask in subtasks)
    return [replace(item, after=item.after + subtask_keys), *subtasks]


def _item(task: dict[str, Any], prefix: str, parent: Item | None) -> Item:
    after = [_key(task_id, prefix, parent) for task_id in as_list(task.get("dependencies"))]
    default_priority = ""
    if parent:
        after += parent.after
        default_priority = parent.priority

    status = as_text(task.get("status"))
    blocked = ""
    if status in ("deferred", "blocked"):
        blocked = f"{status.capitalize()} in Task Master"

    return Item(
        key=_key(task["id"], prefix, parent),
        title=as_text(task.get("title")),
        mark=_MARKS.get(status, OPEN),
        acceptance=as_text(task.get("testStrategy")),
        notes=as_text(task.get("description"), task.get("details")),
        after=tuple(after),
        priority=priority_of(task.get("priority", default_priority)),
        blocked=blocked,
    )


def _key(task_id: object, prefix: str, parent: Item | None) -> str:
    # Within a subtask, a bare number is a sibling.
    if parent and "." not in str(task_id):
        return f"{parent.key}.{task_id}"
    return f"{prefix}{task_id}"
