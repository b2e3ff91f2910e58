"""Give an id to each checkbox of TASKS.md that has none, where it stands."""

import re
from bisect import bisect_right
from dataclasses import replace

from relay.documents import dialect
from relay.documents.foreign.checklist import DEPENDENCY_NOT_READ, Checklist
from relay.documents.foreign.ordering import Ordering
from relay.documents.foreign.outline import Entry
from relay.documents.foreign.statuses import State
from relay.documents.markdown import today
from relay.documents.tasks import CLAIMED, DONE, DROPPED, OPEN, Task, TaskList
from relay.engines.tasks.importing.copying import new_ids
from relay.engines.tasks.importing.report import Adopted, Imported, report
from relay.state import layout
from relay.state.edit import Edit
from relay.state.history import IMPORTED

_USUAL_BULLET = re.compile(r"[ \t]*(?:[-*+]|\d{1,9}[.)])[ \t]+")
_AFTER_LINE = re.compile(r"(?i)[-*+\s]*After[*:]+(?:[\s,]*T\d{1,9}\b)+")


def give_ids(edit: Edit, *, dry_run: bool, local: bool) -> Imported:
    tasks = edit.tasks
    checklist = Checklist(tasks.text, layout.TASKS)
    found = checklist.leftovers()
    task_starts = [task.start for task in tasks]
    boxes = []
    for box in checklist.boxes:
        task = _task_around(box, tasks, task_starts)
        if task and task.start == box.start:
            if task.mark == DROPPED and checklist.legend.state_of(box).mark != DROPPED:
                found.notices.append(
                    f"{task.id} has an id, so its `[-]` means dropped, whatever the legend says. "
                    "If it is under way, write `[ ]`."
                )
        elif reason := _why_no_id(box, task):
            found.skip(checklist.place_of(box), box.text, reason)
        else:
            boxes.append(box)
    found.notices += checklist.legend.notices(boxes, layout.TASKS)
    found.unread += _dependencies_left_as_text(checklist, boxes)
    if not checklist.boxes and not found.skipped:
        found.unread.append(f"{layout.TASKS} has no checkboxes; write each task as `- [ ] Title`")

    ids = dict(zip(boxes, new_ids(edit, len(boxes), dry_run, local), strict=True))
    if not dry_run:
        edit.save(TaskList(_with_ids(checklist, ids, tasks.language), tasks.language))
    adopted = [Adopted(id=task_id, title=box.text, was="") for box, task_id in ids.items()]
    return report(layout.TASKS, found, adopted, already_there=len(task_starts), dry_run=dry_run)


def _dependencies_left_as_text(checklist: Checklist, boxes: list[Entry]) -> list[str]:
    """Return a message for each open box whose dependency is not read.

    In place, only an `After:` line with ids orders the work.
    """
    ordering = Ordering(checklist.boxes, checklist.prose)
    messages = []
    for box in boxes:
        if checklist.legend.state_of(box).mark != OPEN:
            continue
        waits = ordering.of_box(replace(box, lines_below=_without_after_lines(box)))
        if waits.boxes or waits.missing or waits.is_in_doubt or ordering.of_groups(box):
            messages.append(f"{checklist.place_of(box)} {DEPENDENCY_NOT_READ}")
    return messages


def _without_after_lines(box: Entry) -> list[str]:
    return [line for line in box.lines_below if not _AFTER_LINE.fullmatch(line)]


def _task_around(box: Entry, tasks: TaskList, task_starts: list[int]) -> Task | None:
    index = bisect_right(task_starts, box.start) - 1
    if index >= 0 and box.start < tasks.tasks[index].end:
        return tasks.tasks[index]
    return None


def _why_no_id(box: Entry, task: Task | None) -> str:
    if task:
        return f"is a step of {task.id} and stays in its text; unindent it to make it a task"
    if box.heading_level or box.is_quoted:
        return "is in a heading or a quotation; write it as `- [ ] Title`"
    if TaskList(f"- [ ] {box.text}").tasks:
        return "has an id, but a box that relay does not read; write `- [ ]` or `- [x]`"
    return ""


def _with_ids(checklist: Checklist, ids: dict[Entry, str], language: str) -> str:
    text = checklist.document.text
    parents = checklist.parents()
    pieces = []
    position = 0
    for box, task_id in ids.items():
        state = checklist.legend.state_of(box)
        lead = _lead(checklist, box, state)
        pieces += [text[position : box.start], lead, f"{task_id} ", text[box.text_start : box.end]]
        if state.mark == DONE:
            pieces.append(f"  ({IMPORTED}, {today()})")
        if state.mark == OPEN:
            indent = lead[: len(lead) - len(lead.lstrip())]
            for label, value in _fields(checklist, box, parents).items():
                line = f"{indent}  {dialect.word(label, language)}: {value}"
                pieces.append(checklist.document.newline + line)
        position = box.end
    pieces.append(text[position:])
    return "".join(pieces)


def _lead(checklist: Checklist, box: Entry, state: State) -> str:
    """A line up to its title. It stays as it was typed, if relay reads it as it was meant."""
    typed = checklist.document.text[box.start : box.text_start]
    is_claimed = box.mark == CLAIMED and state == State(OPEN)
    if checklist.has_usual_box(box) and (box.mark == state.mark or is_claimed):
        return typed
    if bullet := _USUAL_BULLET.match(typed):
        return f"{bullet[0]}[{state.mark}] "
    return f"{' ' * box.indent}- [{state.mark}] "


def _fields(checklist: Checklist, box: Entry, parents: dict[Entry, Entry]) -> dict[str, str]:
    """What an open task's box, or that of its whole, said beyond relay's own marks."""
    fields = {}
    if box.is_starred:
        fields["Priority"] = "low"
    if reason := checklist.legend.state_of(box).blocked:
        fields["Blocked"] = reason
    whole = parents.get(box)
    while whole and "Blocked" not in fields:
        state = checklist.legend.state_of(whole)
        if state.mark == DROPPED:
            fields["Blocked"] = "Part of a task that was dropped"
        elif state.blocked:
            fields["Blocked"] = f"Part of a task that is set aside: {state.blocked}"
        whole = parents.get(whole)
    return fields
