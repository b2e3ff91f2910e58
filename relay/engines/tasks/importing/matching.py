"""Tell which items an earlier import brought, and give each new one a `Was:` key of its own.

A key alone cannot tell, since real stores use one id for several tasks. So the items and the tasks
that share a key are paired off, the surest pairs first.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import product

from relay.documents.foreign import Item
from relay.documents.tasks import Task

# The second task with a key has `~2` after it.
_REPEAT = re.compile(r"~\d+$")
# OpenSpec moves changes/NAME to changes/archive/DATE-NAME. Its tasks stay the same.
_ARCHIVED = re.compile(r"(?:(?<=changes/)archive/|^)\d{4}-\d\d-\d\d-(?=[^/]*/tasks?\.md#)")
# relay 0.1 kept the id 1.0 as it was written.
_POINT_ZERO = re.compile(r"(?<=\d)\.0(?=\.|$)")
# What a Markdown formatter may add to a `Was:` line, or take from it.
_FORMATTING = re.compile(r"[\s\\]")
# relay 0.1 left some of these in the title.
_DEPENDS_CLAUSE = re.compile(r"(?i)\(depends\s+on[^)]{0,500}\)")


class EarlierImports:
    """The tasks of a project that have a `Was:` line."""

    def __init__(self, tasks: Iterable[Task]) -> None:
        self._by_key: dict[str, list[Task]] = defaultdict(list)
        self._taken = set()
        for task in tasks:
            if was := task.field("was"):
                self._by_key[_shared_key(was)].append(task)
                self._taken.add(was)

    def with_key(self, key: str) -> list[Task]:
        return self._by_key.get(_shared_key(key), [])

    def match(self, items: list[Item]) -> dict[Item, Task]:
        """The task for each item that has one."""
        matched: dict[Item, Task] = {}
        used: set[str] = set()
        by_own_key = {item: self.with_key(item.key) for item in items}
        by_a_namesakes_key = self._tasks_of_namesakes(items)
        tests: tuple[Callable[[Item, Task], bool], ...] = (
            _is_unchanged,
            _has_same_title_and_detail,
            _has_same_title_and_mark,
            _has_same_title,
            _may_be_from_same_store,
        )
        for is_pair, candidates in product(tests, (by_own_key, by_a_namesakes_key)):
            # Backwards, since of several items with one key, relay 0.1 kept only the last.
            for item in reversed(candidates):
                if item in matched:
                    continue
                for task in reversed(candidates[item]):
                    if task.id not in used and is_pair(item, task):
                        matched[item] = task
                        used.add(task.id)
                        break
        return matched

    def _tasks_of_namesakes(self, items: list[Item]) -> dict[Item, list[Task]]:
        """For each item that is known by its title, the tasks of all its store's items so named."""
        by_title: dict[tuple[str, str], list[Task]] = defaultdict(list)
        without_ids = [item for item in items if item.is_known_by_title]
        for item in without_ids:
            by_title[item.store, item.title] += self.with_key(item.key)
        return {item: by_title[item.store, item.title] for item in without_ids}

    def new_key(self, item: Item) -> str:
        key, count = item.key, 1
        while key in self._taken:
            count += 1
            key = f"{item.key}~{count}"
        self._taken.add(key)
        return key


def has_another_title(item: Item, task: Task) -> bool:
    """Whether the titles differ by more than an id or a tag that one of them has."""
    theirs, ours = (_letters(_DEPENDS_CLAUSE.sub("", each.title)) for each in (item, task))
    return not theirs.endswith(ours) and not ours.endswith(theirs)


def _has_same_title(item: Item, task: Task) -> bool:
    return _letters(item.title) == _letters(task.title)


def _has_same_title_and_mark(item: Item, task: Task) -> bool:
    return item.mark == task.mark and _has_same_title(item, task)


def _has_same_title_and_detail(item: Item, task: Task) -> bool:
    return bool(item.notes) and _has_same_title(item, task) and _has_same_notes(item, task)


def _is_unchanged(item: Item, task: Task) -> bool:
    return _has_same_title_and_mark(item, task) and _has_same_notes(item, task)


def _has_same_notes(item: Item, task: Task) -> bool:
    return _letters(item.notes) == _letters(task.field("notes"))


def _may_be_from_same_store(item: Item, task: Task) -> bool:
    """Whether a task may have come from an item's store, and so be that item retitled."""
    return task.field("from") in ("", item.store)


def _shared_key(key: str) -> str:
    """What all the spellings of a key have in common."""
    for variation in (_REPEAT, _ARCHIVED, _POINT_ZERO, _FORMATTING):
        key = variation.sub("", key)
    return key


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()
