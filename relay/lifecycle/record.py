"""Read what this clone has recorded of a task's life. `transitions.py` writes it."""

import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from relay.documents.tasks import DONE, DROPPED, Task, parse_id
from relay.errors import Refused
from relay.lifecycle import record_files
from relay.lifecycle.record_files import RecordFiles
from relay.state.caller import Assignment
from relay.state.location import ELSEWHERE, as_now, checkout_name
from relay.state.project import Project
from relay.state.run_records import (
    Allowance,
    Attempts,
    Branch,
    Held,
    LastFailure,
    Review,
    Work,
    task_named,
)
from relay.wording import first_few
from relay.workspace import files


class Finish(NamedTuple):
    """The branch on which a task was finished, and the one that it is to land on."""

    branch: str
    base: str


class TaskRecord:
    """The run state of one task or, with no task, of the session in this checkout.

    Each property reads its file anew, and is None if nothing is recorded.
    """

    def __init__(self, project: Project, task: str | None) -> None:
        self.name = task or checkout_name(project)
        self._project = project
        self._files = RecordFiles(project, self.name)

    @property
    def work(self) -> Work | None:
        """How the work began, and its notes."""
        work = self._files.work.read()
        # The name decides which file is written later, so the content has no say in it.
        return work and replace(work, task=task_named(self.name))

    @property
    def held(self) -> Held | None:
        """The handoff that waits for a person."""
        if (held := self._files.held.read()) is None:
            return None
        checkout = Path(as_now(self._project, held.checkout))
        # Approving commits in that folder, so a record that names another project's does not count.
        is_outside = checkout.is_dir() and not self._project.scope.holds(checkout)
        if is_outside or checkout == Path(ELSEWHERE):
            return None
        return replace(held, name=self.name, checkout=str(checkout))

    @property
    def finish(self) -> Finish | None:
        """Where it was finished, unless it has since been claimed, rejected or reopened."""
        return all_finishes(self._project).get(self.name)

    @property
    def branch(self) -> Branch:
        """What its branch began from, and what was handed over and approved there."""
        return self._files.branch.read() or Branch()

    @property
    def attempts(self) -> Attempts | None:
        """How far `relay run` has got with it."""
        return self._files.attempts.read()

    @property
    def text_at_the_claim(self) -> str | None:
        """The task as the main checkout had it at the newest claim."""
        return self._files.text_at_the_claim.read()

    @property
    def review(self) -> Review | None:
        """Its newest review, which may be of an earlier handoff."""
        return self._files.review.read()

    @property
    def allowance(self) -> Allowance | None:
        """The inherited tests that a person has allowed it to change."""
        return self._files.allowance.read()

    @property
    def last_failure(self) -> LastFailure | None:
        """The tests that failed when it was last handed over."""
        return self._files.last_failure.read()


def begun_tasks(project: Project) -> list[str]:
    """Return the tasks that have been claimed in this clone, and are not done."""
    return record_files.names_in(project, "work")


def attempted_tasks(project: Project) -> list[str]:
    """Return the tasks that a run has left for a later one."""
    return record_files.names_in(project, "attempts")


def reviewed_tasks(project: Project) -> list[str]:
    return record_files.names_in(project, "reviews")


def tasks_with_a_branch(project: Project) -> list[str]:
    return record_files.names_in(project, "branches")


def all_work(project: Project) -> list[Work]:
    """Return the work of this checkout's session, and of every task that has been begun."""
    records = (TaskRecord(project, task) for task in (None, *begun_tasks(project)))
    return [work for record in records if (work := record.work)]


def work_so_far(project: Project, task: Task | None) -> Work:
    """Return the record of a task's work or, if it has none, one that begins now."""
    return TaskRecord(project, task.id if task else None).work or work_from_now(project, task)


def work_from_now(project: Project, task: Task | None) -> Work:
    """Return a record of how the checkout stands at this moment."""
    work = Work(started=time.time(), checkout=str(project.root))
    if task:
        work = replace(work, task=task.id, title=task.title, acceptance=task.acceptance)
        work = replace(work, proof_is_optional=task.proof_is_optional)
    if (repo := project.repo) is None:
        return work
    from relay.workspace.letter_case import spellings_on_disk
    from relay.workspace.stage import staging

    with staging(repo) as stage:
        stage.reveal()
        changed = (*stage.status().changed, *spellings_on_disk(stage).values())
    dirty = {path: files.fingerprint(repo.root / path) for path in changed}
    baseline = repo.checkout.head_commit() or repo.head() or repo.empty_tree
    return replace(work, baseline=baseline, base_branch=repo.branch(), dirty=dirty)


def was_assigned_here(project: Project, assigned: Assignment) -> bool:
    """Whether it is a run of this project that started the agent.

    That goes by the session, since an agent may also have relay projects of its own, as for a test.
    """
    attempts = TaskRecord(project, assigned.task).attempts
    return attempts is not None and attempts.session == assigned.session


def all_finishes(project: Project) -> dict[str, Finish]:
    stored = record_files.finishes(project).read() or {}
    return {task: Finish(*names) for task, names in stored.items() if len(names) == 2}


def all_held(project: Project) -> list[Held]:
    """Return the held handoffs, less those whose task has since been closed."""
    found = []
    for name in record_files.names_in(project, "held", "*"):
        held, task = TaskRecord(project, name).held, project.find_task(name)
        # A task can be closed by hand or in another clone, where its hold is not cleared.
        mark = task.mark if task else ""
        if held and mark != DROPPED and (mark != DONE or held.was_ticked):
            found.append(held)
    return found


def find_held(project: Project, task: str | None) -> Held | None:
    """Return the held handoff of a task; with none named, the only one that can be meant."""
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


def where_held(project: Project, held: Held) -> Project:
    """Return the checkout in which the work was held, or the main one if that is gone."""
    if Path(held.checkout).is_dir():
        return Project(Path(held.checkout))
    return Project(project.main_root)


def held_commit(project: Project, held: Held) -> str | None:
    """Return the commit that has the held work: the hold's own, or else the one that parked it."""
    name = held.snapshot or held.parked
    if not name or project.repo is None or not project.repo.resolve(f"{name}^"):
        return None
    return project.repo.resolve(name)
