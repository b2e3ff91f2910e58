"""`relay rescue`: what a session that left no handoff was doing."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from relay.engines.result import Result
from relay.engines.session.rescue_attempts import (
    PastSession,
    most_telling,
    remember_attempt,
    remembered_attempts,
)
from relay.state.caller import Caller
from relay.state.location import as_now
from relay.state.project import Project, Root, open_project
from relay.state.queue import Queue
from relay.state.work import read_work
from relay.workspace import files

__all__ = ["EditedFile", "Rescued", "remember_attempt", "rescue"]

# "differs" and "same" compare a file with the last commit.
FileState = Literal["differs", "same", "ignored", "outside", "unknown"]


@dataclass(frozen=True)
class EditedFile:
    """A file that a session edited, and how it stands now."""

    path: str
    state: FileState


@dataclass(frozen=True)
class Rescued(Result):
    """The last session and, if that one did nothing, the one before it.

    All text in `sessions` and `files` is another agent's, with its secrets removed.
    """

    found: bool
    task: str | None = None
    sessions: tuple[PastSession, ...] = ()
    files: tuple[EditedFile, ...] = ()
    # Transcripts that are there, but of which nothing could be made.
    unreadable: tuple[str, ...] = ()


def rescue(
    root: Root, task: str | None = None, *, model: str | None = None, session: str | None = None
) -> Rescued:
    """Give an account of the last session on `task`, from `relay run` or from a transcript."""
    project = open_project(root)
    caller = Caller(project, model, session)
    task = project.task(task).id if task else _task_meant(project, caller)
    sessions = remembered_attempts(project, task) if task else []
    chosen = sessions[:1]
    if chosen and not chosen[0].account.has_acted and (earlier := most_telling(sessions[1:])):
        chosen.append(earlier)
    return Rescued(
        found=bool(chosen),
        task=task,
        sessions=tuple(chosen),
        files=_edited_files(_checkout_of(project, task), chosen),
    )


def _task_meant(project: Project, caller: Caller) -> str | None:
    """The caller's own task; else one claimed in this checkout; else an abandoned one."""
    queue = Queue(project)
    claims = sorted(queue.claims.values(), key=lambda claim: claim.renewed, reverse=True)
    here = [claim for claim in claims if claim.checkout == str(project.root)]
    abandoned = [claim for claim in claims if claim.expired]
    for claim in (*queue.held_by(caller), *here, *abandoned):
        return claim.task
    return None


def _checkout_of(project: Project, task: str | None) -> Path:
    work = read_work(project, task) if task else None
    if work and work.checkout:
        return Path(as_now(project, work.checkout))
    return project.root


def _edited_files(checkout: Path, sessions: list[PastSession]) -> tuple[EditedFile, ...]:
    """The most recently edited first."""
    paths = [path for session in sessions for path in reversed(session.account.edited)]
    repo = Project(checkout).repo if paths and checkout.is_dir() else None
    changed = set(repo.status().changed) if repo else set()
    edited: dict[str, FileState] = {}
    for path in paths:
        relative = None if "\0" in path else files.relative_inside(checkout, checkout / path)
        if relative is None:
            edited[path] = "outside"
        elif repo is None:
            edited[relative.as_posix()] = "unknown"
        else:
            edited[relative.as_posix()] = "differs" if relative.as_posix() in changed else "same"
    return tuple(EditedFile(path=path, state=state) for path, state in edited.items())
