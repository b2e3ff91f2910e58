"""Stop work on a task that is not done: save what there is, and give the claim back."""

from contextlib import suppress
from pathlib import Path

from relay.engines.run.attempt import one_line
from relay.engines.session.end import end_session
from relay.engines.session.handoff import Handoff
from relay.engines.tasks.claim import release_task
from relay.engines.tasks.edit import edit_task
from relay.errors import RelayError
from relay.gate.test_runs import StillRunning
from relay.state.claims import read_claims
from relay.state.project import Project
from relay.state.run_records import Attempts
from relay.state.waiting import Waiting


def park(project: Project, task: str, worktree: Path, attempts: Attempts, reason: str) -> None:
    """If no handoff can be made, the work still lies in the worktree."""
    with suppress(RelayError, OSError):
        if _has_uncommitted_work(Project(worktree)):
            handoff = Handoff(task=task, park=True, summary=f"Parked, as {one_line(reason)}")
            _give_up(worktree, handoff, attempts)
    release_claims(project, attempts.session)


def block(
    project: Project, task: str, worktree: Path | None, attempts: Attempts, reason: str
) -> None:
    reason = one_line(reason, 600)
    with suppress(RelayError, OSError):
        if worktree and worktree.is_dir():
            _give_up(worktree, Handoff(task=task, blocked=reason), attempts)
    is_blocked = Project(project.root).task(task).field("blocked")
    if not is_blocked and not project.manifest.pull_requests:
        edit_task(project.root, task, blocked=reason)
    release_claims(project, attempts.session)


def release_claims(project: Project, session: str, *, but: str = "") -> None:
    """All of the session's, since its agent may have claimed other tasks."""
    for claim in read_claims(project).values():
        if claim.session == session and claim.task != but:
            with suppress(RelayError):
                release_task(project.root, claim.task, session=session)


def _has_uncommitted_work(worktree: Project) -> bool:
    return not all(map(worktree.is_document, worktree.require_repo().status().changed))


def _give_up(worktree: Path, handoff: Handoff, attempts: Attempts) -> None:
    def run_no_tests(message: str) -> None:
        raise StillRunning("A run that is stopping does not wait for tests.", "")

    waiting = Waiting(progress=run_no_tests)
    end_session(worktree, handoff, model=attempts.agent, session=attempts.session, waiting=waiting)
