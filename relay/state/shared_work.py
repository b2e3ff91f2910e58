"""What the team's remote says of each task's work, beside its claim and in the same ref."""

import os
import re
from typing import Any

from relay.documents.tasks import Task, TaskList
from relay.errors import Refused
from relay.state import remote, typed_json
from relay.state.project import Project
from relay.state.run_records import SharedRef, SharedWork

FINISHED_ON = "finishedOn"
_WORK = "work"
_COMMIT = re.compile(r"([0-9a-f]{40}|[0-9a-f]{64})?")
_BRANCH = re.compile(r"(?!-)[^\s:*?~^\\\[]*")


class ChangedMeanwhile(Refused):
    """Another clone, or a person's push, came first."""

    def __init__(self, task: str) -> None:
        super().__init__(f"{task} has just changed on the remote.", "Repeat the command.")


def all_shared_work(project: Project) -> dict[str, SharedWork]:
    """Return the work of each task that has some on the remote, as last fetched."""
    found = {task: work_in(shared) for task, shared in remote.last_fetched(project).items()}
    return {task: work for task, work in found.items() if work}


def shared_work(project: Project, task: str) -> SharedWork | None:
    """Return a task's work on the remote, unless that is over: a reopened task begins anew."""
    work = work_in(remote.last_fetched(project).get(task))
    return None if work and work.outcome == "done" else work


def work_in(shared: SharedRef | None) -> SharedWork | None:
    return shared and from_fields(shared.state.get(_WORK))


def from_fields(fields: object) -> SharedWork | None:
    """Read stored work. Anyone who can push may have written it, and git gets its names."""
    if not fields or not isinstance(fields, dict):
        return None
    work: SharedWork = typed_json.from_json(SharedWork, fields)
    commits, branches = (
        (work.unfinished, work.start, work.head, work.done_at),
        (work.base, work.branch),
    )
    is_sound = all(map(_COMMIT.fullmatch, commits)) and all(map(_BRANCH.fullmatch, branches))
    return work if is_sound else None


def as_fields(work: SharedWork) -> dict[str, Any]:
    """Return work as JSON, less the empty fields, since `git log --all` shows it."""
    return {name: value for name, value in typed_json.to_json(work).items() if value}


def task_of(work: SharedWork) -> Task | None:
    return next(iter(TaskList(work.task)), None)


def new_turn() -> str:
    return os.urandom(6).hex()


def is_this_clones(project: Project, task: str, work: SharedWork | None) -> bool:
    """Whether what this clone has of a task is the newest work on it."""
    turn = project.run_state.turn(task).read()
    return work is None or (turn is not None and turn.id == work.turn)


def save(
    project: Project,
    task: str,
    old: SharedWork | None,
    new: SharedWork,
    *,
    move: remote.BranchMove | None = None,
    keeps_claim: bool = False,
) -> SharedWork:
    """Replace a task's work on the remote and end its claim there, or raise `ChangedMeanwhile`."""
    shared = remote.last_fetched(project).get(task)
    if shared_work(project, task) != old:
        raise ChangedMeanwhile(task)
    claim = shared.state if shared and keeps_claim else {}
    if not swap(project, task, shared, claim, new, move=move):
        raise ChangedMeanwhile(task)
    return new


def swap(
    project: Project,
    task: str,
    expected: SharedRef | None,
    claim: dict[str, Any],
    work: SharedWork | None,
    *,
    move: remote.BranchMove | None = None,
) -> bool:
    """Set a task's ref to a claim, to its work, or to both; with neither, delete it."""
    if work is None:
        return remote.swap(project, task, expected, claim or None)
    state: dict[str, Any] = {**claim, _WORK: as_fields(work)}
    if work.handoff:
        state[FINISHED_ON] = work.branch
    earlier = work_in(expected) or SharedWork()
    return remote.swap(
        project,
        task,
        expected,
        state,
        keeps=[commit for commit in (work.head, work.unfinished) if commit],
        brings_code=bool(move) or work.unfinished not in ("", earlier.unfinished),
        move=move,
    )
