"""List and show tasks."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from relay.documents.review_report import ReviewReport
from relay.documents.tasks import Task
from relay.engines import arguments
from relay.engines.result import Result
from relay.errors import RelayError
from relay.lifecycle.actions import Action
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import TaskRecord
from relay.lifecycle.standing import STANDINGS, Facts, StandingName, standing_of
from relay.state.project import Project, Root, open_project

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
    # The questions that blocked it, each with a person's answer.
    answers: str = ""
    reviewer: ReviewReport = field(default_factory=ReviewReport)
    # Where it stands, why, and what a person can do. `status` is a coarser word for the same.
    standing: StandingName = "ready"
    reason: str = ""
    actions: tuple[Action, ...] = ()
    pull_request: str | None = None

    @classmethod
    def of(cls, task: Task, queue: Queue, *, is_new: bool = False) -> "TaskView":
        """Return the view of a task. A new one has no record, which spares reading the others'."""
        facts = (
            Facts(task, waiting_for=tuple(queue.waiting_for(task))) if is_new else queue.facts(task)
        )
        standing, task = standing_of(facts), task if is_new else queue.as_asked(task)
        return cls(
            id=task.id,
            title=task.title,
            status=facts.status,
            standing=standing.name,
            reason=standing.reason,
            actions=standing.actions,
            acceptance=task.acceptance,
            after=task.after,
            priority=task.priority,
            notes=task.field("notes"),
            blocked=facts.blocked,
            waiting_for=facts.waiting_for,
            holder=facts.claim.model if facts.claim else "",
            proof="optional" if task.proof_is_optional else "required",
            held=standing.name == "held",
            spec=task.spec,
            may_change=task.may_change,
            rejected=task.field("rejected"),
            answers=task.field("answers"),
            reviewer=_current_review(task, queue),
            pull_request=(facts.shared and facts.shared.url) or None,
        )


def _current_review(task: Task, queue: Queue) -> ReviewReport:
    """Return the reviewer's report, unless the code has changed since it was accepted."""
    review = queue.review_of(task)
    if review == ReviewReport() or task.id not in queue.unmerged:
        return review
    from relay.engines.reviewer.submission import is_verdict_outdated  # It loads git.

    return ReviewReport() if is_verdict_outdated(queue.project, task.id) else review


@dataclass(frozen=True)
class TaskResult(Result):
    """One task, and what was done to it. A task that is only shown has its `history` instead."""

    task: TaskView
    action: Literal["added", "edited", "dropped", "answered", ""] = ""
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
        arguments.choice("The status", status, ("open", *STANDINGS))
        tasks = [task for task in tasks if _is(status, queue.facts(task))]
    if limit is not None and limit < 0:
        raise RelayError("The limit cannot be negative.", "Give a number, or 0 for all tasks.")
    total = len(tasks)
    if limit:
        tasks = tasks[:limit]
    shown = tuple(TaskView.of(task, queue) for task in tasks)
    return TaskListing(tasks=shown, total=total, notices=_unread_lines(project))


def _is(status: str, facts: Facts) -> bool:
    return facts.status == "open" if status == "open" else standing_of(facts).name == status


def show_task(root: Root, task: str) -> TaskResult:
    from relay.engines.history.branch_logs import BranchLogs

    project = open_project(root)
    found = project.task(task)
    entries = BranchLogs(project).entries_about(found.id)
    commits = _commit_ids(project, entries)
    history = []
    if work := TaskRecord(project, found.id).work:
        for note in reversed(work.notes):
            kind = "dead end" if note.dead_end else "note"
            history.append(f"{note.when} {note.model}, {kind}: {note.text}")
    for entry in entries:
        outcome = entry.outcome or ("unfinished" if entry.is_a_handoff else "reopened")
        if entry in commits:
            outcome += f" in {commits[entry][:7]}"
        summary = ": ".join([entry.summary, *entry.values("why")])
        history.append(f"{entry.when} {entry.model}, {outcome}: {summary}")
        for author, text in map(entry.author_of, entry.values("dead end")):
            history.append(f"{entry.when} {author}, dead end: {text}")
    view = TaskView.of(found, Queue(project))
    return TaskResult(task=view, history=tuple(history), commits=tuple(commits.values()))


def _commit_ids(project: Project, entries: "list[LogEntry]") -> "dict[LogEntry, str]":
    from relay.engines.history.task_work import commits_of  # Listing must not wait for git.

    return {entry: commit.id for entry, commit in commits_of(project, entries).items()}


def _unread_lines(project: Project) -> tuple[str, ...]:
    offsets = project.tasks.near_misses()[:5]
    if not offsets:
        return ()
    lines = ", ".join(str(project.tasks.line_at(offset)) for offset in offsets)
    return (f"TASKS.md line {lines} looks like a task but is not read; see `relay verify`.",)
