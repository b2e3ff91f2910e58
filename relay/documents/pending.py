"""A file of `.relay/pending/`: one handoff's entry, and its changes to tasks and decisions.

Each changed task or decision stands there twice, as it was and as it is, so that applying the
file is a three-way merge and the order of merged pull requests does not matter.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

from relay.documents import lint_comments
from relay.documents.decisions import Decisions
from relay.documents.log import Log
from relay.documents.markdown import Markdown
from relay.documents.merge import merge_records, merge_tasks
from relay.documents.prose import Document
from relay.documents.records import Record
from relay.documents.tasks import Task, TaskList

_INTRO = "<!-- relay:pending v1. `relay sync --fold` moves this into LOG, TASKS and DECISIONS. -->"
_PART = re.compile(r"^# (Log|Tasks|Decisions)( before)?[ \t]*\r?$", re.MULTILINE)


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
        tasks, log, decisions = ledger.documents
        if self.tasks or self.tasks_before:
            tasks = merge_tasks(
                base=TaskList(self.tasks_before), ours=tasks, theirs=TaskList(self.tasks)
            )
        if self.log or self.log_before:
            log = merge_records(base=Log(self.log_before), ours=log, theirs=Log(self.log))
        if self.decisions or self.decisions_before:
            decisions = merge_records(
                base=Decisions(self.decisions_before),
                ours=decisions,
                theirs=Decisions(self.decisions),
            )
        return Ledger(tasks=tasks, log=log, decisions=decisions)

    def text(self) -> str:
        text = ""
        for field in fields(self):
            if part := getattr(self, field.name):
                heading = field.name.capitalize().replace("_", " ")
                text += f"\n# {heading}\n\n{part}"
        return lint_comments.guarded(_INTRO, text)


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
