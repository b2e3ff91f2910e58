"""Markdown checklists: plain ones, and those of spec-kit, Kiro and OpenSpec."""

import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise

from relay.documents.foreign import Found, Item, dependencies, outline, references
from relay.documents.foreign.legend import Legend, meanings_in
from relay.documents.foreign.ordering import Ordering
from relay.documents.foreign.outline import Entry
from relay.documents.foreign.values import joined, title_digest
from relay.documents.markdown import Markdown, read_fields
from relay.documents.tasks import DROPPED, PRIORITIES, Task, TaskList, ids_in

# The row of dashes under a table's header.
_TABLE = re.compile(r"^[ \t:|]*-{3,}[ \t:]*\|[-|: \t]*\r?$", re.MULTILINE)
# A table that explains the boxes holds no tasks.
_LEGEND_HEADER = re.compile(r"(?i)\b(meaning|means|legend)\b")
_USUAL_BOX = re.compile(r"[ \t]*(?:[-*+]|\d{1,9}[.)])[ \t]+\[[ xX~-]\][ \t]+")
# A box anywhere in a line, unless it is in a code span or is part of a name or a link.
_STRAY_BOX = re.compile(r"(?<![`\w\]])\[[ xX]\](?![(`])")
_NO_BOX = "has no checkbox; write it as `- [ ] Title`"
_BOX_FURTHER_IN = "does not begin with its box; write it as `- [ ] Title`"
_ADD_DEPENDENCY = "`relay task edit TASK --after OTHER`"
DEPENDENCY_NOT_READ = f"has a dependency that was not read in full; add it with {_ADD_DEPENDENCY}"
# An id that relay's own reader does not take: one with a letter, or one in brackets.
_UNUSUAL_ID = re.compile(r"(?i)(?P<bold>\*\*)?(?:\[T\d{1,9}[a-z]?\](?!\()|T\d{1,9}[a-z]\b)")


class Checklist:
    """A Markdown file's boxes, sorted into those that can be tasks and the rest."""

    def __init__(self, text: str, place: str, *, is_kiro: bool = False) -> None:
        self.document = Markdown(text)
        self.place = place
        self.entries, self.prose = outline.read_with_prose(self.document)
        self.legend = Legend(text, self.entries, is_kiro=is_kiro)
        self.boxes = [entry for entry in self.entries if entry.is_box and not self._flaw_of(entry)]

    def place_of(self, entry: Entry) -> str:
        return f"{self.place}:{entry.line}"

    def has_usual_box(self, box: Entry) -> bool:
        return bool(_USUAL_BOX.fullmatch(self.document.text, box.start, box.text_start))

    def parents(self) -> dict[Entry, Entry]:
        """Return the whole of each box that is a part of another."""
        boxes = set(self.boxes)
        parents = {}
        by_number: dict[str, Entry] = {}
        for box in self.boxes:
            # 2.1 is a part of 2, whether or not it is indented.
            if number := references.number_at_start(box.text):
                by_number[number] = box
                if whole := by_number.get(number.rpartition(".")[0]):
                    parents[box] = whole
            if box.parent and box.parent in boxes:
                parents[box] = box.parent
        return parents

    def leftovers(self) -> Found:
        """All that looks like a task, or may hold some, and is not among `boxes`."""
        found = Found(unread=self.tables())
        lists_with_boxes = {box.list_number for box in self.boxes}
        # A plain item with boxes under it only gives them a name.
        group_names = {ancestor for box in self.boxes for ancestor in box.ancestors}
        prose_lines = []
        for entry in self.entries:
            if entry.is_box:
                if flaw := self._flaw_of(entry):
                    found.skip(self.place_of(entry), entry.text, flaw)
            elif entry.heading_level:
                if references.id_at_start(entry.text):
                    found.skip(self.place_of(entry), entry.text, _NO_BOX)
            elif entry in group_names:
                continue
            elif entry.list_number in lists_with_boxes or not self.boxes:
                reason = _BOX_FURTHER_IN if _STRAY_BOX.search(entry.text) else _NO_BOX
                found.skip(self.place_of(entry), entry.text, reason)
            else:
                prose_lines.append(str(entry.line))
        self._skip_stray_boxes(found)
        if prose_lines:
            found.unread.append(
                f"{self.place} has lists with no checkboxes, taken for prose, "
                f"on lines {', '.join(prose_lines)}"
            )
        return found

    def _skip_stray_boxes(self, found: Found) -> None:
        """Name each line with a box further in, as in `**[ ] Title**`, if nothing else has it."""
        lines = self.document.text.split("\n")
        places = {self.place_of(box) for box in self.boxes}
        places.update(skipped.place for skipped in found.skipped)
        details = {line.strip() for box in self.boxes for line in box.lines_below}
        strays = self.document.matches(_STRAY_BOX)
        for number in dict.fromkeys(self.document.line_at(box.start()) for box in strays):
            place, line = f"{self.place}:{number}", lines[number - 1].strip()
            if place not in places and line not in details and not meanings_in(line):
                found.skip(place, line, _BOX_FURTHER_IN)

    def _flaw_of(self, box: Entry) -> str:
        if box.is_hidden:
            return "is inside a code block or a comment"
        if box in self.legend.entries:
            return "is part of the legend"
        if not box.text:
            return "has no title"
        return ""

    def tables(self) -> list[str]:
        lines = self.document.text.split("\n")
        messages = []
        for dashes in self.document.matches(_TABLE):
            header = self.document.line_at(dashes.start()) - 1
            if not _LEGEND_HEADER.search(lines[header - 1]):
                place = f"{self.place}:{header}"
                messages.append(f"{place} is a table; write its rows as `- [ ] Title`")
        return messages


