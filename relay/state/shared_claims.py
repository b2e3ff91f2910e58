"""This clone's claims, as the team's remote knows them."""

import time

from relay.state import remote, shared_work
from relay.state.claims import Claim
from relay.state.location import ELSEWHERE
from relay.state.project import Project
from relay.state.remote import RemoteRefused
from relay.state.run_records import SharedRef, SharedWork
from relay.state.shared_work import FINISHED_ON
from relay.workspace import transaction


def remote_claims(project: Project) -> dict[str, Claim]:
    claims = {}
    for name, shared in _in_use(project).items():
        if "session" in shared.state:
            claims[name] = _as_claim(name, shared)
    return claims


def _in_use(project: Project) -> dict[str, SharedRef]:
    """Return the refs that count. Without `claims.remote`, only those that `--pr` has made do."""
    refs = remote.last_fetched(project)
    if project.manifest.claims_remote:
        return refs
    return {name: shared for name, shared in refs.items() if shared_work.work_in(shared)}


def _as_claim(task: str, shared: SharedRef) -> Claim:
    """Anyone who can push may have written this, so no value is taken on trust."""
    owns = shared.state.get("owns")
    if not isinstance(owns, list):
        owns = []
    return Claim(
        task=task,
        model=" ".join(str(shared.state.get("model", "someone")).split())[:60],
        renewed=shared.renewed,
        ttl_minutes=shared.number("ttlMinutes"),
        session=str(shared.state.get("session", "")),
        checkout=ELSEWHERE,
        since=shared.number("since"),
        owns=tuple(map(str, owns)),
    )


def finished_elsewhere(project: Project) -> dict[str, str]:
    """The tasks that some clone has finished, with the branch of each."""
    finished = {}
    for task, shared in _in_use(project).items():
        if FINISHED_ON in shared.state:
            finished[task] = str(shared.state[FINISHED_ON])
    return finished


def publish(project: Project, claim: Claim, work: SharedWork | None) -> bool:
    """Make a claim everyone's, if the remote still is as it was last fetched."""
    state = {
        "model": claim.model,
        "session": claim.session,
        "since": claim.since,
        "renewed": time.time(),
        "ttlMinutes": claim.ttl_minutes,
        "owns": claim.owns,
    }
    shared = remote.last_fetched(project).get(claim.task)
    return shared_work.swap(project, claim.task, shared, state, work)


def renew_if_due(project: Project, claim: Claim) -> None:
    """Renew the lease on the remote once a quarter of it has passed."""
    shared = remote.last_fetched(project).get(claim.task)
    if shared is None or not claim.session or shared.state.get("session") != claim.session:
        return
    lease_seconds = claim.ttl_minutes * 60
    if time.time() - shared.number("renewed") <= lease_seconds / 4:
        return
    # A silent remote makes a command wait, and so must not be tried by every command.
    last_try = project.run_state.renewal_tried
    if abs(time.time() - (last_try.read() or 0)) <= lease_seconds / 24:
        return
    with transaction.locked(project.scope):
        last_try.write(time.time())
        publish(project, claim, shared_work.work_in(shared))
        last_try.delete()


def is_in_use(project: Project) -> bool:
    """Whether the remote has a say: by `claims.remote`, or since work for `--pr` is still there."""
    if project.manifest.claims_remote:
        return project.repo is not None
    return any(work.outcome != "done" for work in shared_work.all_shared_work(project).values())


def refresh(project: Project) -> list[str]:
    """Fetch the claims if they are shared. Return a notice if that fails."""
    if not is_in_use(project):
        return []
    try:
        remote.fetch(project)
    except (RemoteRefused, OSError) as error:
        return [f"Other clones' claims may be out of date. {error}"]
    return []


def withdraw(project: Project, task: str, session: str | None, finished_on: str = "") -> list[str]:
    """Give a task up, or mark it finished on a branch. With a session, only that one's claim."""
    shared = remote.last_fetched(project).get(task)
    work, state = shared_work.work_in(shared), {}
    if finished_on:
        # Work for a pull request stays claimed until it is pushed, in case its machine dies first.
        if not project.manifest.claims_remote or project.repo is None or (work and work.base):
            return []
        work, state = None, {FINISHED_ON: finished_on}
    elif shared is None or (session is not None and shared.state.get("session") != session):
        return []
    try:
        shared_work.swap(project, task, shared, state, work)
    except RemoteRefused as error:
        return [f"Other clones were not told; they will see the lease expire. {error.message}"]
    return []
