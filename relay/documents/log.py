"""LOG.md: one entry per session."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from relay.caching import cached_property
from relay.documents import dialect
from relay.documents.lint_comments import footer_start
from relay.documents.markdown import SPACE, now, parse_time
from relay.documents.records import Record, Records, bullets
from relay.documents.tasks import Task, task_id

# The summary of the entry that `task edit --reopen` writes.
REOPENED = "Reopened"

# `## TIME | model=NAME | task=T004 done`. The groups: time, model, the id's digits, outcome.
_HEADER = re.compile(
    rf"##{SPACE}([^|｜\n]*)[|｜]\s?model ?[=:：]([^|｜\n]*)[|｜]\s?task ?[=:：]\s?"
    r"(?:[Tt](\d{1,9}))?([^|｜\r\n]*)"
)
_AN_ID = re.compile(r"[Tt]\d")
_ARCHIVE_POINTER = re.compile(r"^<!-- relay:log-archive:([^\n>]*)-->", re.MULTILINE)
# Marks of the pending files that were folded last. A merge can leave several such lines.
_FOLDED = re.compile(r"\n<!-- relay:folded:([ 0-9a-f]*)-->[ \t\r]*(?=\n|\Z)")
_FOLDED_KEPT = 200
_CREDIT = re.compile(r" \(noted by ([^()\n]+)\)\Z")
_RECEIPT_LABELS = ("gate", "事实(v1)", "事实(v2)", "事实（v1）", "事实（v2）")


@dataclass(frozen=True)
class LogEntry(Record):
    """The record of one session.

    `outcome` is done, blocked, parked or empty for a task, and otherwise maintenance or none.
    Rejected and dropped record a decision about a task.
    An entry written by hand may have any other word there.
    """

    when: str = ""
    model: str = ""
    task: str | None = None
    outcome: str = ""

    @classmethod
    def new(
        cls,
        model: str,
        task: str | None,
        outcome: str,
        fields: Iterable[tuple[str, str]],
        language: str,
    ) -> "LogEntry":
        when = now()
        about = " ".join(filter(None, (task, dialect.word(outcome, language))))
        block = f"## {when} | model={model} | task={about}\n{bullets(fields, language)}"
        return cls(block=block, when=when, model=model, task=task, outcome=outcome)

    @classmethod
    def reopening(cls, model: str, task: Task, language: str, why: str = "") -> "LogEntry":
        lines = [("Summary", REOPENED), ("Why", why), ("Title", task.headline)]
        return cls.new(model, task.id, "", lines, language)

    @property
    def time(self) -> datetime | None:
        return parse_time(self.when)

    @property
    def name(self) -> str:
        # Renumbering changes the id in an entry that has a title, so there the title stands for it.
        task = self.value("title") or self.task or ""
        occasion = (self.when, self.model, self.outcome, self.value("session"))
        return " ".join((*occasion, task, self.summary, self.value("why")))

    @property
    def name_hint(self) -> str:
        length = len("2026-01-31 09:00")
        if len(self.when) >= length:
            return self.when[:length]
        return self.name[:length]

    @property
    def about(self) -> str:
        return " ".join(filter(None, (self.task, self.outcome)))

    @property
    def summary(self) -> str:
        return self.value("summary")

    @property
    def handoff_id(self) -> str:
        """The id that its commit has as `Relay-Handoff`. Without one, its time stands in."""
        return self.value("handoff") or self.when

    def author_of(self, line: str) -> tuple[str, str]:
        """Return who wrote one of its notes or dead ends, and the text less any credit."""
        if credit := _CREDIT.search(line):
            return credit[1], line[: credit.start()]
        return self.model, line

    def finishes(self, task: str) -> bool:
        return self.task == task and self.outcome == "done"

    @property
    def is_a_handoff(self) -> bool:
        """False if it only records that a task was reopened, rejected or dropped."""
        if self.outcome:
            return self.outcome not in ("rejected", "dropped")
        return self.summary != REOPENED

    @property
    def has_receipt(self) -> bool:
        # The usual spelling first: this is asked of every entry in the project's history.
        return "\n- Gate: " in self.block or bool(self.receipt)

    @property
    def receipt(self) -> str:
        for label, value in self.fields:
            if label in _RECEIPT_LABELS:
                return value
        return ""


def credited(text: str, *, author: str, in_entry_of: str) -> str:
    """Return a line for an entry, naming its author if the entry is someone else's."""
    return text if author == in_entry_of else f"{text} (noted by {author})"


class Log(Records[LogEntry]):
    """The text of LOG.md, or of one of its archives, read as entries."""

    def read(self, block: str, start: int) -> LogEntry | None:
        header = _HEADER.match(block)
        if header is None:
            return None
        when, model, number, outcome = header.groups()
        task = task_id(int(number)) if number else None
        outcome = dialect.canonical(outcome.strip())
        # No keywords: they are slower, and this runs for every entry at start-up.
        return LogEntry(block, start, when.strip(), model.strip(), task, outcome)

    def about_tasks(self) -> Iterator[LogEntry]:
        """Yield the entries that name a task, newest first, without parsing most of the others."""
        for start, block in self.blocks():
            if _AN_ID.search(block) and (entry := self.read(block, start)) and entry.task:
                yield entry

    @cached_property
    def language(self) -> str:
        labels = ("Summary", "Dead end", "Next")
        return dialect.language_of(self.text, labels, self.default_language)

    @cached_property
    def archive(self) -> re.Match[str] | None:
        """The pointer to older entries; its first group is the path."""
        # Far quicker than the regex, and most logs have no pointer.
        if "relay:log-archive" not in self.text:
            return None
        return next(self.matches(_ARCHIVE_POINTER), None)

    @property
    def highest_task_number(self) -> int:
        headers = self.lines(re.compile(rf"\n{_HEADER.pattern}"))
        return max((int(header[3] or 0) for header in headers), default=0)

    def with_archive(self, path: str) -> "Log":
        pointer = f"<!-- relay:log-archive: {path} -->\n"
        text = self.inserted(footer_start(self.text), pointer, spaced=True)
        return Log(text, self.default_language)

    @property
    def folded(self) -> list[str]:
        """The marks of the pending files that this log has taken in, oldest first."""
        return " ".join(_FOLDED.findall(self.text)).split()

    def with_folded(self, marks: list[str]) -> "Log":
        """Return the log with the marks of more folded files.

        They stand in the log itself, so that whatever undoes a fold takes them back too.
        """
        earlier = [mark for mark in dict.fromkeys(self.folded) if mark not in marks]
        kept = [*earlier, *marks][-max(_FOLDED_KEPT, len(marks)) :]
        line = f"<!-- relay:folded: {' '.join(kept)} -->"
        if old := _FOLDED.search(self.text):
            end = old.start() + len(old[0].rstrip())
            rest = _FOLDED.sub("", self.text[end:])
            return self._with_text(f"{self.text[: old.start()]}\n{line}{rest}")
        return self._with_text(self.inserted(footer_start(self.text), f"{line}\n", spaced=True))

    def near_misses(self) -> list[int]:
        """Offsets of headings that look like entries but are not read as entries."""
        entry_starts = {entry.start for entry in self}
        offsets = []
        for heading in self.headings():
            if heading.start() in entry_starts:
                continue
            if re.search(r"\b(model|task) ?=", heading[1], re.IGNORECASE):
                offsets.append(heading.start())
        return offsets
