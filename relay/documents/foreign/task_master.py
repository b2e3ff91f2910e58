"""Task Master's tasks.json."""

from dataclasses import replace
from typing import Any

from relay.documents.foreign import Found, Item, json_task
from relay.documents.foreign.values import as_list, as_text


def is_tag(content: object) -> bool:
    """Whether a JSON value is one of Task Master's tags.

    A file has one list of tasks for each tag, or is itself one, whose tag is "master".
    """
    return isinstance(content, dict) and isinstance(content.get("tasks"), list)


def read_tag(tag: str, tasks: list[Any], file: str) -> Found:
    reader = _Reader(tag, file)
    reader.read_all(tasks, parent=None)
    return reader.found


class _Reader:
    """Collects the tasks of one tag, each followed by its subtasks."""

    def __init__(self, tag: str, file: str) -> None:
        self.found = Found()
        self._tag = tag
        self._file = file
        self._prefix = f"taskmaster:{tag}/"

    def read_all(self, tasks: list[Any], parent: Item | None) -> None:
        sibling_ids = {json_task.id_of(task) for task in tasks if isinstance(task, dict)}
        for task in tasks:
            if isinstance(task, str):
                task = {"title": task}
            if not isinstance(task, dict):
                self.found.skip(f"{self._file}#{self._tag}", as_text(task), "is not a task")
                continue
            item = self._item(task, parent, sibling_ids)
            self.found.items.append(item)
            self.read_all(as_list(task.get("subtasks")), parent=item)

    def _item(self, task: dict[str, Any], parent: Item | None, sibling_ids: set[str]) -> Item:
        after = []
        for task_id in json_task.dependencies_of(task):
            # Within a subtask, a bare number is a sibling if there is one, and otherwise a task.
            if task_id in sibling_ids:
                after.append(self._key(task_id, parent))
            else:
                after.append(self._key(task_id, parent=None))

        key = self._key(json_task.id_of(task), parent)
        own_fields = {name: value for name, value in task.items() if name != "subtasks"}
        item = json_task.read(
            own_fields, key=key, file=self._file, tool="Task Master", found=self.found
        )
        place = f"{self._file}#{key.removeprefix('taskmaster:')}"
        item = replace(item, after=tuple(after), place=place)
        if parent:
            item = replace(item, parent=parent.key)
            if "priority" not in task:
                item = replace(item, priority=parent.priority)
        return item

    def _key(self, task_id: str, parent: Item | None) -> str:
        if parent and "." not in task_id:
            return f"{parent.key}.{task_id}"
        return f"{self._prefix}{task_id}"