def read(text: str, name: str, place: str, folders: tuple[str, ...]) -> Found:
    """Read each box of a checklist as an item.

    `name` goes into the keys. `folders` are those that hold the file, and tell its tool.
    """
    checklist = Checklist(text, place, is_kiro=".kiro" in folders)
    found = checklist.leftovers()
    found.notices += checklist.legend.notices(checklist.boxes, place)
    if not checklist.boxes and not found.skipped:
        found.unread.append(f"{place} has no checkboxes; write each task as `- [ ] Title`")

    tasks = {box: task for box in checklist.boxes if (task := _as_relay_task(box.text, box))}
    keys = _keys(checklist, tasks, name)
    ordering = Ordering(checklist.boxes, checklist.prose)
    parents = checklist.parents()
    in_doubt = set()
    for box in checklist.boxes:
        item = _item(checklist, box, keys[box], tasks.get(box))
        waits = ordering.of_box(box, also=item.after)
        after = [keys[other] for other in waits.boxes + ordering.of_groups(box)]
        after += [f"{name}#{missing}" for missing in waits.missing]
        item = replace(item, after=tuple(dict.fromkeys(after)))
        if box in parents:
            # On its own, a title such as "Write tests" says nothing.
            notes = joined(item.notes, f"Part of: {parents[box].text}")
            item = replace(item, parent=keys[parents[box]], notes=notes)
        if not item.finished and ("changes", "archive") in pairwise(folders):
            item = replace(item, mark=DROPPED)
            found.notices.append(
                "Unticked tasks of archived OpenSpec changes were read as dropped."
            )
        if waits.is_in_doubt and not item.finished:
            found.unread.append(f"{item.place} {DEPENDENCY_NOT_READ}")
            in_doubt.add(box)
        found.items.append(item)

    items = dict(zip(checklist.boxes, found.items, strict=True))
    if lines := [box.line for box in _with_loose_mentions(items, ordering) if box not in in_doubt]:
        found.unread.append(
            f"{place} has boxes that mention an open task and do not wait for it, "
            f"on lines {', '.join(map(str, lines))}; if one should, use {_ADD_DEPENDENCY}"
        )

    if count := _unordered_steps(items):
        found.notices.append(
            f"Each box of {place} is a task of its own, and relay reads no order from headings or "
            f"numbers, so {count:,} are ready at once. If they are steps, set their order with "
            f"{_ADD_DEPENDENCY}, or write one box for each piece of work."
        )

    headings = [entry for entry in checklist.entries if entry.heading_level and not entry.is_box]
    lines = ordering.lines_not_read(headings)
    if lines and not all(item.finished for item in found.items):
        found.unread.append(
            f"{place} has dependencies outside its boxes that were not read, "
            f"on lines {', '.join(map(str, lines))}; add them with {_ADD_DEPENDENCY}"
        )
    return found


def _unordered_steps(items: dict[Entry, Item]) -> int:
    """Count the open boxes that wait for nothing, if numbers or sections may imply an order."""
    ready = [box for box, item in items.items() if not item.finished and not item.after]
    steps = {
        (*box.groups, box.bullet_number, references.number_at_start(box.text)) for box in ready
    }
    return len(ready) if len(steps) > 1 else 0


