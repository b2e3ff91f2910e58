"""Claims: who is working on which task. A lock file's age is the age of its lease."""

from __future__ import annotations

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from relay.documents.markdown import parse_time
from relay.documents.tasks import Task, ids_in
from relay.state import layout
from relay.state.caller import Caller
from relay.state.location import as_now, as_stored
from relay.state.project import Project
from relay.workspace import files
from relay.workspace.clutter import without_clutter


class Claim(NamedTuple):
    """An agent's right to a task, for the length of a lease."""

    task: str
    model: str
    # When the lease was last renewed, in seconds since 1970.
    renewed: float
    ttl_minutes: float
    # These two are empty in a claim that relay-mcp made, or that only TASKS.md shows.
    session: str = ""
    checkout: str = ""
    since: float = 0
    owns: tuple[str, ...] = ()
    # The coding tool and its own session id, by which hooks know the holder.
    tool: str = ""
    # The file in which that tool keeps the holder's conversation, once a hook has told.
    transcript: str = ""

    @property
    def minutes_left(self) -> float:
        return self.ttl_minutes - (time.time() - self.renewed) / 60

    @property
    def expired(self) -> bool:
        return self.minutes_left <= 0

    def is_held_by(self, caller: Caller) -> bool:
        if caller.session and self.session:
            return caller.session == self.session
        is_here = self.checkout in ("", str(caller.project.root))
        return is_here and caller.model == self.model


def read_claims(project: Project) -> dict[str, Claim]:
    claims = {}
    for path in without_clutter(project.claims_dir.glob("*.lock")):
        if claim := _read(path, project):
            claims[claim.task] = claim
    return claims


def claim_from_mark(task: Task, project: Project) -> Claim:
    """The claim that a `[~]` line shows when this clone has no lock file for it."""
    stamped = parse_time(task.stamp)
    since = stamped.timestamp() if stamped else 0
    model = task.stamp.rpartition(", ")[0] or "someone"
    ttl = project.manifest.ttl_minutes
    return Claim(task=task.id, model=model, renewed=since, ttl_minutes=ttl, since=since)


def encode_claim(project: Project, claim: Claim) -> bytes:
    """Return the content of a claim's lock file."""
    state = {
        "task": claim.task,
        "model": claim.model,
        "session": claim.session,
        "checkout": as_stored(project, claim.checkout),
        "since": claim.since,
        "renewed": claim.renewed,
        "ttlMinutes": claim.ttl_minutes,
        "owns": claim.owns,
        "tool": claim.tool,
        "transcript": claim.transcript,
    }
    return files.dump_state(state)


def renew(project: Project, claim: Claim) -> None:
    with suppress(OSError):
        os.utime(_path(project, claim.task))


def restore_lease(project: Project, claim: Claim) -> None:
    """Undo the renewal that comes of rewriting a claim's file."""
    with suppress(OSError):
        os.utime(_path(project, claim.task), (claim.renewed, claim.renewed))


def checkout_of(project: Project, claim: Claim) -> Project:
    """Where a claim's work is done: in its worktree if that is there, or else in `project`."""
    root = Path(claim.checkout)
    if root != project.root and root.is_absolute() and (root / layout.MANIFEST).exists():
        return Project(root)
    return project


def _path(project: Project, task: str) -> Path:
    return project.claims_dir / f"{task}.lock"


def _read(path: Path, project: Project) -> Claim | None:
    try:
        renewed = path.stat().st_mtime
        text = path.read_text("utf-8-sig", "replace").strip()
    except OSError:
        return None
    if not (ids := ids_in(path.stem)):
        return None
    ttl = project.manifest.ttl_minutes
    try:
        # relay-mcp wrote just the holder's name.
        state: dict[str, Any] = {"model": text.partition("\n")[0]}
        if text.startswith("{"):
            state = json.loads(text)
        return Claim(
            task=ids[0],
            model=str(state.get("model") or state.get("holder") or "someone").strip(),
            # An empty lock was left by a process that died while writing it.
            renewed=renewed if text else 0,
            ttl_minutes=float(state.get("ttlMinutes") or ttl),
            session=str(state.get("session", "")),
            checkout=as_now(project, str(state.get("checkout", ""))),
            since=float(state.get("since", renewed)),
            owns=tuple(map(str, state.get("owns", ()))),
            tool=str(state.get("tool", "")),
            transcript=str(state.get("transcript", "")),
        )
    except (ValueError, TypeError):
        # A damaged lock still keeps others off the task until its lease runs out.
        return Claim(task=ids[0], model="someone", renewed=renewed, ttl_minutes=ttl, since=renewed)
