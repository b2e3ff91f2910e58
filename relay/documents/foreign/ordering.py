"""Find the boxes that a checklist's dependencies mean, be they stated on a box or above it."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from relay.documents.foreign import dependencies, references
from relay.documents.foreign.outline import Entry, Prose
from relay.documents.tasks import TaskList

_ABOUT_DEPENDENCIES = re.compile(r"(?i)\bdependenc(?:y|ies)\b")
_LEADING_NAME = re.compile(r"^(?:t?\d+ )+")


@dataclass
class Waits:
    """What a box waits for, or all the boxes of a group."""

    boxes: list[Entry] = field(default_factory=list)
    # The ids and numbers that no box has.
    missing: list[str] = field(default_factory=list)
    is_in_doubt: bool = False


class Ordering:
    """A checklist's boxes by id and by number. A group is a heading or a plain item above some."""

    def __init__(self, boxes: list[Entry], prose: list[Prose]) -> None:
        self._prose = prose
        self._by_id: dict[str, list[Entry]] = defaultdict(list)
        self._by_number: dict[str, list[Entry]] = defaultdict(list)
        self._members: dict[Entry, list[Entry]] = defaultdict(list)
        self._by_group_number: dict[str, list[Entry]] = defaultdict(list)
        self._titles = {_plain(box.text) for box in boxes}
        for box in boxes:
            self._index(box)
        for box, number in _numbers_of(boxes).items():
            self._by_number[number].append(box)
        self._add_groups_with_no_heading()
        self._known = dict.fromkeys([*self._by_number, *self._by_group_number])
        self._of_group = self._read_groups()

    def of_box(self, box: Entry, also: Sequence[str] = ()) -> Waits:
        """Return what a box waits for. `also` are ids that it is already known to wait for."""
        return self._waits(box, box.detail, also)

    def of_groups(self, box: Entry) -> list[Entry]:
        """The boxes that the groups above a box wait for."""
        return [other for group in box.groups for other in self._of_group[group].boxes]

    def mentioned_by(self, box: Entry) -> list[Entry]:
        """The other boxes whose ids it holds. That may be a dependency, in any words."""
        own_id = references.id_at_start(box.text)
        ids = [one for one in dependencies.ids_mentioned_in(box.text, box.detail) if one != own_id]
        return [other for one in ids for other in self._by_id.get(one, [])]

    def lines_not_read(self, headings: list[Entry]) -> list[int]:
        """The lines outside the boxes that seem to state a dependency, which was not read."""
        lines = {
            group.line
            for group, waits in self._of_group.items()
            if waits.is_in_doubt or waits.missing
        }
        for line in self._prose:
            if not self._speaks_for_a_group(line):
                stated = dependencies.stated_in("", line.text, self._known)
                ids = self._by_id.keys() & dependencies.ids_mentioned_in("", line.text)
                if not stated.is_empty or len(ids) > 1:
                    lines.add(line.number)
        for heading in headings:
            # What it holds may be a drawing, or JSON in a code block.
            if heading not in self._members and _ABOUT_DEPENDENCIES.search(heading.text):
                lines.add(heading.line)
        return sorted(lines)

    def _index(self, box: Entry) -> None:
        if written := references.id_at_start(box.text):
            self._by_id[written].append(box)
        for group in box.groups:
            self._members[group].append(box)
            if group_number := references.number_at_start(group.text):
                self._by_group_number[group_number].append(box)

    def _add_groups_with_no_heading(self) -> None:
        """Let a number such as 2 mean 2.1, 2.2 and so on, where nothing else has it."""
        taken = {"", *self._by_number, *self._by_group_number}
        for number, boxes in self._by_number.items():
            whole = number.rpartition(".")[0]
            if whole not in taken:
                self._by_group_number[whole] += boxes

    def _read_groups(self) -> dict[Entry, Waits]:
        details = {group: [group.detail] for group in self._members}
        for line in self._prose:
            if line.introduces and self._speaks_for_a_group(line):
                details[line.introduces].append(line.text)
        return {group: self._waits(group, "\n".join(lines)) for group, lines in details.items()}

    def _speaks_for_a_group(self, line: Prose) -> bool:
        """Whether a line is a label such as `Depends on: 1` under a group's heading."""
        return line.introduces in self._members and dependencies.begins_with_a_label(line.text)

    def _waits(self, entry: Entry, detail: str, also: Sequence[str] = ()) -> Waits:
        stated = dependencies.stated_in(entry.text, detail, self._known)
        named = {_plain(name) for words in stated.words for name in (words, *words.split(","))}
        waits = Waits(is_in_doubt=stated.is_in_doubt or bool(named & self._titles))
        also = [name for name in also if name in dependencies.ids_mentioned_in("", detail)]
        for name in dict.fromkeys([*also, *stated.ids, *stated.numbers]):
            meant = self._boxes_named(name, entry)
            is_a_group = name in self._by_group_number and not (meant and entry.is_box)
            if is_a_group:
                # Headings are numbered apart from boxes, so in a heading a number is a heading's.
                meant = self._by_group_number[name]

            if not meant:
                waits.missing.append(name)
            elif is_a_group and entry in meant:
                waits.is_in_doubt = True  # It cannot wait for the whole of its own group.
            elif any(entry in box.groups for box in meant):
                waits.is_in_doubt = True  # Nor can a group wait for one of its own boxes.
            else:
                waits.boxes += [box for box in meant if not (is_a_group and box.is_starred)]
        return waits

    def _boxes_named(self, name: str, dependant: Entry) -> list[Entry]:
        """Return the boxes that an id or a number means.

        Numbers may restart in each section. In doubt all are meant, so nothing starts early.
        """
        if namesakes := self._by_id.get(name):
            # `T012 Title` has the id more surely than `T012.1 Title` or `~~T012 Title~~`.
            return [box for box in namesakes if TaskList(f"- [ ] {box.text}").tasks] or namesakes
        namesakes = self._by_number.get(name, [])
        return [box for box in namesakes if box.section == dependant.section] or namesakes


def _numbers_of(boxes: list[Entry]) -> dict[Entry, str]:
    """Return each box's number: from the titles or from an ordered list, whichever has more."""
    in_titles = {box: number for box in boxes if (number := references.number_at_start(box.text))}
    # Markdown lets a list begin each item with `1.`, and then the number means nothing.
    uses = Counter((box.section, box.bullet_number) for box in boxes)
    in_bullets = {
        box: box.bullet_number
        for box in boxes
        if box.bullet_number and uses[box.section, box.bullet_number] == 1
    }
    return max(in_titles, in_bullets, key=len)


def _plain(title: str) -> str:
    """Return a title's words, without an id or a number before them."""
    return _LEADING_NAME.sub("", " ".join(re.findall(r"[^\W_]+", title.lower())))
