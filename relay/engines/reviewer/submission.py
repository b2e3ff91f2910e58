"""A task's finished or held work, as the two commits between which it lies."""

from dataclasses import dataclass

from relay.documents.review_report import Finding
from relay.documents.tasks import DONE, Task, TaskList
from relay.engines.branches.own_work import own_start, tip_of
from relay.engines.review.committed_work import UnknownWork, committed_work
from relay.engines.tasks.full_text import in_full
from relay.errors import Refused, RelayError
from relay.gate.receipt import Receipt
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import TaskRecord, held_commit
from relay.lifecycle.stacking import finishing_handoff
from relay.state import layout
from relay.state.project import Project
from relay.state.run_records import Held, Review
from relay.workspace.merge_commits import apply_change
from relay.workspace.stage import store_commit


@dataclass(frozen=True, kw_only=True)
class Submission:
    """The work of the handoff with the id `handoff`. `task` is as it stood at the claim."""

    task: Task
    handoff: str
    author: str
    start: str
    end: str
    receipt: Receipt
    is_held: bool = False
    changes_old_tests: bool = False


def submission_of(project: Project, task_id: str) -> Submission:
    """Return the work that finishes a task now: held, on a branch, or landed."""
    queue, repo = Queue(project), project.require_repo()
    if held := queue.held.get(task_id):
        return _of_a_hold(project, held)
    unmerged = queue.unmerged.get(task_id)
    if unmerged and (end := tip_of(project, unmerged.branch)):
        entry = project.at(end).finishing_entries.get(task_id)
        start = own_start(project, task_id, base="HEAD", tip=end)
        start = start or repo.text("merge-base", "HEAD", end)
    elif project.task(task_id).mark == DONE:
        entry = project.finishing_entries.get(task_id)
        start, end = _landed_work(project, task_id)
    else:
        entry, start, end = None, "", ""
    if entry is None:
        raise Refused(f"{task_id} has no finished work to review.", "Have it handed over first.")
    return Submission(
        task=_as_at_the_claim(project, task_id, start),
        handoff=finishing_handoff(project, task_id),
        author=entry.model,
        start=start,
        end=end,
        receipt=Receipt.of(entry),
    )


def on_the_same_base(project: Project, earlier: Review, work: Submission) -> str | None:
    """Return the tree of the work that was reviewed, moved to this work's base, if it fits."""
    repo = project.require_repo()
    if not repo.resolve(earlier.start) or not repo.resolve(earlier.end):
        return None
    if earlier.start == work.start:
        return repo.text("rev-parse", f"{earlier.end}^{{tree}}")
    moved = apply_change(repo, earlier.start, earlier.end, onto=work.start)
    return moved.tree if all(project.is_a_record(path) for path in moved.conflicts) else None


def changed_since(project: Project, earlier: Review, work: Submission) -> list[str] | None:
    """Return the files in which the work differs from what was reviewed; None if none can tell."""
    if (tree := on_the_same_base(project, earlier, work)) is None:
        return None
    repo = project.require_repo()
    paths = (repo.from_here(change.path) for change in repo.whole.changes(tree, work.end))
    return [path for path in paths if not project.is_a_record(path)]


def is_verdict_outdated(project: Project, task: str) -> bool:
    """Whether the code on a task's branch has changed since a reviewer accepted it.

    Open findings are never outdated, as nothing says that they were mended.
    """
    review = TaskRecord(project, task).review
    if review is None or review.report.open_findings or task not in Queue(project).unmerged:
        return False
    try:
        return changed_since(project, review, submission_of(project, task)) != []
    except RelayError:  # The branch no longer has the finish that was reviewed.
        return True


def advice_on_a_changed_task(project: Project, work: Submission) -> list[Finding]:
    """Return a piece of advice if a person has changed the task's words since its claim."""
    queue = Queue(Project(project.root))
    if (now := queue.project.find_task(work.task.id)) is None or now.finished:
        return []
    # A rejection always leads to a new claim, and is taken off the task once it is answered.
    versions = (one.with_fields({"Rejected": ""}, "en") for one in (queue.as_asked(now), work.task))
    if len({" ".join(in_full(task).split()) for task in versions}) == 1:
        return []
    why = "The task has changed since its claim. The reviewer read it as it was then."
    return [Finding("advice", why)]


def _of_a_hold(project: Project, held: Held) -> Submission:
    repo, end = project.require_repo(), held_commit(project, held)
    if end is None or not held.is_a_saved_finish:
        raise Refused(
            f"The held handoff of {held.name} has no saved finish to review.",
            f"`relay review {held.name}` shows why it is held.",
        )
    start = layout.task_of_branch(held.branch) and held.base and repo.resolve(held.base)
    start = start or repo.text("rev-parse", f"{end}^")
    return Submission(
        task=_as_at_the_claim(project, held.name, start),
        handoff=finishing_handoff(project, held.name),
        author=held.model,
        start=start,
        end=end,
        receipt=Receipt.parse(held.receipt),
        is_held=True,
        changes_old_tests="old tests" in held.kinds,
    )


def _landed_work(project: Project, task: str) -> tuple[str, str]:
    """Return the task's last commit, after a commit of the same code without the task's work."""
    repo = project.require_repo()
    try:
        (start, end), *older = committed_work(project, task).spans
    except (UnknownWork, ValueError):
        raise Refused(
            f"relay finds no commit that has only the work of {task}, as after a squash merge.",
            "Review work before it is merged.",
        ) from None
    for old, new in older:  # Other tasks' commits may lie between its handoffs.
        undone = apply_change(repo, new, old, onto=start)
        fits = all(project.is_a_record(path) for path in undone.conflicts)
        start = store_commit(repo, undone.tree, [], "Before the change\n") if fits else old
    return repo.resolve(start) or store_commit(repo, start, [], "Before the change\n"), end


def _as_at_the_claim(project: Project, task_id: str, start: str) -> Task:
    """Return the task as recorded then. Only this clone's claims are, so else as committed then."""
    recorded = TaskList(TaskRecord(project, task_id).text_at_the_claim or "").by_id.get(task_id)
    return recorded or project.at(start).find_task(task_id) or project.task(task_id)
