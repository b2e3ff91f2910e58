"""A file of `.relay/pending/`: one handoff's entry, and its changes to tasks and decisions.

Each changed task or decision stands there twice, as it was and as it is, so that applying the
file is a three-way merge and the order of merged pull requests does not matter.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

from relay.documents import lint_comments
from relay.documents.decisions import Decisions
from relay.documents.excerpt import DocumentChange, apply_in_turn
from relay.documents.log import Log
from relay.documents.markdown import Markdown
from relay.documents.merge import merge_records, merge_tasks
from relay.documents.prose import Document, prose
from relay.documents.records import Record, Records
from relay.documents.renumbering import NewIds, moves_in, name_of, renumbered_log, with_moves
from relay.documents.task_changes import changed_blocks
from relay.documents.tasks import Task, TaskList

_INTRO = "<!-- relay:pending v1. `relay sync --fold` moves this into LOG, TASKS and DECISIONS. -->"
_PART = re.compile(r"^# (Log|Tasks|Decisions)( before)?[ \t]*\r?$", re.MULTILINE)
_KINDS: dict[str, type[Document]] = {"Log": Log, "Tasks": TaskList, "Decisions": Decisions}
HOW_TO_MEND = (
    "Correct that line or take it out: a pending file holds only log entries, tasks with ids and "
    "decisions, under `# Log`, `# Tasks` and `# Decisions`, each of them once."
)

D = TypeVar("D", TaskList, Log, Decisions)


class _Part(NamedTuple):
    """A heading of a pending file, and the text under it."""

    heading: re.Match[str]
    body: str

    @property
    def field(self) -> str:
        """The name of the field of `Pending` that holds this part."""
        return self.heading[1].lower() + ("_before" if self.heading[2] else "")


@dataclass(frozen=True)
class Ledger:
    """The three documents that handoffs write."""

    tasks: TaskList
    log: Log
    decisions: Decisions

    @property
    def documents(self) -> tuple[Any, ...]:
        return self.tasks, self.log, self.decisions


@dataclass(frozen=True)
class Pending:
    """The parts of a pending file: the text of what changed in each document, after and before."""

    log: str = ""
    tasks: str = ""
    decisions: str = ""
    log_before: str = ""
    tasks_before: str = ""
    decisions_before: str = ""

    @classmethod
    def parse(cls, text: str) -> "Pending":
        return cls(**{part.field: part.body.strip("\r\n") + "\n" for part in _parts(text)})

    @classmethod
    def between(cls, old: Ledger, new: Ledger) -> "Pending":
        """The changes that turn one ledger into another."""
        tasks_before, tasks = _changed_tasks(old.tasks, new.tasks)
        log_before, log = _changed_records(old.log, new.log)
        decisions_before, decisions = _changed_records(old.decisions, new.decisions)
        return cls(
            log=log,
            tasks=tasks,
            decisions=decisions,
            log_before=log_before,
            tasks_before=tasks_before,
            decisions_before=decisions_before,
        )

    def not_yet_in(self, ledger: Ledger, archived: TaskList) -> "Pending":
        """Return only the tasks, entries and decisions that are wholly new to a ledger."""
        ids = ledger.tasks.by_id.keys() | archived.by_id.keys()
        handoffs = {(entry.handoff_id, entry.model) for entry in ledger.log}
        decided = {decision.name for decision in ledger.decisions}
        entries = [one for one in Log(self.log) if (one.handoff_id, one.model) not in handoffs]
        decisions = [one for one in Decisions(self.decisions) if one.name not in decided]
        return Pending(
            tasks="".join(_normalised(task) for task in TaskList(self.tasks) if task.id not in ids),
            log="\n".join(map(_normalised, entries)),
            decisions="\n".join(map(_normalised, decisions)),
        )

    def text(self) -> str:
        text = ""
        for field in fields(self):
            if part := getattr(self, field.name):
                heading = field.name.capitalize().replace("_", " ")
                text += f"\n# {heading}\n\n{part}"
        return lint_comments.guarded(_INTRO, text)


def first_unread_line(text: str) -> int | None:
    """The number of the first line of a pending file that `Pending.parse` would lose."""
    offset = next(_unread_offsets(text), None)
    if offset is None:
        return None
    return Markdown(text).line_at(offset)


def _unread_offsets(text: str) -> Iterator[int]:
    parts = _parts(text)
    introduction = text[: parts[0].heading.start()] if parts else text
    for line in re.finditer(r"\S.*", introduction):
        if line[0].rstrip() not in (_INTRO, *lint_comments.ALL_LINES):
            yield line.start()

    seen = set()
    for part in parts:
        if part.field in seen:
            yield part.heading.start()
        seen.add(part.field)
        for offset, words in prose(_KINDS[part.heading[1]](part.body)):
            if words not in lint_comments.ALL_LINES:
                yield part.heading.end() + offset


def _parts(text: str) -> list[_Part]:
    headings = list(Markdown(text).matches(_PART))
    ends = [heading.start() for heading in headings[1:]] + [lint_comments.footer_start(text)]
    spans = zip(headings, ends, strict=False)
    return [_Part(heading, text[heading.end() : end]) for heading, end in spans]


def changed_task_ids(handoffs: Sequence[Pending]) -> set[str]:
    """The tasks that these handoffs change, apart from those that they have added themselves."""
    added: set[str] = set()
    changed: set[str] = set()
    for handoff in handoffs:
        before, after = TaskList(handoff.tasks_before), TaskList(handoff.tasks)
        blocks_after = set(map(_normalised, after))
        changed |= {task.id for task in before if _normalised(task) not in blocks_after} - added
        added |= after.by_id.keys() - before.by_id.keys()
    return changed


def following_new_ids(handoffs: list[Pending], new_ids: NewIds) -> list[Pending]:
    """The handoffs as they would read had they known of the tasks that were renumbered."""
    if not new_ids:
        return handoffs
    new_ids, followed = dict(new_ids), []
    for handoff in handoffs:
        before, after = TaskList(handoff.tasks_before), TaskList(handoff.tasks)
        moves = moves_in(before, new_ids) | moves_in(after, new_ids)
        # Later handoffs know a task by the title that this one gave it.
        new_ids |= {name_of(task): moves[task.id] for task in after if task.id in moves}
        renumbered = replace(
            handoff,
            tasks_before=with_moves(before, moves).text,
            tasks=with_moves(after, moves).text,
            log=renumbered_log(Log(handoff.log), new_ids).text,
            log_before=renumbered_log(Log(handoff.log_before), new_ids).text,
        )
        followed.append(renumbered)
    return followed


def ledger_after(ledger: Ledger, handoffs: Sequence[Pending]) -> Ledger:
    """The documents with these handoffs applied, one after another."""
    return Ledger(
        tasks=tasks_after(ledger.tasks, handoffs),
        log=log_after(ledger.log, handoffs),
        decisions=decisions_after(ledger.decisions, handoffs),
    )


def tasks_after(tasks: TaskList, handoffs: Sequence[Pending]) -> TaskList:
    versions = [(handoff.tasks_before, handoff.tasks) for handoff in handoffs]
    return _merged_in_turn(tasks, versions, merge_tasks)


def log_after(log: Log, handoffs: Sequence[Pending]) -> Log:
    versions = [(handoff.log_before, handoff.log) for handoff in handoffs]
    return _merged_in_turn(log, versions, merge_records)


def decisions_after(decisions: Decisions, handoffs: Sequence[Pending]) -> Decisions:
    versions = [(handoff.decisions_before, handoff.decisions) for handoff in handoffs]
    return _merged_in_turn(decisions, versions, merge_records)


def _merged_in_turn(document: D, versions: list[tuple[str, str]], merge: Callable[..., D]) -> D:
    """Return a document with each handoff's changes merged in.

    `versions` has the text of what each handoff changed, before and after.
    """
    changes = []
    for before, after in versions:
        if before or after:
            base, theirs = type(document)(before), type(document)(after)
            apply = partial(merge, base, theirs=theirs)
            changes.append(DocumentChange(apply=apply, sources=(base, theirs)))
    return apply_in_turn(document, changes)


def _changed_tasks(old: TaskList, new: TaskList) -> tuple[str, str]:
    """The text of the tasks that only `old` has, and of those that only `new` has.

    Both end with the titles of the tasks that these wait for, in case one of those is renumbered.
    """
    if old.text == new.text:
        return "", ""
    before, after = changed_blocks(old, new)

    changed = TaskList(before + after)
    awaited = {task_id for task in changed for task_id in task.after} - changed.by_id.keys()
    titles = "".join(_bare(task) for task in new if task.id in awaited)
    return before + titles, after + titles


def _bare(task: Task) -> str:
    return Task.new(task.id, task.title).with_mark(task.mark).block


def _changed_records(old: Records[Any], new: Records[Any]) -> tuple[str, str]:
    """Return the text of the records that changed, as they were and as they are.

    Their namesakes come too, since a merge tells those apart by counting them.
    """
    if old.text == new.text:
        return "", ""
    old_counts, new_counts = Counter(map(_normalised, old)), Counter(map(_normalised, new))
    changed_blocks = (old_counts - new_counts) + (new_counts - old_counts)
    changed = [record for record in (*old, *new) if _normalised(record) in changed_blocks]
    return _namesakes(old, changed), _namesakes(new, changed)


def _namesakes(records: Iterable[Record], of: Sequence[Record]) -> str:
    hints, names = {record.name_hint for record in of}, {record.name for record in of}
    found = [record for record in records if record.name_hint in hints and record.name in names]
    return "\n".join(map(_normalised, found))


def _normalised(item: Task | Record) -> str:
    return item.block.replace("\r\n", "\n").rstrip() + "\n"
