"""This clone's claims, as the team's remote knows them."""

import time
from typing import Any

from relay.state import remote
from relay.state.claims import Claim
from relay.state.project import Project
from relay.state.remote import RemoteRefused
from relay.workspace import transaction

ELSEWHERE = "another clone"


def remote_claims(project: Project) -> dict[str, Claim]:
    return {
        task: Claim(
            task,
            " ".join(str(one.state.get("model", "someone")).split())[:60],
            one.renewed,
            one.number("ttlMinutes"),
            str(one.state.get("session", "")),
            ELSEWHERE,
            one.number("since"),
            tuple(map(str, owns if isinstance(owns := one.state.get("owns"), list) else ())),
        )
        for task, one in remote.last_fetched(project).items()
        if task != remote.LAST_ID and "finishedOn" not in one.state
    }


def finished_elsewhere(project: Project) -> dict[str, str]:
    shared = remote.last_fetched(project).items()
    return {task: str(one.state["finishedOn"]) for task, one in shared if "finishedOn" in one.state}


def publish(project: Project, claim: Claim) -> bool:
    """Make a claim everyone's, if the remote still is as it was last fetched."""
    state = {
        "model": claim.model,
        "session": claim.session,
        "since": claim.since,
        "renewed": time.time(),
        "ttlMinutes": claim.ttl_minutes,
        "owns": claim.owns,
    }
    return remote.swap(project, claim.task, remote.last_fetched(project).get(claim.task), state)


def renew_if_due(project: Project, claim: Claim) -> None:
    shared = remote.last_fetched(project).get(claim.task)
    is_ours = shared and claim.session and shared.state.get("session") == claim.session
    lease, tried = claim.ttl_minutes * 60, project.run_state.renewal_tried
    is_due = shared and is_ours and time.time() - shared.number("renewed") > lease / 4
    # A silent remote makes a command wait, and so must not be tried by every command.
    if is_due and abs(time.time() - (tried.read() or 0)) > lease / 24:
        with transaction.locked(project.scope):
            tried.write(time.time())
            publish(project, claim)
            tried.delete()


def refresh(project: Project) -> list[str]:
    """Fetch the claims if they are shared. Return a notice if that fails."""
    if not project.manifest.claims_remote or project.repo is None:
        return []
    try:
        with transaction.locked(project.scope):
            remote.fetch(project)
    except (RemoteRefused, OSError) as error:
        return [f"Other clones' claims may be out of date. {error}"]
    return []


def withdraw(project: Project, task: str, session: str | None, finished_on: str = "") -> list[str]:
    """Give a task up, or mark it finished on a branch. With a session, only that one's claim."""
    if not project.manifest.claims_remote or project.repo is None:
        return []
    shared = remote.last_fetched(project).get(task)
    state: dict[str, Any] | None = {"finishedOn": finished_on} if finished_on else None
    is_anothers = shared and session is not None and shared.state.get("session") != session
    if (shared is None and state is None) or (is_anothers and state is None):
        return []
    try:
        with transaction.locked(project.scope):
            remote.swap(project, task, shared, state)
    except RemoteRefused as error:
        return [f"Other clones were not told; they will see the lease expire. {error.message}"]
    return []
