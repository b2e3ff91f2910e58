"""TASKS.md: the queue of tasks, as a Markdown checklist."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from relay.caching import cached_property
from relay.documents import acceptance, dialect
from relay.documents.lint_comments import above_the_footer, footer_start
from relay.documents.markdown import (
    SPACE,
    TIME,
    Markdown,
    continued,
    find_field,
    newline_of,
    quoted_line,
    read_fields,
)
from relay.errors import RelayError

# A task's mark: the character in its checkbox.
OPEN, CLAIMED, DONE, DROPPED = " ", "~", "x", "-"
PRIORITIES = ("high", "normal", "low")
PROOFS = ("required", "optional")
FIELDS = (
    *("Acceptance", "After", "Priority", "Blocked", "Owns", "Notes", "Was", "Means", "Merged"),
    *("Spec", "May change", "Rejected", "Proof", "Split into", "Answers"),
)


_SECTIONS = {CLAIMED: "In progress", OPEN: "To do", DONE: "Done", DROPPED: "Done"}
_BULLET = r"(?:[-*+]|\d{1,9}[.)])"
_ID = r"[Tt](\d{1,9})(?![A-Za-z0-9_]|[.-]\d)"
# A task's line up to its id. The groups are the indent, the mark and the id's digits.
_LEAD = rf"([ \t]*){_BULLET}{SPACE}*\[([ xX~-])\]{SPACE}*(?:\*\*)?{_ID}"
_TASK_LINE = re.compile(rf"\n{_LEAD}")
# The whole first line. Group 4 is what follows the id: the title and the stamp.
_HEAD = re.compile(rf"^{_LEAD}(?:\*\*)?[:：.]?([^\r\n]*)", re.MULTILINE)
# The first line and those that belong to it: indented ones, and fields that lost their indent.
_BODY = re.compile(
    r"[^\n]*\n?(?:(?:[ \t\r]*\n)*[ \t\u00a0\u3000]+\S[^\n]*\n?"
    r"|(?:Acceptance|After|Priority|Proof|Notes|Blocked|Spec|May change|Rejected|Answers"
    r"|验收|备注|阻塞)"
    r"[:：][^\n]*\n?)*"
)
# `(who, time)` or `(time)` at the end of a line. Backslashes before it (group 1) make it text.
_STAMP = rf"(?<=\s)(\\*)\(((?:[^()\n]{{1,100}}, )?{TIME})\)$"
# Anything like a task. The lookahead skips the usual form quickly.
_NEAR_MISS = (
    rf"\n(?!- \[[ x]\] T\d{{1,9}} ){SPACE}*(?:{_BULLET}{SPACE}*)?"
    r"(?:[\[【（(][^\]】）)\n]{0,3}[\]】）)][ \t\u00a0\u3000]*[\[`#]?|(?<=[-*+] ))[TtＴ]-?\d+"
)
_CHECKBOX = rf"(?m)^([ \t]*){_BULLET}[ \t]+\[([ xX~-])\][ \t]+(\S[^\r\n]*)"
# The span of a section that the file does not have.
_NO_SPAN = (0, 0)


def task_id(number: int) -> str:
    return f"T{number:03d}"


def parse_id(text: str) -> str:
    """Return a task's id in its usual form: T004 for `T4` or `t004`."""
    if not (match := re.fullmatch(_ID, text.strip())):
        raise RelayError(
            f"{text[:40]!r} is not a task id.", "Use the form T004; see `relay task list`."
        )
    return task_id(int(match[1]))


def ids_in(text: str) -> list[str]:
    return [task_id(int(digits)) for digits in re.findall(rf"(?<![A-Za-z0-9]){_ID}", text)]


