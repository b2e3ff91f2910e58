"""List and show tasks."""

from dataclasses import dataclass

from relay.documents.tasks import Task
from relay.engines import arguments
from relay.engines.result import Result
from relay.errors import RelayError
from relay.state.project import Project, Root, open_project
from relay.state.queue import STATUSES, Queue


@dataclass(frozen=True, slots=True)
class TaskView:
    id: str
    title: str
    status: str
    acceptance: str
    after: tuple[str, ...]
    priority: str
    notes: str
    blocked: str
    waiting_for: tuple[str, ...]
    holder: str

    @classmethod
    def of(cls, task: Task, queue: Queue, *, is_new: bool = False) -> "TaskView":
        """A new task has no claim, which spares reading all the others."""
        claim = None if is_new else queue.live_claim(task.id)
        return cls(
            task.id,
            task.title,
            "open" if is_new else queue.status(task),
            task.acceptance,
            task.after,
            task.priority,
            task.field("notes"),
            task.field("blocked"),
            () if task.finished else tuple(queue.waiting_for(task)),
            claim.model if claim else "",
        )


@dataclass(frozen=True)
class TaskResult(Result):
    """`action` is added, edited or dropped; for a task that is only shown it is empty."""

    task: TaskView
    action: str = ""
    history: tuple[str, ...] = ()


@dataclass(frozen=True)
class TaskListing(Result):
    tasks: tuple[TaskView, ...]
    total: int


def list_tasks(
    root: Root, *, ready: bool = False, status: str | None = None, limit: int | None = None
) -> TaskListing:
    project = open_project(root)
    queue = Queue(project)
    tasks = queue.ready if ready else sorted(project.tasks, key=lambda task: task.finished)
    if status:
        arguments.choice("The status", status, STATUSES)
        tasks = [task for task in tasks if queue.status(task) == status]
    if limit is not None and limit < 0:
        raise RelayError("The limit cannot be negative.", "Give a number, or 0 for all tasks.")
    shown = tuple(TaskView.of(task, queue) for task in tasks[: limit or None])
    return TaskListing(shown, len(tasks), notices=_unread_lines(project))


def show_task(root: Root, task: str) -> TaskResult:
    project = open_project(root)
    found = project.task(task)
    history = [
        f"{entry.when} {entry.model}, {entry.outcome or 'unfinished'}: {entry.summary}"
        for entry in project.entries
        if entry.task == found.id
    ]
    return TaskResult(TaskView.of(found, Queue(project)), history=tuple(history))


def _unread_lines(project: Project) -> tuple[str, ...]:
    lines = [str(project.tasks.line_at(offset)) for offset in project.tasks.near_misses()[:5]]
    unread = (
        f"TASKS.md line {', '.join(lines)} looks like a task but is not read; see `relay verify`."
    )
    return (unread,) if lines else ()
