"""Stop work on a task that is not done: save what there is, and give the claim back."""

from contextlib import suppress
from pathlib import Path

from relay.engines.run.attempt import one_line
from relay.engines.run.job import Job, NotTaken
from relay.engines.run.report import TaskReport
from relay.engines.session.end import end_session
from relay.engines.session.handoff import Handoff
from relay.engines.tasks.edit import edit_task
from relay.engines.tasks.release import release_task
from relay.errors import RelayError
from relay.state.claims import read_claims
from relay.state.deadline import StillRunning, Waiting
from relay.state.project import Project


def park(job: Job, reason: str) -> TaskReport:
    """Park a task for a later run. If no handoff can be made, the work stays in the worktree."""
    if not job.is_taken:
        raise NotTaken(reason)
    job.doing, worktree = "parking", job.worktree()
    reason = job.run.without_secrets(reason)
    job.store(reason=one_line(reason))
    if job.finished_branch():
        return job.report("finished", f"it has not landed, as {reason}")
    with suppress(RelayError, OSError):
        if worktree and not job.attempts.to_carry_over and _has_uncommitted_work(worktree):
            summary = f"Parked, as {one_line(reason)}"
            _give_up(job, worktree, Handoff(task=job.task, park=True, summary=summary))
    release_claims(job.run.project(), job.attempts.session)
    return job.report("parked", reason)


def block(job: Job, reason: str) -> TaskReport:
    job.doing, worktree = "setting it aside", job.worktree()
    reason = one_line(job.run.without_secrets(reason), 600)
    with suppress(RelayError, OSError):
        if worktree and worktree.is_dir():
            _give_up(job, worktree, Handoff(task=job.task, blocked=reason))
    project = job.run.project()
    if not project.task(job.task).field("blocked") and not project.uses_pull_requests(job.task):
        edit_task(project.root, job.task, blocked=reason)
    release_claims(project, job.attempts.session)
    job.forget()
    return job.report("blocked", reason)


def release_claims(project: Project, session: str, *, but: str = "") -> None:
    """Release all of a session's claims, since its agent may have claimed other tasks."""
    for claim in read_claims(project).values():
        if claim.session == session and claim.task != but:
            with suppress(RelayError):
                release_task(project.root, claim.task, session=session)


def _has_uncommitted_work(worktree: Path) -> bool:
    project = Project(worktree)
    return not all(map(project.is_document, project.require_repo().status().changed))


def _give_up(job: Job, worktree: Path, handoff: Handoff) -> None:
    def run_no_tests(message: str) -> None:
        raise StillRunning("A run that is stopping does not wait for tests.", "")

    waiting, attempts = Waiting(progress=run_no_tests), job.attempts
    end_session(worktree, handoff, model=attempts.agent, session=attempts.session, waiting=waiting)
