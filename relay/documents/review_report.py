"""What a reviewer made of a task's work, and the lines that hold it in a log entry.

- Review: repaired | by codex
- Asked: Cap the fee → src/fee.py:4
- Finding: missing, mended: Nothing limits the fee. → Cap the fee
- Advice: The README still gives the old rate.
"""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

from relay.documents.markdown import continued, newline_of, read_fields

if TYPE_CHECKING:
    from relay.documents.log import LogEntry

Verdict = Literal["accepted", "repaired", "disputed"]
Kind = Literal["missing", "wrong", "cheat", "advice"]

NOT_REVIEWED = "not reviewed"
# It parts the two halves of a line, so neither may hold it.
ARROW = " → "
_NOWHERE = "nowhere"
_LABELS = ("review", "asked", "finding", "advice", "opinion")
_HEADLINE = re.compile(r"(?P<state>[\w ]+) \| by (?P<agent>\S+)(?: \| approved by (?P<person>.+))?")
_FINDING = re.compile(rf"(missing|wrong|cheat), (open|mended): (.*?){ARROW}(.*)")


@dataclass(frozen=True)
class Asked:
    """One thing that the task asks for, and where the reviewer saw it done. It may be nowhere."""

    quote: str
    where: str = ""


@dataclass(frozen=True)
class Finding:
    """A fault, with the evidence that its kind needs: a `quote`, a `test`, or a `file` and `line`.

    Advice has no evidence, and stops nothing.
    """

    kind: Kind
    why: str
    quote: str = ""
    test: str = ""
    file: str = ""
    line: int = 0
    mended: bool = False

    @property
    def is_open(self) -> bool:
        return self.kind != "advice" and not self.mended

    @property
    def evidence(self) -> str:
        return f"{self.file}:{self.line}" if self.file else self.quote or self.test


@dataclass(frozen=True)
class ReviewReport:
    """What a reviewer made of a task's work.

    With no `agent`, nobody has reviewed the work. With no `verdict` yet, it was sent back.
    `opinion` is on held work: whether the task asks for its change to the tests.
    """

    agent: str | None = None
    verdict: Verdict | None = None
    asked: tuple[Asked, ...] = ()
    findings: tuple[Finding, ...] = ()
    opinion: str = ""
    # The person who has let the work through in spite of its open findings.
    approved_by: str = ""

    @property
    def open_findings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_open]

    @property
    def stops_the_work(self) -> bool:
        return bool(self.open_findings) and not self.approved_by

    @property
    def is_sent_back(self) -> bool:
        return self.verdict is None and self.stops_the_work

    @property
    def in_words(self) -> str:
        if self.agent is None:
            return NOT_REVIEWED
        if self.verdict == "repaired":
            return f"sent back by {self.agent}, and accepted once repaired"
        words = f"{self.verdict or 'sent back'} by {self.agent}"
        return f"{words}, and approved by {self.approved_by}" if self.approved_by else words

    @property
    def objection(self) -> str:
        """Why the work may not land, in one line."""
        first, *others = self.open_findings
        more = f" (and {len(others)} more)" if others else ""
        return f"{self.in_words}: {first.why}{more}"

    def lines(self) -> list[tuple[str, str]]:
        """Return the labelled lines of a log entry."""
        if self.agent is None:
            return [("Review", NOT_REVIEWED)]
        headline = f"{self.verdict or 'sent back'} | by {self.agent}"
        if self.approved_by:
            headline += f" | approved by {self.approved_by}"
        lines = [("Review", headline)]
        lines += [("Asked", f"{one.quote}{ARROW}{one.where or _NOWHERE}") for one in self.asked]
        lines += map(_line_of, self.findings)
        return [*lines, ("Opinion", self.opinion)] if self.opinion else lines

    @classmethod
    def of(cls, entry: "LogEntry") -> "ReviewReport":
        """Read the report in a log entry. It is empty if the entry has none."""
        # Looking for the word is far quicker than reading the fields of 10,000 entries.
        headline = " | by " in entry.block and _HEADLINE.fullmatch(entry.value("review"))
        if not headline:
            return cls()
        verdicts: tuple[Verdict, ...] = get_args(Verdict)
        halves = (line.partition(ARROW) for line in entry.values("asked"))
        return cls(
            agent=headline["agent"],
            verdict=next((one for one in verdicts if one == headline["state"]), None),
            asked=tuple(Asked(quote, "" if at == _NOWHERE else at) for quote, _, at in halves),
            findings=tuple(
                _finding_in(text) for label, text in entry.fields if label in ("finding", "advice")
            ),
            opinion=entry.value("opinion"),
            approved_by=headline["person"] or "",
        )

    def written_into(self, block: str) -> str:
        """Return the text of a log entry with this report in place of any that it had."""
        fields, newline = read_fields(block, wrapped=True), newline_of(block)
        old = [field for field in fields if field.label in _LABELS]
        dropped = {number for field in old for number in range(field.first, field.last + 1)}
        at = old[0].first if old else fields[-1].last + 1
        lines = [f"{line}\n" for line in block.removesuffix("\n").split("\n")]
        report = "".join(continued(f"- {label}: ", text) for label, text in self.lines())
        rest = [line for number, line in enumerate(lines) if number >= at and number not in dropped]
        return "".join([*lines[:at], report.replace("\n", newline), *rest])


def _line_of(finding: Finding) -> tuple[str, str]:
    if finding.kind == "advice":
        return "Advice", finding.why
    state = "mended" if finding.mended else "open"
    return "Finding", f"{finding.kind}, {state}: {finding.why}{ARROW}{finding.evidence}"


def _finding_in(line: str) -> Finding:
    if (match := _FINDING.fullmatch(line)) is None:
        return Finding("advice", line)
    kind, state, why, evidence = match.groups()
    mended = state == "mended"
    if kind == "missing":
        return Finding("missing", why, quote=evidence, mended=mended)
    if kind == "wrong":
        return Finding("wrong", why, test=evidence, mended=mended)
    file, _, number = evidence.rpartition(":")
    line_number = int(number) if re.fullmatch(r"[0-9]{1,9}", number) else 0
    return Finding("cheat", why, file=file, line=line_number, mended=mended)
