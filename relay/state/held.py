"""Handoffs that wait for a person."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from relay.state.edit import Edit
from relay.state.project import Project
from relay.workspace import files


@dataclass(frozen=True)
class Held:
    """All that is needed to show a held `session end`, and to complete it.

    `name` is the task, or the session if there is none. `approved` are the reasons that a person
    has already accepted for this tree, and `parked` the ref that holds the tree, if any.
    """

    name: str
    handoff: dict[str, Any]
    model: str
    session: str
    checkout: str
    tree: str
    reasons: list[str]
    diff: str
    approved: list[str]
    parked: str = ""

    @property
    def task(self) -> str | None:
        return None if self.name.startswith("session-") else self.name

    @property
    def command(self) -> str:
        return f"relay approve {self.task or ''}".strip()


def all_held(project: Project) -> list[Held]:
    states = map(files.load_state, sorted(project.run_dir.glob("held/*.json")))
    return [Held(**state) for state in states if state]


def read_held(project: Project, name: str) -> Held | None:
    state = files.load_state(_path(project, name))
    return Held(**state) if state else None


def write_held(project: Project, held: Held) -> None:
    files.store_state(_path(project, held.name), asdict(held))


def forget_held(edit: Edit, name: str) -> None:
    edit.store(_path(edit, name), None)


def _path(project: Project, name: str) -> Path:
    return project.run_dir / "held" / f"{name}.json"
