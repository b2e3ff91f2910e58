"""Before an attempt: have the claim in the agent's name, and the work so far in the worktree."""

from pathlib import Path

from relay.engines.run import order
from relay.engines.run.agent import Agent
from relay.engines.run.job import Job, NotTaken
from relay.engines.saved_work import carry_over
from relay.engines.saved_work.on_the_remote import take_up
from relay.engines.tasks.claim import claim_task
from relay.engines.tasks.claim_rules import Request, require_claimable
from relay.errors import Refused
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import TaskRecord
from relay.state import shared_claims
from relay.state.caller import Caller
from relay.state.remote import RemoteRefused
from relay.state.shared_work import is_this_clones, shared_work


def prepare(job: Job, agent: Agent) -> Path:
    """Claim the task and return its worktree, with any earlier work moved onto today's base."""
    project, job.doing = job.run.project(), "preparing its worktree"
    if _take_up_shared_work(job):
        job.store(agent=agent.name, to_carry_over="", reason="")
        return _claim(job)
    to_carry = job.attempts.to_carry_over
    is_outdated = job.task in Queue(project).outdated
    if not to_carry and (not job.has_launched or job.worktree() is None or is_outdated):
        to_carry = carry_over.work_left_behind(project, job.task)
    job.store(agent=agent.name, to_carry_over=to_carry, reason="")
    if not to_carry:
        return _claim(job)

    if not job.is_taken:
        _require_claimable(job)  # A claim would first install into the old worktree.
    if trash := carry_over.remove_old_worktree(project, job.task, to_carry_over=to_carry):
        job.say(f"its work moves to a new worktree. The old one's uncommitted files are in {trash}")
    worktree = _claim(job)  # Which carries the work over.
    job.store(to_carry_over="")
    return worktree


def _take_up_shared_work(job: Job) -> bool:
    """Go by the remote if another clone, or a person, has had the task since this one did."""
    if job.has_launched or not shared_claims.is_in_use(job.run.project()):
        return False
    shared_claims.refresh(job.run.project())
    queue = Queue(job.run.project())
    if is_this_clones(queue.project, job.task, shared_work(queue.project, job.task)):
        return False
    if obstacle := order.obstacle(queue, job.run.options, queue.project.task(job.task)):
        job.forget()
        raise NotTaken(obstacle)
    for notice in take_up(queue.project, job.task):
        job.say(notice)
    return True


def _require_claimable(job: Job) -> None:
    """Leave a task that cannot be had, before anything of it is removed."""
    project = job.run.project()
    caller = Caller(project, job.attempts.agent, job.attempts.session)
    request = Request(caller=caller, resume=False, takeover=False, owns=(), for_a_run=True)
    try:
        require_claimable(Queue(project), project.task(job.task), request)
    except Refused as refusal:
        job.forget()
        raise NotTaken(refusal.message) from None


def _claim(job: Job, *, local: bool = False) -> Path:
    is_proposed = job.run.options.delivery == "pull request"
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
            pull_request_base=job.run.base_name if is_proposed else "",
            local=local,
        )
    except Refused as refusal:
        # Unless other machines share the queue, a forge that is down need not stop the work.
        is_alone = job.is_taken or not job.run.project().manifest.claims_remote
        if isinstance(refusal, RemoteRefused) and is_proposed and is_alone and not local:
            return _claim(job, local=True)
        if job.is_taken:
            raise
        job.forget()
        raise NotTaken(refusal.message) from None
    job.is_taken = True
    for notice in claimed.notices:
        job.say(notice)
    return Path(claimed.worktree or job.run.root)
