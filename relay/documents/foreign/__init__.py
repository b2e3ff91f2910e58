"""Other tools' task files. Each module reads one format into `Found`."""

from dataclasses import dataclass, field

from relay.documents.manifest import Ownership
from relay.documents.tasks import OPEN


@dataclass(frozen=True)
class Item:
    """`key` names the item in its own tool, for good; `after` holds other items' keys."""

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
    """`unread` names what could not be read, and so was left alone."""

    items: list[Item] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    ownership: list[Ownership] = field(default_factory=list)


def as_text(*values: object) -> str:
    return "\n".join(str(value).strip() for value in values if value not in (None, ""))


def as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [] if value is None else [value]


def priority_of(word: object) -> str:
    return {"high": "high", "critical": "high", "low": "low"}.get(str(word).lower(), "normal")
