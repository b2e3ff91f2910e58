"""The lists that Ralph loops work through: prd.json and feature_list.json.

No tool defines them. Most have `userStories` or `features`; some are a bare list, and some group
their stories under phases or categories.
"""

import math
from dataclasses import replace
from typing import Any

from relay.documents.foreign import Found, json_task
from relay.documents.foreign.values import as_text, with_ids

_LISTS = ("userStories", "user_stories", "stories", "features", "tasks", "subtasks", "items")


def read(data: object, file: str) -> Found:
    reader = _Reader(file, prefix=f"ralph:{_name_of_the_list(data)}/")
    if isinstance(data, list):
        reader.read_list(data, parent="")
    else:
        reader.search(data, parent="")
    return reader.found


def holds_stories(name: str, value: object) -> bool:
    """Whether a field is a list of stories, or has one anywhere inside it."""
    if _is_story_list(name, value):
        return True
    if isinstance(value, dict):
        return any(holds_stories(key, inner) for key, inner in value.items())
    if isinstance(value, list):
        return any(holds_stories("", inner) for inner in value)
    return False


def _is_story_list(name: str, value: object) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    elif name in _LISTS and isinstance(value, list):
        return any(isinstance(element, dict) for element in value)
    if not isinstance(value, list):
        return False
    records = [element for element in value if isinstance(element, dict)]
    if name in _LISTS:
        return any(json_task.title_of(record) for record in records)
    return any("passes" in record and json_task.title_of(record) for record in records)


def _name_of_the_list(data: object) -> str:
    """Return the name that tells this list's keys from another's.

    Each new feature overwrites prd.json and starts again at US-001, on another branch.
    """
    if isinstance(data, dict):
        for field in ("branchName", "project", "name"):
            if name := as_text(data.get(field)):
                return " ".join(name.split())[:100]
    return "list"


class _Reader:
    """Collects the stories of one file, however deep they lie."""

    def __init__(self, file: str, prefix: str) -> None:
        self.found = Found()
        self._file = file
        self._prefix = prefix

    def search(self, value: object, parent: str) -> None:
        if isinstance(value, list):
            for element in value:
                self.search(element, parent)
        elif isinstance(value, dict):
            for name, inner in value.items():
                if _is_story_list(name, inner):
                    self.read_list(with_ids(inner), parent)
                else:
                    self.search(inner, parent)

    def read_list(self, stories: list[Any], parent: str) -> None:
        for story in sorted(stories, key=_rank):
            if isinstance(story, str):
                story = {"title": story}
            if isinstance(story, dict):
                self._read_story(story, parent)
            else:
                self.found.skip(self._file, as_text(story), "is not a task")

    def _read_story(self, story: dict[str, Any], parent: str) -> None:
        parts = {name: value for name, value in story.items() if _holds_parts(name, value)}
        has_a_state = any(name in story for name in (*json_task.DONE_FLAGS, "status"))
        if parts and not has_a_state:
            self.search(parts, parent)  # It is only a group, such as a phase.
            return

        own_fields = {name: value for name, value in story.items() if name not in parts}
        key = self._prefix + json_task.id_of(story)
        item = json_task.read(
            own_fields, key=key, file=self._file, tool="the Ralph list", found=self.found
        )
        after = [self._prefix + story_id for story_id in json_task.dependencies_of(story)]
        self.found.items.append(replace(item, after=tuple(after), parent=parent))
        self.search(parts, parent=key)


def _holds_parts(name: str, value: object) -> bool:
    # Criteria and steps may each have a `passes` of their own, and are still the story's detail.
    is_detail = name.lower().startswith(("acceptance", "steps", "test"))
    return not is_detail and holds_stories(name, value)


def _rank(story: object) -> float:
    """A number as the priority is a rank: the loop takes 1 first. relay goes by position."""
    if isinstance(story, dict) and as_text(story.get("priority")).isdecimal():
        return float(as_text(story["priority"]))
    return math.inf
