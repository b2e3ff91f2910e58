"""A file of `.relay/pending/`: one handoff's entry, and its changes to tasks and decisions.

Each changed task or decision stands there twice, as it was and as it is, so that applying the
file is a three-way merge and the order of merged pull requests does not matter.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any, TypeVar

from relay.documents import lint_comments
from relay.documents.decisions import Decisions
from relay.documents.excerpt import Change, apply_in_turn
from relay.documents.log import Log
from relay.documents.markdown import Markdown
from relay.documents.merge import merge_records, merge_tasks
from relay.documents.prose import Document
from relay.documents.records import Record
from relay.documents.tasks import Task, TaskList

_INTRO = "<!-- relay:pending v1. `relay sync --fold` moves this into LOG, TASKS and DECISIONS. -->"
_PART = re.compile(r"^# (Log|Tasks|Decisions)( before)?[ \t]*\r?$", re.MULTILINE)

D = TypeVar("D", TaskList, Log, Decisions)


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
        headings = list(Markdown(text).matches(_PART))
        ends = [heading.start() for heading in headings[1:]] + [lint_comments.footer_start(text)]
        parts = {}
        for heading, end in zip(headings, ends, strict=False):
            name = heading[1].lower()
            if heading[2]:
                name += "_before"
            parts[name] = text[heading.end() : end].strip("\r\n") + "\n"
        return cls(**parts)

    @classmethod
    def between(cls, old: Ledger, new: Ledger) -> "Pending":
        """The changes that turn one ledger into another."""
        tasks_before, tasks = _changed(old.tasks, new.tasks, separator="")
        log_before, log = _changed(old.log, new.log, separator="\n")
        decisions_before, decisions = _changed(old.decisions, new.decisions, separator="\n")
        return cls(
            log=log,
            tasks=tasks,
            decisions=decisions,
            log_before=log_before,
            tasks_before=tasks_before,
            decisions_before=decisions_before,
        )

    def applied_to(self, ledger: Ledger) -> Ledger:
        return ledger_after(ledger, [self])

    def text(self) -> str:
        text = ""
        for field in fields(self):
            if part := getattr(self, field.name):
                heading = field.name.capitalize().replace("_", " ")
                text += f"\n# {heading}\n\n{part}"
        return lint_comments.guarded(_INTRO, text)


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
    """`versions` has the text of what each handoff changed, before and after."""
    changes = []
    for before, after in versions:
        if before or after:
            base, theirs = type(document)(before), type(document)(after)
            apply = partial(merge, base, theirs=theirs)
            changes.append(Change(apply=apply, sources=(base, theirs)))
    return apply_in_turn(document, changes)


def _changed(old: Document, new: Document, separator: str) -> tuple[str, str]:
    """The text of the items that only `old` has, and of those that only `new` has."""
    if old.text == new.text:
        return "", ""
    old_blocks = _normalised_blocks(old)
    new_blocks = _normalised_blocks(new)
    before = separator.join(_only_in(old_blocks, new_blocks))
    after = separator.join(_only_in(new_blocks, old_blocks))
    return before, after


def _normalised_blocks(items: Iterable[Task | Record]) -> list[str]:
    return [item.block.replace("\r\n", "\n").rstrip() + "\n" for item in items]


def _only_in(these: list[str], those: list[str]) -> list[str]:
    known = set(those)
    return [block for block in these if block not in known]
