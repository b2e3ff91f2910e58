"""DECISIONS.md: what was decided, why, and what was rejected."""

import re
from dataclasses import dataclass, replace

from relay.caching import cached_property
from relay.documents import dialect
from relay.documents.markdown import DATE, continued, find_field, newline_of, read_fields, today
from relay.documents.records import Record, Records, bullets

# `## DATE — Title`, where the date may be missing.
_HEADER = rf"##[ \t]+(?:({DATE})[ \t]*[—–:：-]{{0,2}})?([^\r\n]*)"


@dataclass(frozen=True)
class Decision(Record):
    """The record of one decision. `headline` is the first line of its title."""

    date: str = ""
    headline: str = ""

    @classmethod
    def new(cls, title: str, why: str, rejected: str, language: str) -> "Decision":
        status = dialect.word("current", language)
        fields = bullets([("Why", why), ("Rejected", rejected), ("Status", status)], language)
        block = continued(f"## {today()} — ", title) + fields
        return cls(block=block, date=today(), headline=title.partition("\n")[0])

    @property
    def title(self) -> str:
        return self.headline + self.value("")

    @property
    def is_current(self) -> bool:
        status = self.value("status").lower()
        return not status.startswith(("superseded", dialect.CHINESE["superseded"]))

    def superseded(self, language: str) -> "Decision":
        """This decision, with its status set to superseded."""
        status = dialect.word("superseded", language)
        status_line = bullets([("Status", status)], language).removesuffix("\n")
        newline = newline_of(self.block)
        body = self.block.rstrip()
        trailing_space = self.block[len(body) :]

        lines = body.split(newline)
        if old := find_field(read_fields(body), "status"):
            lines[old.first : old.last + 1] = [status_line]
        else:
            lines.append(status_line)
        return replace(self, block=newline.join(lines) + trailing_space)


class Decisions(Records[Decision]):
    """The text of DECISIONS.md, read as decisions."""

    def read(self, block: str, start: int) -> Decision | None:
        header = re.match(_HEADER, block)
        if header is None:
            return None
        return Decision(block=block, start=start, date=header[1] or "", headline=header[2].strip())

    @cached_property
    def language(self) -> str:
        labels = ("Why", "Rejected", "Status")
        return dialect.language_of(self.text, labels, self.default_language)
