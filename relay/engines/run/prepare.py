"""Before an attempt: have the claim in the agent's name, and the work so far in the worktree."""

from pathlib import Path

from relay.engines.run.agent import Agent
from relay.engines.run.job import Job, NotTaken
from relay.engines.saved_work import carry_over
from relay.engines.tasks.claim import claim_task
from relay.errors import Refused
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import TaskRecord


def prepare(job: Job, agent: Agent) -> Path:
    """Claim the task and return its worktree, with any earlier work moved onto today's base."""
    project, job.doing = job.run.project(), "preparing its worktree"
    to_carry = job.attempts.to_carry_over
    is_outdated = job.task in Queue(project).outdated
    if not to_carry and (not job.has_launched or job.worktree() is None or is_outdated):
        to_carry = carry_over.work_left_behind(project, job.task)
    job.store(agent=agent.name, to_carry_over=to_carry, reason="")
    if not to_carry:
        return _claim(job)

    if not job.is_taken:
        _claim(job)  # Nothing is removed until it is certain that the task can be had.
    if trash := carry_over.remove_old_worktree(project, job.task, to_carry_over=to_carry):
        job.say(f"its work moves to a new worktree. The old one's uncommitted files are in {trash}")
    worktree = _claim(job)  # Which carries the work over.
    job.store(to_carry_over="")
    return worktree


def _claim(job: Job) -> Path:
    try:
        claimed = claim_task(
            job.run.root,
            job.task,
            model=job.attempts.agent,
            session=job.attempts.session,
            # Only from its own earlier finish, which could not land or was reopened.
            takeover=job.is_taken and TaskRecord(job.run.project(), job.task).finish is not None,
            worktree=True,
            tool="",  # Not the coding tool from which the run was started.
            for_a_run=True,
        )
    except Refused as refusal:
        if job.is_taken:
            raise
        job.forget()
        raise NotTaken(refusal.message) from None
    job.is_taken = True
    for notice in claimed.notices:
        job.say(notice)
    return Path(claimed.worktree or job.run.root)
