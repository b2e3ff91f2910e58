"""Tell by its shape which tool wrote a JSON file, and read it."""

from typing import Any

from relay.documents import json_text
from relay.documents.foreign import Found, beads, ralph, task_master


def read(text: str, name: str) -> Found:
    data = json_text.loads(text, name, comments=True)
    is_json_lines = name.lower().endswith((".jsonl", ".ndjson"))
    if isinstance(data, list) and (is_json_lines or beads.has_issues(data)):
        records = {f"{name}#{number}": record for number, record in enumerate(data, 1)}
        return beads.read_records(records)

    found = Found()
    if isinstance(data, list):
        found = ralph.read(data, name)
    elif isinstance(data, dict):
        found = _read_object(data, name)
    if not found.items and not found.skipped:
        found.unread.append(f"{name} lists nothing under `tasks`, `userStories` or `features`")
    return found


def _read_object(data: dict[str, Any], name: str) -> Found:
    found = Found()
    others = {}
    for key, content in data.items():
        if key == "tasks" and isinstance(content, list):
            found.extend(task_master.read_tag("master", content, name))
        elif task_master.is_tag(content):
            found.extend(task_master.read_tag(key, content["tasks"], name))
        else:
            others[key] = content

    has_tags = any(map(task_master.is_tag, data.values()))
    found.extend(ralph.read(others, name))
    for key, content in others.items():
        # Beside a single list, a file has settings, which nobody would take for tasks.
        may_be_tasks = has_tags or _is_list_of_records(content)
        if may_be_tasks and not ralph.holds_stories(key, content):
            found.unread.append(f"{name}: {key!r} holds no list of tasks that relay knows")
    return found


def _is_list_of_records(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(element, dict) for element in value)
