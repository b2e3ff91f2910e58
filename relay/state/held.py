"""Handoffs that wait for a person."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from relay.state.edit import Edit
from relay.state.location import as_now, as_stored
from relay.state.project import Project
from relay.workspace import files


@dataclass(frozen=True)
class Held:
    """All that is needed to show a held `session end`, and to complete it.

    `name` is the task, or the session if there is none. `approved` are the reasons that a person
    has already accepted for this tree, and `parked` the ref that holds the tree, if any.
    `files` are the fingerprints of the uncommitted files that it would commit.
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
    files: dict[str, str] | None = None

    @property
    def task(self) -> str | None:
        return None if self.name.startswith("session-") else self.name

    @property
    def command(self) -> str:
        return f"relay approve {self.task or ''}".strip()


def all_held(project: Project) -> list[Held]:
    names = [path.stem for path in sorted(project.run_dir.glob("held/*.json"))]
    return list(filter(None, (read_held(project, name) for name in names)))


def read_held(project: Project, name: str) -> Held | None:
    state = files.load_state(_path(project, name))
    if not isinstance(state, dict):
        return None
    known = {field.name: state[field.name] for field in fields(Held) if field.name in state}
    checkout = as_now(project, str(state.get("checkout")))
    try:
        held = Held(**{**known, "name": name, "checkout": checkout})
    except TypeError:
        return None
    # Approving commits in that folder, so a record that names another project's does not count.
    is_elsewhere = Path(checkout).is_dir() and not project.scope.holds(Path(checkout))
    return None if is_elsewhere else held


def write_held(project: Project, held: Held) -> None:
    state = {**asdict(held), "checkout": as_stored(project, held.checkout)}
    files.store_state(_path(project, held.name), state)


def forget_held(edit: Edit, name: str) -> None:
    edit.store(_path(edit, name), None)


def _path(project: Project, name: str) -> Path:
    return project.run_dir / "held" / f"{name}.json"
