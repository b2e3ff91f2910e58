"""DECISIONS.md: what was decided, why, and what was rejected."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from relay.documents import dialect
from relay.documents.markdown import DATE, continued, newline_of, read_fields, today
from relay.documents.records import Record, Records, bullets

_HEADER = re.compile(rf"##[ \t]+(?:({DATE})[ \t]*[—–:：-]{{0,2}})?([^\r\n]*)")


@dataclass(frozen=True)
class Decision(Record):
    date: str = ""
    headline: str = ""

    @classmethod
    def new(cls, title: str, why: str, rejected: str, language: str) -> "Decision":
        status = dialect.word("current", language)
        fields = bullets([("Why", why), ("Rejected", rejected), ("Status", status)], language)
        block = continued(f"## {today()} — ", title) + fields
        return cls(block, 0, today(), title.partition("\n")[0])

    @property
    def title(self) -> str:
        return self.headline + self.value("")

    @property
    def is_current(self) -> bool:
        status = self.value("status").lower()
        return not status.startswith(("superseded", dialect.CHINESE["superseded"]))

    def superseded(self, language: str) -> "Decision":
        line = bullets([("Status", dialect.word("superseded", language))], language)[:-1]
        body = self.block.rstrip()
        lines = body.split(newline_of(self.block))
        old = next((one for one in read_fields(body) if one.label == "status"), None)
        lines[slice(old.first, old.last + 1) if old else slice(len(lines), None)] = [line]
        return replace(self, block=newline_of(self.block).join(lines) + self.block[len(body) :])


class Decisions(Records[Decision]):
    def read(self, block: str, start: int) -> Decision | None:
        header = _HEADER.match(block)
        return Decision(block, start, header[1] or "", header[2].strip()) if header else None

    @cached_property
    def language(self) -> str:
        labels = ("Why", "Rejected", "Status")
        return dialect.language_of(self.text, labels, self.default_language)
