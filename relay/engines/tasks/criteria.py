"""How far the tasks have taken each criterion of SPEC.md."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from relay.documents.acceptance import Acceptance
from relay.documents.log import LogEntry
from relay.documents.review_report import ReviewReport
from relay.documents.spec import Spec
from relay.documents.tasks import DONE, DROPPED, Task
from relay.gate.receipt import Receipt
from relay.state import layout
from relay.state.view import ProjectView

CriterionState = Literal[
    "no task", "unfinished", "not proved", "partly proved", "signed off", "proved"
]


@dataclass(frozen=True)
class CriterionProgress:
    """A criterion, and the tasks that name it. It is proved only once all of them are finished."""

    number: int
    text: str
    state: CriterionState
    tasks: tuple[str, ...]
    # Whether a reviewer has accepted the work of each of those tasks.
    is_reviewed: bool = False

    @property
    def needs_a_task(self) -> bool:
        return self.state in ("no task", "not proved", "partly proved")


def read_spec(project: ProjectView) -> Spec:
    return Spec(project.loose_text(layout.SPEC))


def criteria_progress(project: ProjectView) -> list[CriterionProgress]:
    spec = read_spec(project)
    if not spec.criteria:
        return []
    tasks = defaultdict(list)
    for task in linked_tasks(project):
        for words in task.spec:
            if criterion := spec.linked_by(words):
                tasks[criterion].append(task)
    finishes = project.finishing_entries
    found = []
    for criterion in spec.criteria:
        own = tasks[criterion]
        ids = tuple(sorted({task.id for task in own}))
        state = _state(own, finishes)
        is_reviewed = bool(own) and all(_was_accepted(task, finishes.get(task.id)) for task in own)
        found.append(CriterionProgress(criterion.number, criterion.text, state, ids, is_reviewed))
    return found


def linked_tasks(project: ProjectView) -> list[Task]:
    tasks = (*project.tasks, *project.archived_tasks)
    return [task for task in tasks if task.mark != DROPPED and task.spec]


def stale_links(project: ProjectView) -> list[str]:
    """A notice for the first task whose `Spec` line names no criterion, and can be edited."""
    spec = read_spec(project)
    for task in linked_tasks(project):
        if task.id in project.tasks.by_id and not all(map(spec.linked_by, task.spec)):
            return [
                f"The Spec line of {task.id} matches no criterion of SPEC.md. If that was only "
                f"reworded, link it again with `relay task edit {task.id} --spec NUMBER`."
            ]
    return []


def _state(tasks: list[Task], finishes: dict[str | None, LogEntry]) -> CriterionState:
    if not tasks:
        return "no task"
    if any(task.mark != DONE for task in tasks):
        return "unfinished"
    shown = {_shown_by(task, finishes.get(task.id)) for task in tasks}
    best: CriterionState
    for best in ("proved", "signed off"):
        if best in shown:
            return "partly proved" if "not proved" in shown else best
    return "not proved"


def _was_accepted(task: Task, finish: LogEntry | None) -> bool:
    if task.mark != DONE or finish is None:
        return False
    return ReviewReport.of(finish).verdict in ("accepted", "repaired")


def _shown_by(task: Task, finish: LogEntry | None) -> CriterionState | None:
    """Return what a task shows of its criterion; None if it neither proves nor doubts it."""
    receipt = Receipt.parse(finish.receipt if finish else "")
    grade = receipt.proof.grade if receipt.proof else None
    if grade == "proved":
        return "proved"
    if receipt.approval and Acceptance.parse(task.acceptance).sign_off:
        return "signed off"
    needs_no_proof = task.proof_is_optional or (receipt.proof and receipt.proof.no_code_changed)
    return None if grade == "exercised" or needs_no_proof else "not proved"
