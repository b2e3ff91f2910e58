"""The queue as a person last had it, by which the gate sees what an agent has changed in it.

A claim records it for its checkout. relay's commands then keep it up to date, unless it is the
agent at work that gives them.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from relay.documents.tasks import TaskList
from relay.state import layout
from relay.state.location import checkout_name
from relay.state.project import Project
from relay.state.run_records import AgreedQueue
from relay.state.run_state import Record
from relay.state.view import ProjectView

if TYPE_CHECKING:
    from relay.state.edit import Edit


def read(project: Project) -> AgreedQueue | None:
    return _record(project).read()


def queue_of(project: ProjectView) -> AgreedQueue:
    """Return the tasks and criteria that a project has now."""
    from relay.documents.spec import Spec

    criteria = Spec(project.loose_text(layout.SPEC)).criteria
    return AgreedQueue(project.tasks.text, tuple(criterion.text for criterion in criteria))


def added_in_a_worktree(project: Project) -> list[str]:
    """Return the id and headline of each task that only a task's own worktree has so far."""
    if not project.branch_task or (agreed := read(project)) is None:
        return []
    known = TaskList(agreed.tasks).by_id
    return [f"{task.id} {task.headline}" for task in project.tasks if task.id not in known]


def take_as_it_stands(edit: Edit) -> None:
    edit.store(_record(edit), queue_of(edit.and_then()))


def follow(edit: Edit, new: TaskList) -> None:
    """Make the change that an edit makes to the tasks in the agreed queue too."""
    if (agreed := read(edit)) is None:
        return
    tasks = new.text
    if agreed.tasks != edit.tasks.text:  # Seldom, so the merge is imported late.
        from relay.documents.merge import merge

        tasks = merge(layout.TASKS, edit.tasks.text, agreed.tasks, new.text, same_clone=True)
    edit.store(_record(edit), agreed._replace(tasks=tasks))


def forget(edit: Edit) -> None:
    edit.forget(_record(edit))


def _record(project: Project) -> Record[AgreedQueue]:
    return project.run_state.agreed_queue(checkout_name(project))
