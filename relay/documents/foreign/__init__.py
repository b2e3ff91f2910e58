"""Other tools' task files. Each reader turns one format into `Found`."""

from dataclasses import dataclass, field

from relay.documents.manifest import Ownership
from relay.documents.tasks import DONE, DROPPED, OPEN


@dataclass(frozen=True, eq=False)
class Item:
    """A task as another tool has it. Two items are never equal, however alike they are."""

    # Its name there, which becomes `Was:`. Projects have stored these, so their form must never
    # change. Real stores give one key to several items.
    key: str
    title: str
    # Where a person finds it: a file, with the line or the id if the file holds several.
    place: str
    # The file or folder within which the key means this item. Empty if it does so everywhere.
    store: str = ""
    # Whether its key only counts the items with its title, and so shifts when one is put above it.
    is_known_by_title: bool = False
    mark: str = OPEN
    acceptance: str = ""
    # Whether `test:` or `person:` in the acceptance was written for relay.
    has_relay_fields: bool = False
    notes: str = ""
    # The keys of the items that it waits for, and of the one that it is a part of.
    after: tuple[str, ...] = ()
    parent: str = ""
    # Whether that one waits for it.
    holds_up_parent: bool = True
    priority: str = "normal"
    blocked: str = ""
    owns: tuple[str, ...] = ()

    @property
    def finished(self) -> bool:
        return self.mark in (DONE, DROPPED)


@dataclass(frozen=True)
class Skipped:
    """Something that was found where tasks are kept, and is not imported."""

    place: str
    title: str
    reason: str

    def __str__(self) -> str:
        if self.title:
            return f"{self.place} ({self.title}) {self.reason}"
        return f"{self.place} {self.reason}"


@dataclass
class Found:
    """What some files held. Whatever might be a task is in either `items` or `skipped`."""

    items: list[Item] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    # Parts that were not read and whose tasks cannot be counted, such as a table or a broken file.
    unread: list[str] = field(default_factory=list)
    # How anything that could mean two things was read.
    notices: list[str] = field(default_factory=list)
    ownership: list[Ownership] = field(default_factory=list)

    def extend(self, other: "Found") -> None:
        self.items += other.items
        self.skipped += other.skipped
        self.unread += other.unread
        self.notices += other.notices
        self.ownership += other.ownership

    def skip(self, place: str, title: str, reason: str) -> None:
        self.skipped.append(Skipped(place=place, title=title, reason=reason))
