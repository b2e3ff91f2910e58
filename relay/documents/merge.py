"""Three-way merges of TASKS, LOG and DECISIONS, by task and by entry. They never conflict."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from difflib import SequenceMatcher
from operator import methodcaller
from typing import TypeVar

from relay.documents.decisions import Decisions
from relay.documents.log import Log
from relay.documents.markdown import Markdown, newline_of, read_fields
from relay.documents.records import Record
from relay.documents.tasks import CLAIMED, DONE, DROPPED, OPEN, Task, TaskList

MEANS = "Means"
_FIELDS = ("Acceptance", "After", "Priority", "Blocked", "Owns", "Notes", "Was", MEANS, "Merged")
_PROGRESS = (OPEN, CLAIMED, DROPPED, DONE)
_CONFLICT = re.compile(
    r"^<{7}(?: [^\n]*|\r?)\n(.*?)(?:^\|{7}[^\n]*\n.*?)?^={7}\r?\n(.*?)^>{7}[^\n]*\n?",
    re.MULTILINE | re.DOTALL,
)

D = TypeVar("D", Log, Decisions)


def merge(name: str, base: str, ours: str, theirs: str) -> str:
    """Merge three versions of the protocol file with this name."""
    if _plain(theirs) in (_plain(base), _plain(ours)):
        return ours
    if _plain(ours) == _plain(base):
        return theirs.replace("\r\n", "\n").replace("\n", newline_of(ours or theirs))
    if name.endswith("TASKS.md"):
        tasks = TaskList(base), TaskList(ours), TaskList(theirs)
        return _with_their_prose(merge_tasks(*tasks).text, TaskList, base, theirs)
    if name.endswith("DECISIONS.md"):
        merged = merge_records(Decisions(base), Decisions(ours), Decisions(theirs)).text
        return _with_their_prose(merged, Decisions, base, theirs)
    return _with_their_prose(
        merge_records(Log(base), Log(ours), Log(theirs)).text, Log, base, theirs
    )


def conflicting_sides(text: str) -> tuple[str, str] | None:
    """Ours and theirs, from a text with conflict markers."""
    if not any(Markdown(text).matches(_CONFLICT)):
        return None
    return _CONFLICT.sub(r"\1", text), _CONFLICT.sub(r"\2", text)


def merge_tasks(base: TaskList, ours: TaskList, theirs: TaskList) -> TaskList:
    """Two different tasks that took one id both survive, for `relay sync` to renumber."""
    shared = _ids_with_several_tasks(base, ours, theirs)
    old, mine, other = (_by_key(one, shared) for one in (base, ours, theirs))
    edits, moved, added = [], {}, []
    for key, task in mine.items():
        if key in other:
            new = _merge_task(old.get(key), task, other[key], ours.language)
        elif key in old and _same(old[key], task):
            new = None
        else:
            new = task
        if new and key not in other:
            new = _with_meaning(new, ours, shared)
        if new and new.mark != task.mark:
            moved[key] = new
        elif new is None or new.block != task.block:
            edits.append((task, new.block if new else ""))
    for key, task in other.items():
        if key not in mine and not (key in old and _same(old[key], task)):
            added.append(_with_meaning(task, theirs, shared))
    # A textual merge can leave one task listed twice. A copy with lines of its own must stay.
    for task in ours:
        kept = mine[_key(task, shared)]
        if task is not kept and _details(task) <= _details(kept):
            edits.append((task, ""))
    merged = ours.replace_all(edits)
    for key, task in moved.items():
        merged = merged.put(task, _by_key(merged, shared)[key])
    return merged.add(added)


def merge_records(base: D, ours: D, theirs: D) -> D:
    old, mine, other = (_keyed(one) for one in (base, ours, theirs))
    edits = []
    for key, record in mine.items():
        if key in other and other[key].identity != record.identity:
            edits.append((record, _merge_lines(old.get(key), record, other[key])))
        elif key not in other and key in old and old[key].identity == record.identity:
            edits.append((record, ""))
    added = [
        record
        for key, record in other.items()
        if key not in mine and (key not in old or old[key].identity != record.identity)
    ]
    return ours.replace_all(edits).add_in_order(added)


def prose(document: TaskList | Log | Decisions) -> list[tuple[int, str]]:
    """The lines that belong to no task or record, each with its offset."""
    found, position = [], 0
    for start, end in [*((one.start, one.end) for one in document), (len(document.text), 0)]:
        stretch = document.text[position:start]
        found += [
            (position + m.start(), m[0].rstrip()) for m in re.finditer(r"(?m)^.*\S.*$", stretch)
        ]
        position = end
    return found


def _details(task: Task) -> set[str]:
    return {line.strip() for line in task.block.split("\n")[1:]} - {""}


def _ids_with_several_tasks(base: TaskList, ours: TaskList, theirs: TaskList) -> set[str]:
    shared = set()
    for document in (base, ours, theirs):
        shared |= {task.id for task in document if document.by_id[task.id].title != task.title}
    new = ours.by_id.keys() & theirs.by_id.keys() - base.by_id.keys()
    return shared | {id for id in new if ours.by_id[id].title != theirs.by_id[id].title}


def _key(task: Task, shared: set[str]) -> tuple[str, str]:
    return task.id, task.title if task.id in shared else ""


def _by_key(tasks: TaskList, shared: set[str]) -> dict[tuple[str, str], Task]:
    found: dict[tuple[str, str], Task] = {}
    for task in tasks:
        twin = found.setdefault(_key(task, shared), task)
        if _PROGRESS.index(task.mark) > _PROGRESS.index(twin.mark):
            found[_key(task, shared)] = task
    return found


def _with_meaning(task: Task, side: TaskList, shared: set[str]) -> Task:
    """Record which of the tasks with one id a dependant meant, while that is still known."""
    meant = [side.by_id[id] for id in task.after if id in shared and id in side.by_id]
    if not meant or task.field(MEANS.lower()):
        return task
    lines = "\n".join(f"{one.id} {one.headline}" for one in meant)
    return task.with_fields({MEANS: lines}, side.language)


def _merge_task(old: Task | None, mine: Task, other: Task, language: str) -> Task:
    if _same(mine, other) or (old and _same(old, other)):
        return mine
    if old and _same(old, mine):
        return other
    lost = []

    def pick(label: str, read: Callable[[Task], str]) -> str:
        before, ours, theirs = read(old) if old else "", read(mine), read(other)
        if ours == before or not (ours or theirs == before):
            return theirs
        if theirs not in (before, "") and theirs not in ours:
            if label in ("After", "Notes", "Was", "Merged"):
                return f"{ours}{', ' if label == 'After' else chr(10)}{theirs}"
            lost.append(f"another branch had {label}: {theirs}")
        return ours

    title = pick("Title", lambda task: task.title)
    fields = {label: pick(label, methodcaller("field", label.lower())) for label in _FIELDS}
    fields["Merged"] = "\n".join(filter(None, [fields["Merged"], *lost]))
    changed = [task for task in (mine, other) if not old or task.mark != old.mark]
    leader = max(changed or [mine], key=lambda task: _PROGRESS.index(task.mark))
    task = mine.with_title(title).with_fields(fields, language).with_mark(leader.mark, leader.stamp)
    known = {*_loose_lines(mine), *(_loose_lines(old) if old else ())}
    extra = "".join(f"{line}\n" for line in _loose_lines(other) if line not in known)
    return replace(task, block=f"{task.block.rstrip()}\n{extra}") if extra else task


def _loose_lines(task: Task) -> list[str]:
    """The lines of a task that relay does not understand."""
    labels = {"", *(label.lower() for label in _FIELDS)}
    fields = [field for field in read_fields(task.block) if field.label in labels]
    taken = {number for field in fields for number in range(field.first, field.last + 1)}
    lines = enumerate(task.block.split("\n"))
    return [line.rstrip() for number, line in lines if number not in taken and line.strip()]


def _keyed(records: Iterable[Record]) -> dict[tuple[str, int], Record]:
    seen: Counter[str] = Counter()
    keyed = {}
    for record in reversed(list(records)):
        seen[record.name] += 1
        keyed[record.name, seen[record.name]] = record
    return dict(reversed(keyed.items()))


def _merge_lines(old: Record | None, mine: Record, other: Record) -> str:
    before, ours, theirs = (one.identity.split("\n") if one else [] for one in (old, mine, other))
    kept = [line for line in ours if line in theirs or line not in before]
    lines = theirs if ours == before else kept + [x for x in theirs if x not in before + ours]
    return newline_of(mine.block).join(lines) + mine.block[len(mine.block.rstrip()) :]


def _with_their_prose(
    text: str, kind: type[TaskList] | type[Log] | type[Decisions], base: str, theirs: str
) -> str:
    """Make the other side's changes to headings and free text as well."""
    their_prose, our_prose = prose(kind(theirs)), prose(kind(text))
    before = [line for _, line in prose(kind(base))]
    after, current = [line for _, line in their_prose], [line for _, line in our_prose]
    # By position and not by text, since a line such as a code fence can occur many times.
    now_at = _matching_lines(before, current)
    differences = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    removed: list[int] = []
    inserted: dict[int, list[int]] = {}
    for action, old_start, old_end, new_start, new_end in differences:
        if action == "equal":
            continue
        removed += [now_at[old] for old in range(old_start, old_end) if old in now_at]
        above = max((now for old, now in now_at.items() if old < old_start), default=-1)
        below = min((now for old, now in now_at.items() if old >= old_end), default=len(current))
        new, ours_there = after[new_start:new_end], current[above + 1 : below]
        shared = _matching_lines(new, ours_there)
        # Unless we have made the same change, or no common version tells, lines match by chance.
        if before and len(shared) < len(new):
            shared = {}
        anchor = above
        for number in range(len(new)):
            if number in shared:
                anchor = above + 1 + shared[number]
                removed = [line for line in removed if line != anchor]
            else:
                inserted.setdefault(anchor, []).append(new_start + number)
    sections = []
    for number in reversed(range(-1, len(current))):
        start = our_prose[number][0] if number >= 0 else 0
        end = text.find("\n", start) + 1 or len(text) if number >= 0 else 0
        block = "".join(_with_blank_line(theirs, *their_prose[n]) for n in inserted.get(number, ()))
        # A heading or the archive's pointer would capture what follows it.
        if block.lstrip().startswith(("## ", "<!-- relay:")):
            sections.append(block)
        elif block:
            text = Markdown(text).inserted(end, block)
        if number in removed:
            text = text[:start] + text[end:]
    for block in reversed(sections):
        text = Markdown(text).inserted(len(text), block)
    return text


def _matching_lines(these: list[str], those: list[str]) -> dict[int, int]:
    """For each of these lines that a diff would call unchanged, its position among those."""
    runs = SequenceMatcher(None, these, those, autojunk=False).get_matching_blocks()
    return {run.a + step: run.b + step for run in runs for step in range(run.size)}


def _with_blank_line(text: str, offset: int, line: str) -> str:
    """A line of prose, after the blank line that it follows in `text`, if it follows one."""
    follows_a_blank = text[max(0, offset - 4) : offset].replace("\r", "").endswith("\n\n")
    return f"\n{line}\n" if follows_a_blank else f"{line}\n"


def _same(one: Task, other: Task) -> bool:
    return _plain(one.block).rstrip() == _plain(other.block).rstrip()


def _plain(text: str) -> str:
    return text.replace("\r\n", "\n")
