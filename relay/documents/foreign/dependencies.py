"""The ways in which a checklist says that one task waits for another.

A label with a list, as in `Requires: 1.1, 1.2`, is read. Prose that seems to mean a box, as in
"start after 1.1 is done", is never guessed at: it raises a doubt, which the report names.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from relay.documents.foreign import references
from relay.documents.markdown import Markdown

_COLON = r"[*_]{0,3}\s?[:：]"
# The `certain` words always mean a dependency. The `possible` ones may be about a version or a
# time, and `blocks` points the other way.
_CUE = re.compile(
    rf"""(?ix) (?<![a-z0-9])
    (?: (?P<certain> depends[\s_-]*(?:up)?on | blocked[\s_-]+(?:by|on)
          | (?:depends|dependency|dependencies|deps?)(?={_COLON}) )
      | (?P<possible> requires? | pre-?req(?:uisite)?s? | needs | after | once
          | wait(?:s|ing)?\s+(?:for|on) )
      | depend(?:ent|ing)?\s+(?:up)?on | blocks )
    (?![a-z0-9]) (?P<colon>{_COLON})?
    """
)
_LONGEST_CLAUSE = 500
# What may stand before a cue.
_LINE_START = re.compile(r"[\W_]*")
_SENTENCE_END = re.compile(r"(?:[.;!?|(\[][*_]*|\s[-\u2013—])[\s*_]*$")
_OTHER_SUBJECT = re.compile(r"(?i)[\w(].*\bT\d{1,9}[a-z]?[\s*_`]+$")
_DENIAL = re.compile(r"(?i)(?:\b(?:no|not|never|no longer|nothing)|n['\u2019]t)[\s*_]+$")
# Where a clause stops naming what is waited for: at the next sentence, at a contrast, or where
# ids may begin a statement of their own, as in "T001, T002 can wait".
_CLAUSE_END = re.compile(
    r"""(?ix) [.;][*_]*\s+(?![\s*_`]*(?:tasks?\ )?T?\d) | \| | \b(?:not|unlike|parallel|blocks)\b
    | (?<=[\w)*`]) (?:[,.;]|\s[-\u2013—]) \s+ (?:T\d{1,9}[a-z]?(?:\ and\ |\ ?[&/]\ ?)?)+
      \s+ (?!(?:and|to|through|T\d+[a-z]?)\b) [a-z]
    """
)
# An After line can say neither "all but" nor "one of".
_EXCEPTION = re.compile(r"(?i)\b(?:except|excluding|other than|apart from)\b.{0,20}\d|\d or T?\d")
_UP_TO_CLOSING_BRACKET = re.compile(r"(?:[^()]|\([^()]*\))*")
_LEADING_IDS = re.compile(r"(?i)(?:[\s:*_`,&+./\u2013-]|T\d{1,9}[a-z]?|(?:and|to|through)\b)*")
_WHOLE_CLAUSE = re.compile(r"(?i)\s?(?<!`)\(depends\s+on:?\s([^()]{0,500})\)")
_WITHDRAWN = re.compile(r"~~[^~\n]*~~|<!--[^\n]{0,500}?-->")
_NOTHING = re.compile(r"(?i)[\W_]*(?:none|nothing|n/a)\b")
_BEFORE = re.compile(rf"(?i)\bbefore{_COLON}")
_LINE = re.compile(r"^.+", re.MULTILINE)


@dataclass
class Stated:
    """What a text says that it waits for."""

    ids: list[str] = field(default_factory=list)
    numbers: list[str] = field(default_factory=list)
    # What follows a label that has no id or number. It may be a box's title.
    words: list[str] = field(default_factory=list)
    # Whether it seems to wait for more than these.
    is_in_doubt: bool = False

    @property
    def is_empty(self) -> bool:
        return not (self.ids or self.numbers or self.is_in_doubt)


def stated_in(title: str, detail: str, known: Collection[str]) -> Stated:
    """Return what a box says that it waits for.

    Text that is struck out, commented out or in a code block does not count. `known` are the
    numbers of the boxes.
    """
    reader = _Reader(known, compares=bool(_BEFORE.search(detail)))
    reader.take_line(_WITHDRAWN.sub("", title), below=[], is_title=True)
    lines = [line[0] for line in Markdown(_WITHDRAWN.sub("", detail)).matches(_LINE)]
    for index, line in enumerate(lines):
        if _CUE.search(line):
            reader.take_line(line, below=lines[index + 1 : index + 100], is_title=False)
    return reader.stated


def ids_mentioned_in(title: str, detail: str) -> list[str]:
    """All the ids that are not withdrawn, whatever is said of them."""
    lines = Markdown(_WITHDRAWN.sub("", f"{title}\n{detail}")).matches(_LINE)
    return references.ids_in("\n".join(line[0] for line in lines))


def begins_with_a_label(line: str) -> bool:
    cue = _CUE.search(line)
    return bool(cue and cue["colon"] and _LINE_START.fullmatch(line, 0, cue.start()))


def without_clauses(title: str) -> str:
    """A "(depends on …)" leaves the title only if an After line can stand for it."""

    def unless_it_says_more(clause: re.Match[str]) -> str:
        if references.ID.search(clause[1]) and _LEADING_IDS.fullmatch(clause[1]):
            return ""
        return clause[0]

    return _WHOLE_CLAUSE.sub(unless_it_says_more, title)


class _Reader:
    """Adds what each cue says to `stated`."""

    def __init__(self, known: Collection[str], *, compares: bool) -> None:
        self.stated = Stated()
        self._known = known
        # Beside `Before:`, an `After:` gives a measurement.
        self._compares = compares

    def take_line(self, line: str, *, below: list[str], is_title: bool) -> None:
        for cue in _CUE.finditer(line):
            before = line[max(0, cue.start() - 40) : cue.start()]
            clause = line[cue.end() : cue.end() + _LONGEST_CLAUSE]
            if _DENIAL.search(before) or _NOTHING.match(clause) or before.endswith("`("):
                continue
            begins_line = not is_title and bool(_LINE_START.fullmatch(before))
            if before.endswith("("):
                clause = _start_of(clause, _UP_TO_CLOSING_BRACKET)
            else:
                clause = _with_lines_below(clause, line, below)

            begins_sentence = begins_line or bool(_SENTENCE_END.search(before))
            leading_ids = references.ids_in(_start_of(clause, _LEADING_IDS))
            is_stated_in_title = is_title and cue["certain"] and leading_ids
            if cue["certain"] and _OTHER_SUBJECT.search(before):
                self.stated.is_in_doubt = True  # As in "T003 depends on T002".
            elif is_stated_in_title or (begins_sentence and self._is_a_label(cue)):
                self._take_clause(cue, clause)
            elif references.hints_at_a_box(clause, self._known, within=5):
                self.stated.is_in_doubt = True

    def _is_a_label(self, cue: re.Match[str]) -> bool:
        if self._compares and cue[0].lower().startswith("after"):
            return False
        return bool(cue["certain"] or (cue["possible"] and cue["colon"]))

    def _take_clause(self, cue: re.Match[str], clause: str) -> None:
        length = len(_up_to(references.without_remarks(clause), _CLAUSE_END))
        sentence, tail = clause[:length], clause[length:]
        ids, numbers = [], []
        if _EXCEPTION.search(sentence):
            self.stated.is_in_doubt = True
            return
        if references.is_a_list(sentence):
            ids = references.ids_in(references.without_remarks(sentence))
            rest = " ".join(set(references.ids_in(sentence)) - set(ids)) + tail
            if cue["certain"] or self._known:
                numbers = references.numbers_in(sentence, self._known)
        else:
            # Amid other words, only the ids that follow at once are surely meant.
            leading = _start_of(sentence, _LEADING_IDS)
            ids, rest = references.ids_in(leading), clause[len(leading) :]
        self.stated.ids += ids
        self.stated.numbers += numbers
        if not ids and not numbers:
            self.stated.words.append(clause)

        is_expected = bool(cue["certain"]) or references.begins_with_a_part(clause, self._known)
        found_nothing = is_expected and not ids and not numbers
        is_cut_short = bool(ids or numbers) and clause.rstrip().endswith((",", " and"))
        # The next cue answers for what follows it.
        says_more = references.hints_at_a_box(_up_to(rest, _CUE), self._known)
        if found_nothing or is_cut_short or says_more:
            self.stated.is_in_doubt = True


def _with_lines_below(clause: str, line: str, below: list[str]) -> str:
    """Return a clause with the lines that continue it.

    A list may go on in the next lines, or be given as bullets under a bare label.
    """
    is_bare_label = not clause.strip(" *_")
    parts = [clause]
    for other in below:
        is_under_label = is_bare_label and _indent(other) > _indent(line)
        is_a_new_point = not is_bare_label and other.lstrip().startswith(("- ", "* ", "+ "))
        goes_on = references.is_a_list(other) and not is_a_new_point
        if not is_under_label and not goes_on:
            break
        parts.append(other.lstrip(" -*+"))
    return ", ".join(parts)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _start_of(text: str, pattern: re.Pattern[str]) -> str:
    if start := pattern.match(text):
        return start[0]
    return ""


def _up_to(text: str, pattern: re.Pattern[str]) -> str:
    if end := pattern.search(text):
        return text[: end.start()]
    return text
