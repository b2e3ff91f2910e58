"""Markdown checklists, and spec-kit's, whose items have ids of their own."""

import hashlib
import re
from collections import Counter

from relay.documents.foreign import Found, Item
from relay.documents.markdown import Markdown
from relay.documents.tasks import CLAIMED, OPEN, TaskList, ids_in

_TABLE = re.compile(r"^[ \t]*\|?[ \t:]*-{3,}[ \t:]*\|[-|: \t]*\r?$", re.MULTILINE)
_DEPENDS = re.compile(r"\s*\(depends on ([^)]*)\)", re.IGNORECASE)


def read(text: str, name: str) -> Found:
    document = TaskList(text)
    found = Found(unread=tables(document, name))
    for task in document:
        # spec-kit's ids restart in each feature, so the file is part of the key.
        earlier = [*task.after, *ids_in(" ".join(_DEPENDS.findall(task.title)))]
        found.items.append(
            Item(
                key=f"{name}#{task.id}",
                title=_DEPENDS.sub("", task.title).removeprefix("[P] "),
                mark=task.mark.replace(CLAIMED, OPEN),
                acceptance=task.acceptance,
                notes=task.field("notes"),
                after=tuple(f"{name}#{id}" for id in earlier),
                priority=task.priority,
            )
        )
    seen: Counter[str] = Counter()
    for box in document.plain_checkboxes():
        title = box[3].strip()
        seen[title] += 1
        key = hashlib.sha256(f"{title} {seen[title]}".encode()).hexdigest()[:8]
        found.items.append(Item(f"{name}#{key}", title, box[2].lower().replace(CLAIMED, OPEN)))
    return found


def tables(document: Markdown, name: str) -> list[str]:
    lines = (document.line_at(rule.start()) - 1 for rule in document.matches(_TABLE))
    return [f"{name}:{line} is a table; write its rows as `- [ ] Title`" for line in lines]
