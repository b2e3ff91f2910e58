"""How tasks differ between two versions of the queue, apart from progress and formatting."""

import re
from typing import NamedTuple

from relay.documents.tasks import CLAIMED, DONE, DROPPED, FIELDS, OPEN, Task, TaskList

_MARKS_IN_WORDS = {OPEN: "reopened", DONE: "ticked", DROPPED: "dropped"}
# What an agent may set on its own task. The gate goes by the last three as they were at the claim.
_PROGRESS = ("mark", "blocked", "rejected", "notes", "acceptance", "proof", "may change")
_LONGEST_QUOTE = 80


class TaskChange(NamedTuple):
    """A task as it was and as it is, with the parts that differ. `new` is None if it is gone."""

    old: Task
    new: Task | None
    parts: tuple[str, ...]

    def __str__(self) -> str:
        name = f"{self.old.id} ({self.old.headline[:_LONGEST_QUOTE]})"
        if self.new is None:
            return f"{name} is deleted"
        if "mark" in self.parts:
            return f"{name} is {_MARKS_IN_WORDS[_parts_of(self.new)['mark']]}"
        return f"{name} has a change to its {', '.join(self.parts)}"


def task_changes(before: TaskList, after: TaskList, own_task: str | None) -> list[TaskChange]:
    """Return the changes to the tasks of `before`. New tasks and own progress are no change."""
    if before.text == after.text:
        return []
    changes = []
    for old in before.by_id.values():
        new = after.by_id.get(old.id)
        if new is None:
            changes.append(TaskChange(old, None, ()))
        elif new.block != old.block:
            parts = differing_parts(old, new)
            if old.id == own_task:
                parts = tuple(part for part in parts if part not in _PROGRESS)
            if parts:
                changes.append(TaskChange(old, new, parts))
    return changes


def differing_parts(old: Task, new: Task) -> tuple[str, ...]:
    """Return the labels of what differs: "mark", "title", a field's, or "detail"."""
    before, after = _parts_of(old), _parts_of(new)
    return tuple(label for label in before if before[label] != after[label])


def changed_blocks(before: TaskList, after: TaskList) -> tuple[str, str]:
    """Return the text of the tasks that differ at all, as they were and as they are."""
    old, new = _blocks_of(before), _blocks_of(after)
    unchanged = set(old) & set(new)
    return (
        "".join(block for block in old if block not in unchanged),
        "".join(block for block in new if block not in unchanged),
    )


def _blocks_of(tasks: TaskList) -> list[str]:
    return [task.block.replace("\r\n", "\n").rstrip() + "\n" for task in tasks]


def _parts_of(task: Task) -> dict[str, str]:
    parts = {"mark": OPEN if task.mark == CLAIMED else task.mark, "title": _plain(task.title)}
    parts |= {label.lower(): _plain(task.field(label.lower())) for label in FIELDS}
    parts["detail"] = _plain("".join(task.detail))
    return parts


def _plain(text: str) -> str:
    """Return the text without what a Markdown formatter would change."""
    return re.sub(r"[\s*_`\\+-]", "", text)