@dataclass(frozen=True)
class Task:
    """One task, with the exact text that it was read from."""

    id: str
    mark: str
    block: str
    start: int = 0

    @classmethod
    def new(cls, id: str, title: str) -> "Task":
        return cls(id=id, mark=OPEN, block=f"- [ ] {id}\n").with_title(title)

    @property
    def number(self) -> int:
        return int(self.id[1:])

    @property
    def end(self) -> int:
        return self.start + len(self.block)

    @property
    def finished(self) -> bool:
        return self.mark in (DONE, DROPPED)

    @property
    def title(self) -> str:
        # A title's further lines are quoted, so without a `>` there is nothing to parse.
        if ">" not in self.block:
            return self._headline[0]
        return self._headline[0] + self.field("")

    @property
    def headline(self) -> str:
        """The title's first line."""
        return self._headline[0]

    @property
    def stamp(self) -> str:
        """Who claimed the task and when, or when it was finished."""
        return self._headline[1]

    @property
    def acceptance(self) -> str:
        return self.field("acceptance")

    @property
    def after(self) -> tuple[str, ...]:
        """The ids of the tasks that this one waits for, each once."""
        value = self.field("after")
        if not value:
            return ()
        return tuple(dict.fromkeys(ids_in(value)))

    @property
    def parts(self) -> tuple[str, ...]:
        """The ids of the tasks that have replaced this one, if it was split."""
        if self.mark != DROPPED:
            return ()
        return tuple(ids_in(self.field("split into")))

    @property
    def priority(self) -> str:
        value = self.field("priority").lower()
        return value if value in PRIORITIES else "normal"

    @property
    def proof_is_optional(self) -> bool:
        return self.field("proof").lower().strip("`*_ ").startswith("optional")

    @property
    def may_change(self) -> tuple[str, ...]:
        """Globs of inherited tests. They stand in code spans, where no formatter changes them."""
        globs = (glob.strip().strip("`") for glob in self.field("may change").split(","))
        return tuple(filter(None, globs))

    @property
    def spec(self) -> tuple[str, ...]:
        """The criteria of SPEC.md that it serves, one to a line."""
        return tuple(filter(None, self.field("spec").split("\n")))

    @property
    def detail(self) -> list[str]:
        """The lines that are neither its title nor a field that relay knows."""
        known_labels = {"", *(label.lower() for label in FIELDS)}  # The title has no label.
        known_numbers: set[int] = set()
        for field in read_fields(self.block):
            if field.label in known_labels:
                known_numbers.update(range(field.first, field.last + 1))
        lines = enumerate(self.block.split("\n"))
        return [line.rstrip() for at, line in lines if at not in known_numbers and line.strip()]

    def with_detail(self, lines: Iterable[str]) -> "Task":
        """Return the task with further lines at its end."""
        if added := "".join(f"{line}\n" for line in lines):
            return replace(self, block=f"{self.block.rstrip()}\n{added}")
        return self

    def field(self, label: str) -> str:
        """The value of the first field with this lower-case English label, or ""."""
        # Most tasks lack most fields, and looking for the word is far quicker than parsing.
        # A block that is not ASCII may spell the label in Chinese.
        if label not in self.block.lower() and self.block.isascii():
            return ""
        value = self._fields.get(label, "")
        if label == "acceptance":
            return acceptance.from_markdown(value)
        return value

    def with_mark(self, mark: str, stamp: str = "") -> "Task":
        return self._with_headline(mark=mark, title=self.headline, stamp=stamp)

    def with_title(self, title: str) -> "Task":
        headline, *further_lines = title.split("\n")
        task = self._with_headline(mark=self.mark, title=headline, stamp=self.stamp)
        quoted = "".join(quoted_line(line) for line in further_lines)
        old_title = read_fields(task.block)[0]
        return task._with_lines(first=1, last=old_title.last, new=quoted)

    def with_id(self, id: str) -> "Task":
        digits_start, digits_end = self._head.span(3)
        id_start = digits_start - len("T")
        block = self.block[:id_start] + id + self.block[digits_end:]
        return Task(id=id, mark=self.mark, block=block)

    def with_fields(self, values: Mapping[str, str], language: str) -> "Task":
        """Set fields by their English labels. An empty value removes one."""
        task = self
        for label, value in values.items():
            if value != task.field(label.lower()):
                task = task._with_field(label, value, language)
        return task

    def _with_field(self, label: str, value: str, language: str) -> "Task":
        lines = ""
        if label == "Acceptance":
            value = acceptance.to_markdown(value)
        if value:
            lines = continued(f"  {dialect.word(label, language)}: ", value)

        fields = read_fields(self.block)
        if old := find_field(fields, label.lower()):
            return self._with_lines(first=old.first, last=old.last, new=lines)
        last_line = fields[-1].last
        return self._with_lines(first=last_line + 1, last=last_line, new=lines)

    @cached_property
    def _fields(self) -> dict[str, str]:
        # Reversed, so that the first field with a label wins.
        return {field.label: field.value for field in reversed(read_fields(self.block))}

    @property
    def _head(self) -> re.Match[str]:
        head = _HEAD.match(self.block)
        assert head is not None
        return head

    @cached_property
    def _headline(self) -> tuple[str, str]:
        """The first line's title and stamp."""
        title = self._head[4].rstrip()
        if not title.endswith(")"):
            return title.lstrip(), ""
        ending = re.search(_STAMP, title)
        if ending is None:
            return title.lstrip(), ""

        stamp = ""
        is_escaped = bool(ending[1])
        if not is_escaped:
            stamp = ending[2]
            title = title[: ending.start()].rstrip()

        # Take out the backslash that `_with_headline` put in.
        lookalike = re.search(_STAMP, title)
        if lookalike and lookalike[1]:
            title = title[: lookalike.start()] + title[lookalike.start() + 1 :]
        return title.lstrip(), stamp

    def _with_headline(self, mark: str, title: str, stamp: str) -> "Task":
        line = f" {title}"
        # A title that ends like a stamp gets a backslash, or it would be read back as one.
        if lookalike := re.search(_STAMP, line):
            line = line[: lookalike.start()] + "\\" + line[lookalike.start() :]
        if stamp:
            line += f"  ({stamp})"

        head = self._head
        before_mark = self.block[: head.start(2)]
        after_mark = self.block[head.end(2) : head.start(4)]
        body = self.block[head.end() :]
        return replace(self, mark=mark, block=before_mark + mark + after_mark + line + body)

    def _with_lines(self, first: int, last: int, new: str) -> "Task":
        """Replace the lines from `first` to `last`, inclusive. An empty range inserts."""
        newline = newline_of(self.block)
        indent = self._head[1]
        lines = [f"{line}\n" for line in _with_line_end(self.block).split("\n")[:-1]]
        lines[first : last + 1] = [indent + line + newline for line in new.split("\n")[:-1]]
        return replace(self, block="".join(lines))


