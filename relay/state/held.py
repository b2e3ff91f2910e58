"""Handoffs that wait for a person."""

from dataclasses import replace
from pathlib import Path

from relay.documents.tasks import DROPPED
from relay.state.location import as_now, as_stored
from relay.state.project import Project
from relay.state.run_records import Held


def all_held(project: Project) -> list[Held]:
    found = []
    for name in project.run_state.held_names():
        held, task = read_held(project, name), project.find_task(name)
        # A task can be dropped by hand or in another clone, where its hold is not cleared.
        if held and not (task and task.mark == DROPPED):
            found.append(held)
    return found


def read_held(project: Project, name: str) -> Held | None:
    if (held := project.run_state.held(name).read()) is None:
        return None
    checkout = Path(as_now(project, held.checkout))
    # Approving commits in that folder, so a record that names another project's does not count.
    if checkout.is_dir() and not project.scope.holds(checkout):
        return None
    # The name decides which file is written later, so the content has no say in it.
    return replace(held, name=name, checkout=str(checkout))


def write_held(project: Project, held: Held) -> None:
    stored = replace(held, checkout=as_stored(project, held.checkout))
    project.run_state.held(held.name).write(stored)
