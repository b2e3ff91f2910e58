"""Handoffs that wait for a person."""

from dataclasses import replace
from pathlib import Path

from relay.documents.tasks import DONE, DROPPED, parse_id
from relay.errors import Refused
from relay.state.location import as_now, as_stored
from relay.state.project import Project
from relay.state.run_records import Held
from relay.wording import first_few


def all_held(project: Project) -> list[Held]:
    found = []
    for name in project.run_state.held_names():
        held, task = read_held(project, name), project.find_task(name)
        if held is None:
            continue
        # A task can be closed by hand or in another clone, where its hold is not cleared.
        mark = task.mark if task else ""
        if mark != DROPPED and (mark != DONE or held.was_ticked):
            found.append(held)
    return found


def find_held(project: Project, task: str | None) -> Held | None:
    """The held handoff of a task; with none named, the only one that can be meant."""
    choices = [held for held in all_held(project) if held.snapshot or Path(held.checkout).is_dir()]
    if task:
        choices = [held for held in choices if held.name == parse_id(task)]
    elif here := [held for held in choices if held.checkout == str(project.root)]:
        # A session with no task goes first, since it has no name that a person could give.
        choices = [held for held in here if held.task is None] or here
    if len(choices) > 1:
        names = first_few([held.name for held in choices])
        raise Refused(f"Several handoffs are held: {names}.", "Name the task.")
    return choices[0] if choices else None


def checkout_of(project: Project, held: Held) -> Project:
    """Where the work was held; or the main checkout, if that worktree is gone."""
    if Path(held.checkout).is_dir():
        return Project(Path(held.checkout))
    return Project(project.main_root)


def saved_commit(project: Project, held: Held) -> str | None:
    """The commit that has the held work: the hold's own, or else the one that parked it."""
    name = held.snapshot or held.parked
    if not name or project.repo is None or not project.repo.resolve(f"{name}^"):
        return None
    return project.repo.resolve(name)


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