class TaskList(Markdown):
    """The text of TASKS.md, read as tasks. An edit returns a new list."""

    def __iter__(self) -> Iterator[Task]:
        return iter(self.tasks)

    @cached_property
    def tasks(self) -> list[Task]:
        heads = list(self.lines(_TASK_LINE))
        # A task ends, at the latest, where the next begins.
        limits = [head.start() for head in heads[1:]] + [len(self.text)]
        return [self._read(head, limit) for head, limit in zip(heads, limits, strict=False)]

    @cached_property
    def by_id(self) -> dict[str, Task]:
        """The first task with each id."""
        return {task.id: task for task in reversed(self.tasks)}

    @cached_property
    def language(self) -> str:
        labels = ("In progress", "To do", "Done", "Acceptance", "Notes", "Blocked")
        return dialect.language_of(self.text, labels, self.default_language)

    @property
    def highest_task_number(self) -> int:
        return max((int(line[3]) for line in self.lines(_TASK_LINE)), default=0)

    def numbers_by_offset(self) -> dict[int, int]:
        """The number on each line that has the form of a task, even in a comment or a fence."""
        return {line.start(): int(line[3]) for line in _TASK_LINE.finditer(f"\n{self.text}")}

    def mentions(self) -> Iterator[tuple[int, int]]:
        """The offset and number of all that looks like an id, wherever it stands."""
        return ((found.start(), int(found[1])) for found in re.finditer(_ID, self.text))

    def is_nested(self, task: Task) -> bool:
        """Whether a task has a parent or children in the list, and so must stay where it is."""
        has_parent = task.block[0] in " \t"
        has_children = self.text.startswith((" ", "\t"), task.end)
        return has_parent or has_children

    def cycle(self) -> list[str]:
        """Tasks that wait for each other, with the first repeated at the end."""
        from graphlib import CycleError, TopologicalSorter

        graph = {task.id: task.after for task in self if not task.finished and task.after}
        graph |= {task.id: task.parts for task in self if task.mark == DROPPED}
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            return list(reversed(error.args[1]))
        return []

    def near_misses(self) -> list[int]:
        """Offsets of lines that look like tasks but are not read as tasks."""
        starts = (line.start() for line in self.lines(re.compile(_NEAR_MISS)))
        return [start for start in starts if not _HEAD.match(self.text, start)]

    def plain_checkboxes(self) -> list[re.Match[str]]:
        """Checklist items with no id, outside any task, as (indent, mark, text)."""
        checkbox = re.compile(_CHECKBOX)
        inside_tasks = set()
        for task in self:
            for item in checkbox.finditer(task.block):
                inside_tasks.add(task.start + item.start())
        return [item for item in self.matches(checkbox) if item.start() not in inside_tasks]

    def add(self, tasks: Iterable[Task]) -> "TaskList":
        """Put tasks at the end of the section that suits each."""
        blocks_by_section: dict[str, list[str]] = {}
        for task in tasks:
            section = _SECTIONS[task.mark]
            blocks_by_section.setdefault(section, []).append(_with_line_end(task.block))

        document = self
        for section, blocks in blocks_by_section.items():
            document = document._with_section(section)
            text = document.inserted(document._bottom_of(section), "".join(blocks))
            document = document._with_text(text)
        return document

    def put(self, task: Task, old: Task | None = None) -> "TaskList":
        """Replace a task. If its state changed, move it to the top of its new section."""
        old = old or self.by_id[task.id]
        section = _SECTIONS[task.mark]
        if not self._should_move(old, section):
            return self.replace_all([(old, task.block)])

        others = self.replace_all([(old, "")])
        text = others.inserted(others._top_of(section), _with_line_end(task.block))
        return self._with_text(text)

    def replace_all(self, edits: Iterable[tuple[Task, str]]) -> "TaskList":
        """Put new text in the place of some of this list's tasks."""
        pieces = []
        position = 0
        for task, block in sorted(edits, key=lambda edit: edit[0].start):
            newline = newline_of(task.block)
            if "\n" in task.block and newline_of(block) != newline:
                block = block.replace("\r\n", "\n").replace("\n", newline)
            if block and task.end < len(self.text):
                block = _with_line_end(block)
            pieces += [self.text[position : task.start], block]
            position = task.end
        pieces.append(self.text[position:])
        return self._with_text("".join(pieces))

    def _read(self, head: re.Match[str], limit: int) -> Task:
        start = head.start()
        indent, mark, number = head.groups()
        body = _BODY.match(self.text, start, limit)
        assert body is not None
        block = body[0]
        if indent:
            # A nested task ends at the first line that is indented no deeper than itself.
            sibling = re.search(rf"\n(?=[ \t]{{0,{len(indent)}}}\S)", block)
            if sibling:
                block = block[: sibling.end()]
        # No keywords: they are slower, and this runs for every task at start-up.
        return Task(task_id(int(number)), mark.lower(), block, start)

    def _should_move(self, task: Task, section: str) -> bool:
        """Whether a task goes to a new section. One that a person filed elsewhere stays there."""
        if section == _SECTIONS[task.mark] or self.is_nested(task):
            return False
        if self._span(section) == _NO_SPAN:
            return False
        standard_spans = map(self._span, _SECTIONS.values())
        return any(start <= task.start < end for start, end in standard_spans)

    def _with_text(self, text: str) -> "TaskList":
        return replace(self, text=text)

    @cached_property
    def _spans(self) -> dict[str, tuple[int, int]]:
        """Where the text under each heading starts and ends. The first of a name counts."""
        headings = list(self.headings())
        ends = [heading.start() for heading in headings[1:]] + [footer_start(self.text)]
        spans: dict[str, tuple[int, int]] = {}
        for heading, end in zip(headings, ends, strict=False):
            # Without spaces, so that "Todo" is "To do".
            name = dialect.canonical(heading[1].strip()).replace(" ", "")
            spans.setdefault(name, (heading.end(), end))
        return spans

    def _span(self, section: str) -> tuple[int, int]:
        return self._spans.get(section.lower().replace(" ", ""), _NO_SPAN)

    def _with_section(self, section: str) -> "TaskList":
        if self._span(section) != _NO_SPAN:
            return self
        heading = f"## {dialect.word(section, self.language)}\n"
        return self._with_text(self.inserted(footer_start(self.text), heading, spaced=True))

    def _top_of(self, section: str) -> int:
        """Where a section's first task begins, or its bottom if it has no task."""
        start, end = self._span(section)
        end = above_the_footer(self.text, start, end)
        for first_task in self.matches(_HEAD, start, end):
            return first_task.start()
        return self._bottom_of(section)

    def _bottom_of(self, section: str) -> int:
        """Where a section's last line of text ends."""
        start, end = self._span(section)
        end = above_the_footer(self.text, start, end)
        end_of_text = start + len(self.text[start:end].rstrip())
        line_feed = self.text.find("\n", end_of_text, end)
        if line_feed == -1:
            return end
        return line_feed + 1


def _with_line_end(block: str) -> str:
    if block.endswith("\n"):
        return block
    return block + newline_of(block)
