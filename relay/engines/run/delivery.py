"""Where a task's work goes: onto the base, to stay on its branch, or into a pull request."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from relay.engines.branches.clean import clean_task
from relay.engines.branches.land import Conflicts, Landed, land
from relay.engines.run.authors_turn import park_if_the_base_is_red
from relay.engines.run.job import Job
from relay.engines.run.report import TaskReport
from relay.engines.saved_work.on_the_remote import leave_unfinished
from relay.errors import Refused, RelayError
from relay.lifecycle.queue import Queue
from relay.state import shared_claims
from relay.state.run_records import SharedOutcome
from relay.state.shared_work import shared_work
from relay.wording import first_few


class MustBeRedone(NamedTuple):
    """Why finished work cannot be delivered as it is. `details` are for the next agent."""

    reason: str
    details: str = ""


def deliver(job: Job) -> TaskReport | MustBeRedone:
    """Deliver a task that is finished and reviewed, in the run's way."""
    way = job.run.options.delivery
    if way == "land" and job.run.project().uses_pull_requests(job.task):
        way = "branch"  # An earlier run began it for a pull request.
    return {"land": _land, "branch": _leave_on_its_branch, "pull request": _propose}[way](job)


def share_the_outcome(job: Job, report: TaskReport) -> TaskReport:
    """Put a task that was not delivered on the remote, since this machine may not last."""
    project, is_proposed = job.run.project(), job.run.options.delivery == "pull request"
    has_other_machines = project.manifest.pull_requests and project.manifest.claims_remote
    if not report.reason or job.is_shared or not (is_proposed or has_other_machines):
        return report
    problem, outcome = "", report.outcome
    if outcome in ("held", "blocked", "parked") and not (is_proposed and outcome == "held"):
        problem = _leave_unfinished(job, outcome, report.reason)
    if is_proposed and not problem and project.find_task(job.task):
        problem = job.run.sync_pull_request(job.task)
    return replace(report, reason=f"{report.reason} {problem}".strip())


def save_progress(job: Job, reason: str) -> None:
    """Push the work so far, so that a machine which dies loses only what comes next."""
    project = job.run.project()
    if (work := shared_work(project, job.task)) and not work.handoff:
        with suppress(RelayError):  # It is tried again after the next step.
            leave_unfinished(project, job.task, "parked", reason, keeps_claim=True)


def _leave_unfinished(job: Job, outcome: SharedOutcome, reason: str) -> str:
    project = job.run.project()
    task, claim = project.find_task(job.task), shared_claims.remote_claims(project).get(job.task)
    if task is None or task.finished or (claim and claim.session != job.attempts.session):
        return ""
    try:
        leave_unfinished(project, job.task, outcome, reason)
    except RelayError as error:
        return f"Other clones were not told. {error.message}"
    return ""


def _leave_on_its_branch(job: Job) -> TaskReport:
    job.forget()
    return job.report("finished")


def _propose(job: Job) -> TaskReport:
    job.doing, job.is_shared = "opening its pull request", True
    report = job.report("finished", job.run.sync_pull_request(job.task))
    work = shared_work(job.run.project(), job.task)
    if work and work.outcome == "sent back":
        report = replace(
            report, reason=f"The next run gives it to an agent again, as {work.reason}."
        )
    job.forget()
    return report


def _land(job: Job) -> TaskReport | MustBeRedone:
    run = job.run
    queue = Queue(run.project())
    if earlier := queue.waiting_for(queue.project.task(job.task)):
        stacked = job.report("finished", f"It lands after {first_few(earlier)}.")
        job.store(charged=0, failure="", reason="")
        return stacked
    job.doing = "landing"
    try:
        step = partial(land, run.root, job.task, waiting=job.waiting(), unattended=True)
        landed = run.turns.alone_if_it_fails(step, has_failed=lambda landed: not landed.ok)
    except Conflicts as conflicts:
        return MustBeRedone(conflicts.what)
    except Refused as refusal:
        return job.leave_for_a_person("finished", f"{refusal.message} {refusal.fix}")
    if landed.failure and (report := park_if_the_base_is_red(job)):
        return report
    if landed.awaits_sign_off:  # No agent can give that.
        return job.leave_for_a_person("finished", f"{landed.message}. {landed.fix}")
    if not landed.ok:
        return MustBeRedone(_why_red(landed), landed.failure.excerpt if landed.failure else "")
    run.notices += clean_task(run.project(), job.task)
    job.forget()
    return job.report("landed")


def _why_red(landed: Landed) -> str:
    reason = f"Once merged into {landed.base}: {landed.message}."
    if landed.failure and landed.failure.tests:
        reason += f" Failing: {first_few(landed.failure.tests, 10)}."
    return reason
