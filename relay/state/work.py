"""What relay remembers about work that has begun. It outlives claims and sessions."""

from __future__ import annotations

import time
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING

from relay.documents.tasks import Task
from relay.state.location import as_stored
from relay.state.project import Project
from relay.workspace import files

if TYPE_CHECKING:
    from relay.state.edit import Edit


@dataclass(frozen=True)
class Note:
    when: str
    model: str
    text: str
    dead_end: bool = False


@dataclass(frozen=True)
class Work:
    """The start of a task's work or, with no task, of a session in one checkout.

    `dirty` holds the fingerprints of the files that were already changed then, and `ousted`
    maps each session that lost the claim to who took it.
    """

    task: str | None = None
    started: float = 0
    checkout: str = ""
    baseline: str | None = None
    base_branch: str | None = None
    acceptance: str | None = None
    dirty: dict[str, str] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    ousted: dict[str, str] = field(default_factory=dict)
    takeovers: tuple[str, ...] = ()
    title: str = ""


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
    state = files.load_state(_path(project, task))
    if not isinstance(state, dict):
        return None
    known = {one.name: state[one.name] for one in fields(Work) if one.name in state}
    known["notes"] = tuple(Note(**note) for note in state.get("notes", ()))
    known["takeovers"] = tuple(state.get("takeovers", ()))
    known["task"] = task  # It names the file to write, so the content has no say in it.
    return Work(**known)


def all_work(project: Project) -> list[Work]:
    """The records of this checkout's session and of every task that has been begun."""
    tasks = [path.stem for path in sorted(project.run_dir.glob("work/T*.json"))]
    return list(filter(None, (read_work(project, task) for task in (None, *tasks))))


def write_work(edit: Edit, work: Work) -> None:
    edit.store(_path(edit, work.task), asdict(work))


def forget_work(edit: Edit, task: str | None) -> None:
    edit.store(_path(edit, task), None)


def _path(project: Project, task: str | None) -> Path:
    return project.work_path(work_name(project, task))


def work_name(project: Project, task: str | None) -> str:
    return task or f"session-{files.digest(as_stored(project, str(project.root)))[:8]}"