def _with_loose_mentions(items: dict[Entry, Item], ordering: Ordering) -> list[Entry]:
    """The open boxes that mention another open one, where neither waits for the other."""

    def are_unordered(one: Item, other: Item) -> bool:
        if one.finished or other.finished or one.parent == other.key or other.parent == one.key:
            return False
        return other.key not in one.after and one.key not in other.after

    return [
        box
        for box, item in items.items()
        if any(are_unordered(item, items[other]) for other in ordering.mentioned_by(box))
    ]


def _as_relay_task(text: str, box: Entry) -> Task | None:
    """A text that begins with an id, with the box's detail, as relay's own reader sees it."""
    body = "".join(f"  {line}\n" for line in box.detail.split("\n"))
    tasks = TaskList(f"- [ ] {text}\n{body}").tasks
    if tasks and tasks[0].start == 0:
        return tasks[0]
    return None


def _keys(checklist: Checklist, tasks: dict[Entry, Task], name: str) -> dict[Entry, str]:
    """Return the `Was:` key of each box.

    spec-kit's ids restart in each feature, so the file is part of every key.
    """

    def is_unusual(box: Entry) -> bool:
        is_inside_a_task = any(ancestor in tasks for ancestor in box.ancestors)
        return is_inside_a_task or not checklist.has_usual_box(box)

    keys = {}
    occurrences: Counter[str] = Counter()
    # relay 0.1 read only the usual boxes. They are counted first, so that they keep their keys.
    for box in sorted(checklist.boxes, key=is_unusual):
        if box in tasks:
            keys[box] = f"{name}#{tasks[box].id}"
        else:
            occurrences[box.text] += 1
            keys[box] = f"{name}#{title_digest(box.text, occurrences[box.text])}"
    return keys


def _item(checklist: Checklist, box: Entry, key: str, task: Task | None) -> Item:
    """The item for a box. Its `after` holds only the ids on an `After:` line, and not keys."""
    state = checklist.legend.state_of(box)
    note_of_id = ""
    if unusual := _UNUSUAL_ID.match(box.text):
        # It is read as if it had a usual id. Its key is not made from the id, so a note keeps that.
        task = _as_relay_task(f"{unusual['bold'] or ''}T000{box.text[unusual.end() :]}", box)
        note_of_id = f"Id in the source: {references.id_at_start(box.text)}"
    item = Item(
        key=key,
        title=box.text,
        place=checklist.place_of(box),
        store=checklist.place,
        is_known_by_title=task is None,
        mark=state.mark,
        notes=box.detail,
        blocked=state.blocked,
    )
    if task:
        item = replace(
            item,
            title=_title_of(task, box),
            acceptance=task.acceptance,
            has_relay_fields=True,
            notes=joined(_notes_of(task), note_of_id),
            after=task.after,
            priority=task.priority,
            blocked=task.field("blocked") or item.blocked,
        )
    if box.is_starred:
        item = replace(
            item, holds_up_parent=False, priority="low", notes=joined("Optional.", item.notes)
        )

    groups = [ancestor for ancestor in reversed(box.ancestors) if not ancestor.is_box]
    names = [joined(group.text, group.detail, separator=" ") for group in groups]
    if section := joined(box.section, *names, separator=" > "):
        item = replace(item, notes=joined(item.notes, f"Section: {section}"))
    return item


def _title_of(task: Task, box: Entry) -> str:
    # An id alone, or one that goes on as in T031-MIN, is best kept whole.
    if not task.title or re.match(r"-\w", task.title):
        return box.text
    title = dependencies.without_clauses(task.title)
    if task.stamp and box.mark == " ":
        title += f" ({task.stamp})"  # On an open box, a date is the author's own.
    if box.text.startswith("**") and title.count("**") % 2:
        title = title.replace("**", "", 1)  # The end of bold type that began before the id.
    # `[P]` is spec-kit's flag for a task that can run in parallel.
    return title.strip().removeprefix("[P] ") or box.text


def _notes_of(task: Task) -> str:
    """The text of a task's Notes line, and each line below it that is not one of relay's fields."""
    lines = task.block.split("\n")
    taken = {0}
    labels = set()
    for field in read_fields(task.block):
        if field.label not in labels and _is_carried_over(field.label, field.value):
            taken.update(range(field.first, field.last + 1))
        labels.add(field.label)
    others = [line.removeprefix("  ") for number, line in enumerate(lines) if number not in taken]
    return joined(task.field("notes"), "\n".join(others).strip("\n"))


def _is_carried_over(label: str, value: str) -> bool:
    if label == "after":
        return bool(ids_in(value))
    if label == "priority":
        return value.lower() in PRIORITIES
    # The field with no label is the rest of the title.
    return label in ("", "acceptance", "notes", "blocked")
