"""List and show tasks."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from relay.documents.tasks import Task
from relay.engines import arguments
from relay.engines.result import Result
from relay.errors import RelayError
from relay.lifecycle.queue import STATUSES, Queue
from relay.state.project import Project, Root, open_project
from relay.state.work import read_work

if TYPE_CHECKING:
    from relay.documents.log import LogEntry


@dataclass(frozen=True, slots=True)
class TaskView:
    """A task as commands show it: its text from TASKS.md, and its standing in the queue."""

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
    proof: str = "required"
    # Whether its handoff awaits a person.
    held: bool = False
    spec: tuple[str, ...] = ()
    may_change: tuple[str, ...] = ()
    # Why a person sent it back, until it is done again.
    rejected: str = ""

    @classmethod
    def of(cls, task: Task, queue: Queue, *, is_new: bool = False) -> "TaskView":
        """A new task has no claim, which spares reading all the others."""
        status, holder = "open", ""
        if not is_new:
            status = queue.status(task)
            if claim := queue.live_claim(task.id):
                holder = claim.model
        waiting_for: tuple[str, ...] = ()
        if not task.finished:
            waiting_for = tuple(queue.waiting_for(task))
        return cls(
            id=task.id,
            title=task.title,
            status=status,
            acceptance=task.acceptance,
            after=task.after,
            priority=task.priority,
            notes=task.field("notes"),
            blocked=task.field("blocked"),
            waiting_for=waiting_for,
            holder=holder,
            proof="optional" if task.proof_is_optional else "required",
            held=not is_new and task.id in queue.held,
            spec=task.spec,
            may_change=task.may_change,
            rejected=task.field("rejected"),
        )


@dataclass(frozen=True)
class TaskResult(Result):
    """One task, and what was done to it. A task that is only shown has its `history` instead."""

    task: TaskView
    action: Literal["added", "edited", "dropped", ""] = ""
    history: tuple[str, ...] = ()
    commits: tuple[str, ...] = ()


@dataclass(frozen=True)
class TaskListing(Result):
    """The tasks that are shown, and how many matched before the limit was applied."""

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
    total = len(tasks)
    if limit:
        tasks = tasks[:limit]
    shown = tuple(TaskView.of(task, queue) for task in tasks)
    return TaskListing(tasks=shown, total=total, notices=_unread_lines(project))


def show_task(root: Root, task: str) -> TaskResult:
    project = open_project(root)
    found = project.task(task)
    entries = [entry for entry in project.entries if entry.task == found.id]
    commits = _commit_ids(project, entries)
    history = []
    if work := read_work(project, found.id):
        for note in reversed(work.notes):
            kind = "dead end" if note.dead_end else "note"
            history.append(f"{note.when} {note.model}, {kind}: {note.text}")
    for entry in entries:
        outcome = entry.outcome or ("unfinished" if entry.is_a_handoff else "reopened")
        if entry in commits:
            outcome += f" in {commits[entry][:7]}"
        summary = ": ".join([entry.summary, *entry.values("why")])
        history.append(f"{entry.when} {entry.model}, {outcome}: {summary}")
    view = TaskView.of(found, Queue(project))
    return TaskResult(task=view, history=tuple(history), commits=tuple(commits.values()))


def _commit_ids(project: Project, entries: "list[LogEntry]") -> "dict[LogEntry, str]":
    from relay.engines.history.commits import commits_of  # Listing tasks must not wait for git.

    return {entry: commit.id for entry, commit in commits_of(project, entries).items()}


def _unread_lines(project: Project) -> tuple[str, ...]:
    offsets = project.tasks.near_misses()[:5]
    if not offsets:
        return ()
    lines = ", ".join(str(project.tasks.line_at(offset)) for offset in offsets)
    return (f"TASKS.md line {lines} looks like a task but is not read; see `relay verify`.",)
