"""Other tools' task files. Each module reads one format into `Found`."""

from dataclasses import dataclass, field

from relay.documents.manifest import Ownership
from relay.documents.tasks import OPEN


@dataclass(frozen=True)
class Item:
    """A task as another tool has it.

    `key` identifies it there and never changes. `after` holds the keys of other items.
    """

    key: str
    title: str
    mark: str = OPEN
    acceptance: str = ""
    notes: str = ""
    after: tuple[str, ...] = ()
    priority: str = "normal"
    blocked: str = ""
    owns: tuple[str, ...] = ()


@dataclass
class Found:
    """What one file held. `unread` describes the parts that could not be read."""

    items: list[Item] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    ownership: list[Ownership] = field(default_factory=list)


def as_text(*values: object) -> str:
    """The values that are not missing or empty, one to a line."""
    return "\n".join(str(value).strip() for value in values if value not in (None, ""))


def as_list(value: object) -> list[object]:
    """A value that a file may give as a list, as a single item, or not at all."""
    if value is None:
        return []
    if isinstance(value, list):
        return value
    return [value]


def priority_of(word: object) -> str:
    """relay's priority for another tool's word."""
    priorities = {"high": "high", "critical": "high", "low": "low"}
    return priorities.get(str(word).lower(), "normal")
