"""What the boxes of a checklist mean: by its own legend, or else by custom."""

import re

from relay.documents.foreign.outline import Entry
from relay.documents.foreign.statuses import State, state_at_start, state_named
from relay.documents.tasks import DONE, DROPPED, OPEN

_CERTAIN = {" ": State(OPEN), "x": State(DONE)}
_CUSTOMARY = {
    "~": State(OPEN),
    "/": State(OPEN),
    "✓": State(DONE),
    "✔": State(DONE),
    "✅": State(DONE),
    "√": State(DONE),
    "\u00d7": State(DONE),
}
_MENTION = re.compile(r"\[([^\[\]\n])\]")
# What may stand between a box and its meaning, as in "`[-]` = in progress", or in a table.
_LINK = re.compile(
    r"(?i)[\s`*\"'=:：|(>→\u2013—-]*(?:(?:means|marks|is|for)\s+)?(?:(?:an?|work)\s+)?"
)
# A meaning that comes first, as in "In progress: [-]".
_LABEL = re.compile(r"([\w ']+)[\s`*=:：|→\u2013—-]*$")
# A box followed by words, whether or not they name a state.
_DESCRIBED = re.compile(r"(?<![\w\]])\[([^\[\]\n])\](?!\()[^\w\[]{1,10}\w")
# As in "done, but not reviewed".
_RESERVATION = re.compile(r"(?i)\b(not|but|except|pending|awaiting|needs|un\w+ed)\b")
# The id, number or tags before a title may have been left standing.
_STRUCK = re.compile(r"(?:[*\s:]|T\d{1,9}[a-z]?\b|[\d.)]|\[\w{1,12}\])*~~.+?~~\**(?P<rest>.*)")
# What follows gives a reason, as in "(no longer needed)", and is not a new wording.
_REASON = re.compile(r"\s*(?:$|[(\[:.\u2013—]|-(?!>))")
_NAMES_A_LEGEND = re.compile(r"(?i)\b(legend|key|status|markers)\b|图例")


class Legend:
    """The meaning of each box in one file."""

    def __init__(self, text: str, entries: list[Entry], *, is_kiro: bool = False) -> None:
        self._is_kiro = is_kiro
        self._states: dict[str, State] = {}
        # The marks that the file describes, if only in words that name no state.
        self._described: set[str] = set()
        # The boxes that explain themselves, such as `- [-] In progress`, and are no tasks.
        self.entries: set[Entry] = set()

        lines = text.split("\n")
        boxes = {entry.line: entry for entry in entries if entry.is_box}
        for number, line in enumerate(lines, 1):
            box = boxes.get(number)
            if box and not _explains_itself(box, lines, boxes):
                continue
            if box:
                self.entries.add(box)
            self._described.update(_DESCRIBED.findall(line.lower()))
            for mark, state in meanings_in(line).items():
                self._states.setdefault(mark, state)

    def state_of(self, entry: Entry) -> State:
        mark = entry.mark or " "
        state = self._known(mark)
        if state is None and mark == DROPPED and not (self._is_kiro or mark in self._described):
            state = State(DROPPED)
        state = state or State(OPEN)
        if state.mark == OPEN and _is_struck_out(entry.text):
            return State(DROPPED)
        return state

    def notices(self, boxes: list[Entry], name: str) -> list[str]:
        """How each of these boxes was read whose meaning the file does not give."""
        notices = []
        for mark in dict.fromkeys(box.mark or " " for box in boxes):
            if self._known(mark):
                continue
            if mark == DROPPED and self._is_kiro:
                notices.append("`[-]` was read as under way, which is what it means in Kiro.")
            elif mark in self._described:
                notices.append(
                    f"In {name}, the words beside `[{mark}]` name no state that relay knows. "
                    "It was read as open."
                )
            elif mark == DROPPED:
                notices.append(
                    f"In {name}, `[-]` was read as dropped. If it means under way, add the line "
                    '"Legend: `[-]` in progress" before importing, or reopen those tasks after.'
                )
            else:
                notices.append(f"In {name}, no legend explains `[{mark}]`. It was read as open.")
        for box in boxes:
            if _STRUCK.match(box.text) and self.state_of(box).mark == OPEN:
                notices.append(f"{name}:{box.line} is only partly struck out, and stays open.")
        return notices

    def _known(self, mark: str) -> State | None:
        return (
            _CERTAIN.get(mark)
            or self._states.get(mark)
            or _CUSTOMARY.get(mark)
            or state_named(mark)
        )


def meanings_in(line: str) -> dict[str, State]:
    """Each box that a line mentions beside the name of a state."""
    # Text and marks alternate.
    pieces = _MENTION.split(line)
    following, preceding = {}, {}
    for index in range(1, len(pieces), 2):
        mark = pieces[index].lower()
        link = _LINK.match(pieces[index + 1])
        assert link is not None  # Each part of it is optional.
        words = pieces[index + 1][link.end() :]
        if not words.startswith((",", ";", ".")) and (state := state_at_start(words)):
            following[mark] = state
            if state.mark == DONE and _RESERVATION.search(words[:100]):
                following[mark] = State(OPEN)
        label = _LABEL.search(pieces[index - 1][-40:])
        if label and (state := state_named(label[1])):
            preceding[mark] = state
    # A line has its meanings on one side of the boxes: the side that explains more of them.
    if len(preceding) > len(following):
        return preceding
    return following


def _is_struck_out(title: str) -> bool:
    struck = _STRUCK.match(title)
    if struck is None:
        return False
    verdict = state_at_start(struck["rest"])
    return bool(_REASON.match(struck["rest"])) or verdict in (State(DROPPED), State(DONE))


def _explains_itself(box: Entry, lines: list[str], boxes: dict[int, Entry]) -> bool:
    """Whether a box is part of a legend. A task may be called "Review", so words do not suffice."""
    if "[" in box.text and len(meanings_in(lines[box.line - 1])) > 1:
        return True
    if not _names_its_own_state(box):
        return False
    if box.text.startswith("="):
        return True
    for neighbour in (boxes.get(box.line - 1), boxes.get(box.line + 1)):
        if neighbour and neighbour.mark != box.mark and _names_its_own_state(neighbour):
            return True
    lines_above = lines[max(0, box.line - 3) : box.line - 1]
    return box.line - 1 not in boxes and bool(_NAMES_A_LEGEND.search(" ".join(lines_above)))


def _names_its_own_state(box: Entry) -> bool:
    state = state_named(box.text.partition("(")[0])
    if state is None:
        return False
    # `- [x] Review` and `- [ ] Done` are tasks.
    return _CERTAIN.get(box.mark or " ", state) == state
