"""A file of `.relay/pending/`: one handoff's entry, and its changes to tasks and decisions.

Each changed task or decision stands there twice, as it was and as it is, so that applying the
file is a three-way merge and the order of merged pull requests does not matter.
"""

import re
from dataclasses import dataclass, fields, replace
from typing import Any

from relay.documents.decisions import Decisions
from relay.documents.log import Log
from relay.documents.markdown import Markdown
from relay.documents.merge import merge_records, merge_tasks
from relay.documents.records import Record
from relay.documents.tasks import Task, TaskList

_INTRO = (
    "<!-- relay:pending v1. `relay sync --fold` moves this into LOG, TASKS and DECISIONS. -->\n"
)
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
    log: str = ""
    tasks: str = ""
    decisions: str = ""
    log_before: str = ""
    tasks_before: str = ""
    decisions_before: str = ""

    @classmethod
    def parse(cls, text: str) -> "Pending":
        heads = list(Markdown(text).matches(_PART))
        ends = [head.start() for head in heads[1:]] + [len(text)]
        parts = {
            head[1].lower() + ("_before" if head[2] else ""): text[head.end() : end].strip("\r\n")
            + "\n"
            for head, end in zip(heads, ends, strict=False)
        }
        return cls(**parts)

    @classmethod
    def between(cls, old: Ledger, new: Ledger) -> "Pending":
        pending, names = cls(), ("tasks", "log", "decisions")
        for name, before, after in zip(names, old.documents, new.documents, strict=True):
            if before.text != after.text:
                was, now = ([*map(_text_of, one)] for one in (before, after))
                gap = "" if name == "tasks" else "\n"
                parts = {name: _only_in(now, was, gap), f"{name}_before": _only_in(was, now, gap)}
                pending = replace(pending, **parts)
        return pending

    def applied_to(self, ledger: Ledger) -> Ledger:
        tasks, log, decisions = ledger.documents
        if self.tasks or self.tasks_before:
            tasks = merge_tasks(TaskList(self.tasks_before), tasks, TaskList(self.tasks))
        if self.log or self.log_before:
            log = merge_records(Log(self.log_before), log, Log(self.log))
        if self.decisions or self.decisions_before:
            old, new = Decisions(self.decisions_before), Decisions(self.decisions)
            decisions = merge_records(old, decisions, new)
        return Ledger(tasks, log, decisions)

    def text(self) -> str:
        parts = ((field.name, getattr(self, field.name)) for field in fields(self))
        return _INTRO + "".join(
            f"\n# {name.capitalize().replace('_', ' ')}\n\n{text}" for name, text in parts if text
        )


def _text_of(item: Task | Record) -> str:
    return item.block.replace("\r\n", "\n").rstrip() + "\n"


def _only_in(these: list[str], those: list[str], gap: str) -> str:
    known = set(those)
    return gap.join(text for text in these if text not in known)
