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
    baseline, branch, dirty = None, None, {}
    if repo := project.repo:
        from relay.workspace.stage import staging

        baseline, branch = repo.head() or repo.empty_tree, repo.branch()
        with staging(repo) as stage:
            stage.reveal()
            dirty = {path: files.fingerprint(repo.root / path) for path in stage.status().changed}
    id, title, acceptance = (task.id, task.title, task.acceptance) if task else (None, "", None)
    return Work(
        id, time.time(), str(project.root), baseline, branch, acceptance, dirty, title=title
    )


def read_work(project: Project, task: str | None) -> Work | None:
    """The record of a task's work or, with no task, of the session in this checkout."""
    if (work := project.run_state.work(work_name(project, task)).read()) is None:
        return None
    # The task decides which file is written later, so the content has no say in it.
    return replace(work, task=task)


def all_work(project: Project) -> list[Work]:
    """The records of this checkout's session and of every task that has been begun."""
    tasks = project.run_state.begun_tasks()
    return list(filter(None, (read_work(project, task) for task in (None, *tasks))))


def write_work(edit: Edit, work: Work) -> None:
    edit.store(edit.run_state.work(work_name(edit, work.task)), work)


def forget_work(edit: Edit, task: str | None) -> None:
    edit.forget(edit.run_state.work(work_name(edit, task)))


def work_name(project: Project, task: str | None) -> str:
    return task or f"session-{files.digest(as_stored(project, str(project.root)))[:8]}"
