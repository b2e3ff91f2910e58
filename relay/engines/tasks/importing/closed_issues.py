"""Drop the task of an issue that a person has closed, and bring it back if that is reopened."""

from relay.documents.markdown import today
from relay.documents.tasks import DROPPED, Task
from relay.engines.tasks.importing.issue_keys import issue_number
from relay.forge.base import Forge, ForgeFailed, IssueState
from relay.lifecycle import transitions
from relay.lifecycle.queue import Queue
from relay.state.edit import editing
from relay.state.project import Project
from relay.wording import first_few

# In a dropped task's stamp. A task that a person dropped lacks it, and so stays dropped.
_ISSUE_CLOSED = "issue closed"


def follow_closed_issues(project: Project, forge: Forge) -> list[str]:
    """Bring the tasks that nobody is at work on into step with their issues. Return notices."""
    if not (numbers := set(_idle_tasks(project).values())):
        return []
    try:
        states = forge.issue_states(numbers)
    except ForgeFailed as failure:
        return [f"relay could not ask which issues are closed. {failure.message}"]
    with editing(project) as edit:
        # Again, since a task may have been claimed while the forge was asked.
        idle = {task: states.get(number) for task, number in _idle_tasks(edit).items()}
        changed = [new for task in idle if (new := _in_step(edit.task(task), idle[task]))]
        if changed:
            tasks = edit.tasks
            for one in changed:
                tasks = tasks.put(one)
            edit.save(tasks)
    news = {
        "Dropped until their issues are reopened": [one.id for one in changed if one.finished],
        "Reopened with their issues": [one.id for one in changed if not one.finished],
    }
    return [f"{what}: {first_few(ids, 20)}." for what, ids in news.items() if ids]


def _idle_tasks(project: Project) -> dict[str, int]:
    """Return the issue of each task that is dropped for it, or has no work on its way."""
    queue, idle = Queue(project), {}
    for task in project.tasks:
        if (number := issue_number(task)) and _is_idle(queue, task):
            idle[task.id] = number
    return idle


def _is_idle(queue: Queue, task: Task) -> bool:
    if task.finished:
        return task.mark == DROPPED and task.stamp.startswith(_ISSUE_CLOSED)
    has_a_request = task.id in queue.shared and bool(queue.shared[task.id].branch)
    is_on_its_way = has_a_request or task.id in queue.unmerged
    return not is_on_its_way and queue.standing(task).name not in ("claimed", "held")


def _in_step(task: Task, state: IssueState | None) -> Task | None:
    """Return a task as its issue's state makes it; None if it stays as it is."""
    if task.finished:
        return transitions.as_undropped(task) if state == "open" else None
    if state == "closed":
        return transitions.as_dropped(task, f"{_ISSUE_CLOSED}, {today()}")
    return None
