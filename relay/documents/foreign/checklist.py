"""Markdown checklists, and spec-kit's, whose items have ids of their own."""

import hashlib
import re
from collections import Counter

from relay.documents.foreign import Found, Item
from relay.documents.markdown import Markdown
from relay.documents.tasks import CLAIMED, OPEN, Task, TaskList, ids_in

# The row of dashes under a table's header.
_TABLE = re.compile(r"^[ \t]*\|?[ \t:]*-{3,}[ \t:]*\|[-|: \t]*\r?$", re.MULTILINE)
_DEPENDS = re.compile(r"\s*\(depends on ([^)]*)\)", re.IGNORECASE)


def read(text: str, name: str) -> Found:
    document = TaskList(text)
    items = [_item_with_id(task, name) for task in document]
    items += _items_without_id(document, name)
    return Found(items=items, unread=tables(document, name))


def tables(document: Markdown, name: str) -> list[str]:
    """A message for each table, since relay reads no tasks from tables."""
    messages = []
    for dashes in document.matches(_TABLE):
        header_line = document.line_at(dashes.start()) - 1
        messages.append(f"{name}:{header_line} is a table; write its rows as `- [ ] Title`")
    return messages


def _item_with_id(task: Task, name: str) -> Item:
    dependencies = list(task.after)
    for clause in _DEPENDS.findall(task.title):
        dependencies += ids_in(clause)
    return Item(
        # spec-kit's ids restart in each feature, so the file is part of the key.
        key=f"{name}#{task.id}",
        # `[P]` is spec-kit's flag for a task that can run in parallel.
        title=_DEPENDS.sub("", task.title).removeprefix("[P] "),
        mark=_unclaimed(task.mark),
        acceptance=task.acceptance,
        notes=task.field("notes"),
        after=tuple(f"{name}#{task_id}" for task_id in dependencies),
        priority=task.priority,
    )


def _items_without_id(document: TaskList, name: str) -> list[Item]:
    items = []
    occurrences: Counter[str] = Counter()
    for checkbox in document.plain_checkboxes():
        mark = checkbox[2].lower()
        title = checkbox[3].strip()
        # The key comes from the title, so that it survives a reordering of the list.
        occurrences[title] += 1
        digest = hashlib.sha256(f"{title} {occurrences[title]}".encode()).hexdigest()[:8]
        items.append(Item(key=f"{name}#{digest}", title=title, mark=_unclaimed(mark)))
    return items


def _unclaimed(mark: str) -> str:
    return OPEN if mark == CLAIMED else mark
