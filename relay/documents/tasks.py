"""TASKS.md: the queue."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from relay.documents import dialect
from relay.documents.markdown import SPACE, TIME, Markdown, continued, newline_of, read_fields
from relay.errors import RelayError

OPEN, CLAIMED, DONE, DROPPED = " ", "~", "x", "-"
PRIORITIES = ("high", "normal", "low")


_SECTIONS = {CLAIMED: "In progress", OPEN: "To do", DONE: "Done", DROPPED: "Done"}
_BULLET = r"(?:[-*+]|\d{1,9}[.)])"
_ID = r"[Tt](\d{1,9})(?![A-Za-z0-9_]|[.-]\d)"
_LEAD = rf"([ \t]*){_BULLET}{SPACE}*\[([ xX~-])\]{SPACE}*(?:\*\*)?{_ID}"
_TASK_LINE = re.compile(rf"\n{_LEAD}")
_HEAD = re.compile(rf"^{_LEAD}(?:\*\*)?[:：.]?([^\r\n]*)", re.MULTILINE)
_BODY = re.compile(
    r"[^\n]*\n?(?:(?:[ \t\r]*\n)*[ \t\u00a0\u3000]+\S[^\n]*\n?"
    r"|(?:Acceptance|After|Priority|Notes|Blocked|验收|备注|阻塞)[:：][^\n]*\n?)*"
)
_STAMP = re.compile(rf"(?<=\s)(\\*)\(((?:[^()\n]{{1,100}}, )?{TIME})\)$")
_NEAR_MISS = (
    rf"\n(?!- \[[ x]\] T\d{{1,9}} ){SPACE}*(?:{_BULLET}{SPACE}*)?"
    r"(?:[\[【（(][^\]】）)\n]{0,3}[\]】）)][ \t\u00a0\u3000]*[\[`#]?|(?<=[-*+] ))[TtＴ]-?\d+"
)
_CHECKBOX = rf"(?m)^([ \t]*){_BULLET}[ \t]+\[([ xX~-])\][ \t]+(\S[^\r\n]*)"


def task_id(number: int) -> str:
    return f"T{number:03d}"


def parse_id(text: str) -> str:
    """`T4` and `t004` both mean T004."""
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
        return cls(id, OPEN, f"- [ ] {id}\n").with_title(title)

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
        return self._headline[0] + (self.field("") if ">" in self.block else "")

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
        named = self.field("after")
        return tuple(dict.fromkeys(ids_in(named))) if named else ()

    @property
    def priority(self) -> str:
        named = self.field("priority").lower()
        return named if named in PRIORITIES else "normal"

    def field(self, label: str) -> str:
        # Most tasks lack most fields, and looking for the word is far quicker than parsing.
        is_there = label in self.block.lower() or not self.block.isascii()
        return self._fields.get(label, "") if is_there else ""

    def with_mark(self, mark: str, stamp: str = "") -> "Task":
        return self._with_headline(mark, self._headline[0], stamp)

    def with_title(self, title: str) -> "Task":
        first, *rest = title.split("\n")
        task = self._with_headline(self.mark, first, self.stamp)
        quoted = continued("", "\n".join(["", *rest]))[1:]
        return task._with_lines(1, read_fields(task.block)[0].last, quoted)

    def with_id(self, id: str) -> "Task":
        head = self._head
        return Task(id, self.mark, self.block[: head.start(3) - 1] + id + self.block[head.end(3) :])

    def with_fields(self, values: Mapping[str, str], language: str) -> "Task":
        """Set fields by their English labels. An empty value removes one."""
        task = self
        for label, value in values.items():
            if value == task.field(label.lower()):
                continue
            lines = continued(f"  {dialect.word(label, language)}: ", value) if value else ""
            fields = read_fields(task.block)
            if old := next((one for one in fields if one.label == label.lower()), None):
                task = task._with_lines(old.first, old.last, lines)
            else:
                task = task._with_lines(fields[-1].last + 1, fields[-1].last, lines)
        return task

    @cached_property
    def _fields(self) -> dict[str, str]:
        return {field.label: field.value for field in reversed(read_fields(self.block))}

    @property
    def _head(self) -> re.Match[str]:
        head = _HEAD.match(self.block)
        assert head is not None
        return head

    @cached_property
    def _headline(self) -> tuple[str, str]:
        line = self._head[4].rstrip()
        if not line.endswith(")") or not (stamp := _STAMP.search(line)):
            return line.lstrip(), ""
        title, found = (line, "") if stamp[1] else (line[: stamp.start()].rstrip(), stamp[2])
        if (escaped := _STAMP.search(title)) and escaped[1]:
            title = title[: escaped.start()] + title[escaped.start() + 1 :]
        return title.lstrip(), found

    def _with_headline(self, mark: str, title: str, stamp: str) -> "Task":
        head, line = self._head, f" {title}"
        if lookalike := _STAMP.search(line):
            line = f"{line[: lookalike.start()]}\\{line[lookalike.start() :]}"
        lead = self.block[: head.start(2)] + mark + self.block[head.end(2) : head.start(4)]
        line += f"  ({stamp})" if stamp else ""
        return replace(self, mark=mark, block=lead + line + self.block[head.end() :])

    def _with_lines(self, first: int, last: int, new: str) -> "Task":
        newline, indent = newline_of(self.block), self._head[1]
        whole = self.block if self.block.endswith("\n") else self.block + newline
        lines = [f"{line}\n" for line in whole.split("\n")[:-1]]
        lines[first : last + 1] = [indent + line + newline for line in new.split("\n")[:-1]]
        return replace(self, block="".join(lines))


class TaskList(Markdown):
    def __iter__(self) -> Iterator[Task]:
        return iter(self.tasks)

    @cached_property
    def tasks(self) -> list[Task]:
        heads = list(self.lines(_TASK_LINE))
        limits = [head.start() for head in heads[1:]] + [len(self.text)]
        return [self._read(head, limit) for head, limit in zip(heads, limits, strict=False)]

    @cached_property
    def by_id(self) -> dict[str, Task]:
        return {task.id: task for task in reversed(self.tasks)}

    @cached_property
    def language(self) -> str:
        labels = ("In progress", "To do", "Done", "Acceptance", "Notes", "Blocked")
        return dialect.language_of(self.text, labels, self.default_language)

    @property
    def highest_task_number(self) -> int:
        return max((int(line[3]) for line in self.lines(_TASK_LINE)), default=0)

    def is_nested(self, task: Task) -> bool:
        """Whether a task has a parent or children in the list, and so must stay where it is."""
        return task.block[0] in " \t" or self.text[task.end : task.end + 1] in (" ", "\t")

    def cycle(self) -> list[str]:
        """Unfinished tasks that wait for each other, with the first repeated at the end."""
        from graphlib import CycleError, TopologicalSorter

        graph = {task.id: task.after for task in self if not task.finished and task.after}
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
        box = re.compile(_CHECKBOX)
        starts = {task.start + line.start() for task in self for line in box.finditer(task.block)}
        return [item for item in self.matches(box) if item.start() not in starts]

    def add(self, tasks: Iterable[Task]) -> "TaskList":
        """Put tasks at the end of the section that suits each."""
        document, pending = self, list(tasks)
        for section in dict.fromkeys(_SECTIONS[task.mark] for task in pending):
            blocks = "".join(_ended(t.block) for t in pending if _SECTIONS[t.mark] == section)
            document = document._with_section(section)
            document = document._with(document.inserted(document._edge(section, top=False), blocks))
        return document

    def put(self, task: Task, old: Task | None = None) -> "TaskList":
        """Replace a task. If its state changed, move it to the top of its new section."""
        old = old or self.by_id[task.id]
        section = _SECTIONS[task.mark]
        leaves_a_section = any(
            start <= old.start < end for start, end in map(self._span, _SECTIONS.values())
        )
        moves = section != _SECTIONS[old.mark] and leaves_a_section and not self.is_nested(old)
        if not moves or self._span(section) == (0, 0):
            return self.replace_all([(old, task.block)])
        rest = self.replace_all([(old, "")])
        return rest._with(rest.inserted(rest._edge(section, top=True), _ended(task.block)))

    def replace_all(self, edits: Iterable[tuple[Task, str]]) -> "TaskList":
        """Put new text in the place of some of this list's tasks."""
        pieces, position = [], 0
        for task, block in sorted(edits, key=lambda edit: edit[0].start):
            if newline_of(block) != newline_of(task.block) and "\n" in task.block:
                block = block.replace("\r\n", "\n").replace("\n", newline_of(task.block))
            ended = _ended(block) if block and task.end < len(self.text) else block
            pieces += [self.text[position : task.start], ended]
            position = task.end
        return self._with("".join([*pieces, self.text[position:]]))

    def _read(self, head: re.Match[str], limit: int) -> Task:
        start = head.start()
        body = _BODY.match(self.text, start, limit)
        assert body is not None
        block, (indent, mark, number) = body[0], head.groups()
        if indent and (sibling := re.search(rf"\n(?=[ \t]{{0,{len(indent)}}}\S)", block)):
            block = block[: sibling.end()]
        return Task(task_id(int(number)), mark.lower(), block, start)

    def _with(self, text: str) -> "TaskList":
        return TaskList(text, self.default_language)

    @cached_property
    def _spans(self) -> dict[str, tuple[int, int]]:
        headings = list(self.headings())
        ends = [heading.start() for heading in headings[1:]] + [len(self.text)]
        return {
            dialect.canonical(heading[1].strip()).replace(" ", ""): (heading.end(), end)
            for heading, end in reversed(list(zip(headings, ends, strict=False)))
        }

    def _span(self, section: str) -> tuple[int, int]:
        return self._spans.get(section.lower().replace(" ", ""), (0, 0))

    def _with_section(self, section: str) -> "TaskList":
        if self._span(section) != (0, 0):
            return self
        heading = f"## {dialect.word(section, self.language)}\n"
        return self._with(self.inserted(len(self.text), heading, spaced=True))

    def _edge(self, section: str, *, top: bool) -> int:
        """Where a section's first task begins or its last line of text ends."""
        start, end = self._span(section)
        if top and (first := next(self.matches(_HEAD, start, end), None)):
            return first.start()
        last_text = start + len(self.text[start:end].rstrip())
        return self.text.find("\n", last_text, end) + 1 or end


def _ended(block: str) -> str:
    return block if block.endswith("\n") else block + newline_of(block)
