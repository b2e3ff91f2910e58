"""What relay remembers about work that has begun. It outlives claims and sessions."""

from __future__ import annotations

import time
from dataclasses import replace
from typing import TYPE_CHECKING

from relay.documents.tasks import Task
from relay.state.location import as_stored
from relay.state.project import Project
from relay.state.run_records import Work
from relay.workspace import files

if TYPE_CHECKING:
    from relay.state.edit import Edit


def begin_work(project: Project, task: Task | None) -> Work:
    """Record how the checkout stands now."""
    work = Work(started=time.time(), checkout=str(project.root))
    if task:
        work = replace(work, task=task.id, title=task.title, acceptance=task.acceptance)
        work = replace(work, proof_is_optional=task.proof_is_optional)
    if (repo := project.repo) is None:
        return work
    from relay.workspace.stage import staging

    with staging(repo) as stage:
        stage.reveal()
        dirty = {path: files.fingerprint(repo.root / path) for path in stage.status().changed}
    baseline = repo.head() or repo.empty_tree
    return replace(work, baseline=baseline, base_branch=repo.branch(), dirty=dirty)


def read_work(project: Project, task: str | None) -> Work | None:
    """The record of a task's work or, with no task, of the session in this checkout."""
    if (work := project.run_state.work(work_name(project, task)).read()) is None:
        return None
    # The task decides which file is written later, so the content has no say in it.
    return replace(work, task=task)


def all_work(project: Project) -> list[Work]:
    """The records of this checkout's session and of every task that has been begun."""
    records = []
    for task in (None, *project.run_state.begun_tasks()):
        if work := read_work(project, task):
            records.append(work)
    return records


def write_work(edit: Edit, work: Work) -> None:
    edit.store(edit.run_state.work(work_name(edit, work.task)), work)


def forget_work(edit: Edit, task: str | None) -> None:
    edit.forget(edit.run_state.work(work_name(edit, task)))


def work_name(project: Project, task: str | None) -> str:
    """What the work's records and refs are called. Each checkout has its own session."""
    return task or f"session-{files.digest(as_stored(project, str(project.root)))[:8]}"
