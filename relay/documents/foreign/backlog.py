"""Backlog.md: one file per task."""

import json
import re
from dataclasses import dataclass, replace
from typing import Any

from relay.documents import front_matter
from relay.documents.foreign import Found, Item, outline
from relay.documents.foreign.statuses import State, read_status, state_named
from relay.documents.foreign.values import as_ids, as_list, as_text, joined, priority_of
from relay.documents.markdown import Markdown
from relay.documents.tasks import DONE, DROPPED, OPEN

# Backlog.md also records a task's state by the folder that it moves the file to. Live ones first.
FOLDERS = ("tasks", "completed", "drafts", "archive")

_ID_LINE = re.compile(r"(?m)(?:^|[{,])[ \t\"']{0,20}id[ \"']{0,20}:")
# Unquoted, YAML would cut "Fix bug #12" short, read "No" as false, and refuse "Fix: login".
_BARE_TITLE = re.compile(r"(?m)^title:[ \t]+([^\s\"'|>].*)$(?!\n[ \t]+\S)")
# YAML forbids a bare @name, which Backlog.md reads: as a value, or within a list of people.
_BARE_NAME = re.compile(r"(?m)^([ \t]*(?:\w+:|-)[ \t]+)(@[^\n\"]*?)[ \t]*$")
_PEOPLE = re.compile(r"(?m)^(?:assignees?|reporter):[ \t]*\[.*")
_NAME_IN_A_LIST = re.compile(r"([\[,][ \t]*)(@[^,\]\"]*)")
_MARKER = re.compile(r"(?m)^<!-- [\w:]+:(?:BEGIN|END) -->[ \t]*\n?")
_SECTION = re.compile(r"^##[^\S\n]+(.*)", re.MULTILINE)
_FIELDS_FOR_NOTES = ("description", "labels", "milestone", "references", "documentation")


@dataclass(frozen=True)
class Store:
    """A project's Backlog.md folder, and the status that means done in it."""

    place: str
    done_status: str = "Done"


@dataclass(frozen=True)
class TaskFile:
    """The front matter and the body of a file."""

    values: dict[Any, Any]
    body: str

    @classmethod
    def parse(cls, text: str, place: str) -> "TaskFile":
        header, body = front_matter.partition(text.replace("\r\n", "\n").lstrip())
        if not _ID_LINE.search(header):
            # What stands between two rules in a checklist need not be YAML.
            return cls(values={}, body=body)
        header = header.replace("\u00a0", " ")
        header = _BARE_TITLE.sub(_quoted_title, header)
        header = _BARE_NAME.sub(r'\1"\2"', header)
        header = _PEOPLE.sub(lambda line: _NAME_IN_A_LIST.sub(r'\1"\2"', line[0]), header)
        # The blank line stands for `---`, so that an error gives the file's own line number.
        values = front_matter.load_yaml(f"\n{header}", place)
        if not isinstance(values, dict):
            values = {}
        return cls(values=values, body=body)

    @property
    def is_task(self) -> bool:
        return "id" in self.values and "title" in self.values


def read(file: TaskFile, place: str, store: Store, folders: tuple[str, ...]) -> Found:
    """Read one task's file. `folders` are those between the store and the file."""
    found = Found()
    values = file.values
    state = _state(as_text(values.get("status")), store, folders, found)
    criteria, notes = _criteria_and_notes(file.body)
    for name in _FIELDS_FOR_NOTES:
        if text := joined(*map(as_text, as_list(values.get(name))), separator=", "):
            notes = joined(notes, f"{name.capitalize()}: {text}")

    parent = ""
    if parent_id := as_text(values.get("parent_task_id")):
        parent = _key(parent_id)
    item = Item(
        key=_key(as_text(values["id"])),
        title=as_text(values["title"]),
        place=place,
        store=store.place,
        mark=state.mark,
        acceptance="; ".join(criteria),
        notes=notes,
        after=tuple(map(_key, as_ids(values.get("dependencies")))),
        parent=parent,
        holds_up_parent=False,  # In Backlog.md, only dependencies order work.
        priority=priority_of(values.get("priority")),
        blocked=state.blocked,
    )
    found.items.append(item)
    return found


def with_links_mended(items: list[Item]) -> list[Item]:
    """Return the items with each link spelled as its target's key is.

    Links keep their old spelling when a store changes its prefix or pads its numbers.
    """
    keys = {item.key for item in items}
    keys_by_number: dict[tuple[int, ...], str] = {}
    for item in items:
        number = _number_in(item.key)
        if number and not item.key.startswith(_key("draft")):
            keys_by_number.setdefault(number, item.key)

    def mended(key: str) -> str:
        if key in keys or key.startswith(_key("draft")):
            return key
        return keys_by_number.get(_number_in(key), key)

    return [
        replace(item, after=tuple(map(mended, item.after)), parent=mended(item.parent))
        for item in items
    ]


def last_status(config: str, name: str) -> str:
    """The status that means done, in a project that names its own."""
    values = front_matter.load_yaml(config, name)
    if not isinstance(values, dict):
        return "Done"
    for status in reversed(as_list(values.get("statuses"))):
        # Projects append columns such as "Blocked" and "Won't do" after the one for done.
        state = state_named(as_text(status))
        if state is None or not (state.blocked or state.mark == DROPPED):
            return as_text(status) or "Done"
    return "Done"


def _quoted_title(line: re.Match[str]) -> str:
    return f"title: {json.dumps(line[1], ensure_ascii=False)}"


def _key(task_id: str) -> str:
    return f"backlog:{task_id.upper()}"


def _number_in(key: str) -> tuple[int, ...]:
    """(7, 1) for both TASK-7.1 and BACK-007.01."""
    match = re.fullmatch(r"backlog:(?:[A-Z]+-)?(\d{1,9}(?:\.\d{1,9})*)", key)
    if match is None:
        return ()
    return tuple(map(int, match[1].split(".")))


def _state(status: str, store: Store, folders: tuple[str, ...], found: Found) -> State:
    named = state_named(status)
    if named and named.mark != OPEN:
        return named
    if status.lower() == store.done_status.lower() or "completed" in folders:
        return State(DONE)
    if "archive" in folders:
        return State(DROPPED)
    if "drafts" in folders:
        return State(OPEN, blocked="Draft in Backlog.md")
    return read_status(status, "Backlog.md", found)


def _criteria_and_notes(body: str) -> tuple[list[str], str]:
    """The boxes under Acceptance Criteria, and all the rest of the body."""
    document = Markdown(_MARKER.sub("", body))
    headings = list(document.matches(_SECTION))
    starts = [heading.start() for heading in headings] + [len(document.text)]
    criteria: list[str] = []
    notes = [document.text[: starts[0]].strip()]
    for heading, end in zip(headings, starts[1:], strict=True):
        name = " ".join(heading[1].lower().split())
        text = document.text[heading.end() : end].strip()
        if name.startswith("acceptance criteria"):
            boxes = [entry for entry in outline.read(Markdown(text)) if entry.is_box]
            criteria += [re.sub(r"^#\d+\s+", "", box.text) for box in boxes if box.text]
            # If the section says more than its boxes do, the notes keep it too.
            if len(boxes) == len(re.findall(r"\S.*", text)):
                continue
        if name == "description":
            notes.append(text)
        elif text:
            notes.append(f"{heading[0].rstrip()}\n{text}")
    return criteria, joined(*notes, separator="\n\n")
