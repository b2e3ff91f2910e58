"""Three-way merges of TASKS, LOG and DECISIONS, by task and by entry. They never conflict."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import partial
from typing import TypeVar

from relay.documents.decisions import Decisions
from relay.documents.excerpt import DocumentChange, apply_in_turn
from relay.documents.log import Log
from relay.documents.markdown import Markdown, newline_of
from relay.documents.prose import merge_prose
from relay.documents.records import Record, Records
from relay.documents.renumbering import MEANS, moves_in, new_ids_in, with_moves
from relay.documents.tasks import CLAIMED, DONE, DROPPED, FIELDS, OPEN, Task, TaskList

# The fields that can hold both sides' values, and what goes between the two.
_SEPARATORS = {"After": ", ", "Notes": "\n", "Was": "\n", "Merged": "\n"}
_MARKS_BY_PROGRESS = (OPEN, CLAIMED, DROPPED, DONE)
# Group 1 is our side and group 2 is theirs. git's diff3 style puts the base between them.
_CONFLICT = re.compile(
    r"^<{7}(?: [^\n]*|\r?)\n(.*?)(?:^\|{7}[^\n]*\n.*?)?^={7}\r?\n(.*?)^>{7}[^\n]*\n?",
    re.MULTILINE | re.DOTALL,
)

D = TypeVar("D", Log, Decisions)
# What identifies a task across versions: its id, and its title if the id is ambiguous.
_TaskKey = tuple[str, str]
_TasksByKey = dict[_TaskKey, Task]
# The ids that name several tasks, each with whether it takes the acceptance to tell those apart.
_AmbiguousIds = dict[str, bool]


def merge(name: str, base: str, ours: str, theirs: str, *, same_clone: bool = False) -> str:
    """Merge three versions of the protocol file with this name.

    The `same_clone` gives out no id twice, so there a task that both sides added is one task.
    """
    if _with_lf(theirs) in (_with_lf(base), _with_lf(ours)):
        return ours
    if _with_lf(ours) == _with_lf(base):
        return _with_lf(theirs).replace("\n", newline_of(ours or theirs))

    if name.endswith("TASKS.md"):
        base_tasks, our_tasks, their_tasks = _with_the_same_ids(base, ours, theirs)
        merged = merge_tasks(base_tasks, our_tasks, their_tasks, same_clone=same_clone)
        return merge_prose(base_tasks, merged, their_tasks)
    if name.endswith("DECISIONS.md"):
        return _merge_records_and_prose(Decisions(base), Decisions(ours), Decisions(theirs))
    return _merge_records_and_prose(Log(base), Log(ours), Log(theirs))


def conflicting_sides(text: str) -> tuple[str, str] | None:
    """Return our side and theirs of a text with conflict markers; None if it has none."""
    if not any(Markdown(text).matches(_CONFLICT)):
        return None
    return _CONFLICT.sub(r"\1", text), _CONFLICT.sub(r"\2", text)


def merge_tasks(
    base: TaskList, ours: TaskList, theirs: TaskList, *, same_clone: bool = False
) -> TaskList:
    """Merge task by task. Two tasks that took one id both survive, for `relay sync` to renumber."""
    ambiguous_ids = _ambiguous_ids(base, ours, theirs, same_clone)
    base_tasks = _tasks_by_key(base, ambiguous_ids)
    our_tasks = _tasks_by_key(ours, ambiguous_ids)
    their_tasks = _under_their_old_keys(_tasks_by_key(theirs, ambiguous_ids), base_tasks, our_tasks)

    edits = []
    moved = {}
    for key, task in our_tasks.items():
        if key in their_tasks:
            result = _merge_task(base_tasks.get(key), task, their_tasks[key], ours.language)
        elif _is_same_task(base_tasks.get(key), task):
            # They deleted it, and we had not changed it.
            edits.append((task, ""))
            continue
        else:
            result = _with_meaning(task, ours, ambiguous_ids)

        if result.mark != task.mark:
            moved[key] = result
        elif result.block != task.block:
            edits.append((task, result.block))

    # A textual merge can leave one task listed twice. A copy with lines of its own must stay.
    for task in ours:
        kept = our_tasks[_task_key(task, ambiguous_ids)]
        if task is not kept and _detail_lines(task) <= _detail_lines(kept):
            edits.append((task, ""))

    added = []
    for key, task in their_tasks.items():
        # A task that we deleted comes back only if they changed it.
        if key not in our_tasks and not _is_same_task(base_tasks.get(key), task):
            added.append(_with_meaning(task, theirs, ambiguous_ids))

    moves = []
    for key, task in moved.items():
        move = partial(_move, key=key, task=task, ambiguous_ids=ambiguous_ids)
        moves.append(DocumentChange(apply=move, sources=(TaskList(task.block),)))
    return apply_in_turn(ours.replace_all(edits), moves).add(added)


def merge_records(base: D, ours: D, theirs: D) -> D:
    """Merge record by record. A change on one side wins over a deletion on the other."""
    base_records = _records_by_key(base)
    our_records = _records_by_key(ours)
    their_records = _records_by_key(theirs)

    edits = []
    for key, record in our_records.items():
        base_record = base_records.get(key)
        their_record = their_records.get(key)
        if their_record is None:
            if _is_same_record(base_record, record):
                edits.append((record, ""))
        elif not _is_same_record(their_record, record):
            edits.append((record, _merge_record(base_record, record, their_record)))

    additions: list[DocumentChange[D]] = []
    # Oldest first, since each goes above the others of its time.
    for key, record in reversed(their_records.items()):
        if key not in our_records and not _is_same_record(base_records.get(key), record):
            add = partial(Records.add_in_order, records=[record])
            additions.append(DocumentChange(apply=add, sources=(type(ours)(record.block),)))
    return apply_in_turn(ours.replace_all(edits), additions)


def _with_the_same_ids(base: str, ours: str, theirs: str) -> list[TaskList]:
    """The three versions, each with the new id of any task that one side has renumbered."""
    versions = [TaskList(base), TaskList(ours), TaskList(theirs)]
    if new_ids := new_ids_in(versions[1]) | new_ids_in(versions[2]):
        moves = [moves_in(version, new_ids) for version in versions]
        return list(map(with_moves, versions, moves))
    return versions


def _move(tasks: TaskList, key: _TaskKey, task: Task, ambiguous_ids: _AmbiguousIds) -> TaskList:
    # Each move shifts the offsets, so the task is looked up afresh.
    return tasks.put(task, old=_tasks_by_key(tasks, ambiguous_ids)[key])


def _merge_records_and_prose(base: D, ours: D, theirs: D) -> str:
    return merge_prose(base, merge_records(base, ours, theirs), theirs)


def _ambiguous_ids(
    base: TaskList, ours: TaskList, theirs: TaskList, same_clone: bool
) -> _AmbiguousIds:
    """Return the ids that name several tasks, in one version or because both sides added one."""
    pairs = [(side.by_id[task.id], task) for side in (base, ours, theirs) for task in side]
    added_by_both = (ours.by_id.keys() & theirs.by_id.keys()) - base.by_id.keys()
    pairs += [(ours.by_id[task_id], theirs.by_id[task_id]) for task_id in added_by_both]
    ambiguous: _AmbiguousIds = {}
    for first, second in pairs:
        if first is second:
            continue
        acceptances = {first.acceptance, second.acceptance} - {""}
        if first.title != second.title:
            ambiguous.setdefault(first.id, False)
        elif len(acceptances) > 1 and not same_clone:
            ambiguous[first.id] = True
    return ambiguous


def _task_key(task: Task, ambiguous_ids: _AmbiguousIds) -> _TaskKey:
    if task.id not in ambiguous_ids:
        return task.id, ""
    return task.id, f"{task.title}\n{task.acceptance}" if ambiguous_ids[task.id] else task.title


def _tasks_by_key(tasks: TaskList, ambiguous_ids: _AmbiguousIds) -> _TasksByKey:
    """Return the tasks by key. Of one that is listed twice, the copy further along counts."""
    by_key: _TasksByKey = {}
    for task in tasks:
        key = _task_key(task, ambiguous_ids)
        if key not in by_key or _progress(task) > _progress(by_key[key]):
            by_key[key] = task
    return by_key


def _under_their_old_keys(theirs: _TasksByKey, base: _TasksByKey, ours: _TasksByKey) -> _TasksByKey:
    """Return their tasks, with each that they retitled under the key that it had.

    A task with an ambiguous id is known by its title, which they may have changed.
    """
    gone = {key[0]: key for key in base if key not in theirs and key in ours}
    by_key = {}
    for key, task in theirs.items():
        is_renamed = key[0] in gone and key not in base and key not in ours
        by_key[gone.pop(key[0]) if is_renamed else key] = task
    return by_key


def _progress(task: Task) -> int:
    return _MARKS_BY_PROGRESS.index(task.mark)


def _detail_lines(task: Task) -> set[str]:
    return {line.strip() for line in task.block.split("\n")[1:]} - {""}


def _with_meaning(task: Task, side: TaskList, ambiguous_ids: _AmbiguousIds) -> Task:
    """Record which task each ambiguous id in `After` means, while its side is still known."""
    meanings = []
    for task_id in task.after:
        if task_id in ambiguous_ids and task_id in side.by_id:
            meanings.append(f"{task_id} {side.by_id[task_id].headline}")
    if not meanings or task.field(MEANS.lower()):
        return task
    return task.with_fields({MEANS: "\n".join(meanings)}, side.language)


def _merge_task(base: Task | None, ours: Task, theirs: Task, language: str) -> Task:
    if _is_same_task(ours, theirs) or _is_same_task(base, theirs):
        return ours
    if _is_same_task(base, ours):
        return theirs

    values = _merge_values(base, ours, theirs)
    title = values.pop("Title")
    leader = _side_that_sets_the_mark(base, ours, theirs)
    if leader.mark == DONE:  # The reason is for the next attempt, and the log keeps it.
        values["Rejected"] = ""
    task = ours.with_title(title).with_fields(values, language).with_mark(leader.mark, leader.stamp)

    known_lines = set(ours.detail)
    if base:
        known_lines.update(base.detail)
    return task.with_detail(line for line in theirs.detail if line not in known_lines)


def _merge_values(base: Task | None, ours: Task, theirs: Task) -> dict[str, str]:
    """The merged title and fields, by label. A value of theirs that loses is noted in `Merged`."""
    values = {}
    overruled = []
    for label in ("Title", *FIELDS):
        base_value = _value_of(base, label)
        our_value = _value_of(ours, label)
        their_value = _value_of(theirs, label)

        if their_value == base_value:
            values[label] = our_value
        elif our_value in (base_value, ""):
            values[label] = their_value
        elif their_value in our_value:
            # Both sides changed it, but theirs is empty or adds nothing to ours.
            values[label] = our_value
        elif label in _SEPARATORS:
            values[label] = _joined(our_value, their_value, _SEPARATORS[label])
        else:
            values[label] = our_value
            overruled.append(f"another branch had {label}: {their_value}")

    values["Merged"] = "\n".join(filter(None, [values["Merged"], *overruled]))
    return values


def _joined(our_value: str, their_value: str, separator: str) -> str:
    """Return our value and then theirs. What both begin with stands once."""
    our_items, their_items = our_value.split(separator), their_value.split(separator)
    shared = 0
    for our_item, their_item in zip(our_items, their_items, strict=False):
        if our_item != their_item:
            break
        shared += 1
    return separator.join(our_items + their_items[shared:])


def _value_of(task: Task | None, label: str) -> str:
    if task is None:
        return ""
    if label == "Title":
        return task.title
    return task.field(label.lower())


def _side_that_sets_the_mark(base: Task | None, ours: Task, theirs: Task) -> Task:
    """The side that changed the mark. If both did, the one that is further along."""
    if base and theirs.mark == base.mark:
        return ours
    if base and ours.mark == base.mark:
        return theirs
    return max(ours, theirs, key=_progress)


def _records_by_key(records: Iterable[Record]) -> dict[tuple[str, int], Record]:
    """Records by name and by a count that tells those with one name apart."""
    occurrences: Counter[str] = Counter()
    by_key = {}
    # Oldest first, so that a record added at the top leaves the others' keys alone.
    for record in reversed(list(records)):
        name = record.name
        occurrences[name] += 1
        by_key[name, occurrences[name]] = record
    return dict(reversed(by_key.items()))


def _merge_record(base: Record | None, ours: Record, theirs: Record) -> str:
    """Our block, without the lines that they removed and with those that they added."""
    base_lines = base.identity.split("\n") if base else []
    our_lines = ours.identity.split("\n")
    their_lines = theirs.identity.split("\n")

    if our_lines == base_lines:
        lines = their_lines
    else:
        # Renumbering changes a heading. A second one would start a record of its own.
        heading = their_lines[0] if our_lines[:1] == base_lines[:1] else our_lines[0]
        removed = set(base_lines) - set(their_lines)
        known = set(base_lines) | set(our_lines)
        lines = [heading]
        lines += [line for line in our_lines[1:] if line not in removed]
        lines += [line for line in their_lines[1:] if line not in known]

    trailing_space = ours.block[len(ours.block.rstrip()) :]
    return newline_of(ours.block).join(lines) + trailing_space


def _is_same_task(first: Task | None, second: Task) -> bool:
    if first is None:
        return False
    return _with_lf(first.block).rstrip() == _with_lf(second.block).rstrip()


def _is_same_record(first: Record | None, second: Record) -> bool:
    return first is not None and first.identity == second.identity


def _with_lf(text: str) -> str:
    return text.replace("\r\n", "\n")
