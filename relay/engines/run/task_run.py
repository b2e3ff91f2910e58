"""The whole life of one task in a run: have it done, have it reviewed, deliver it."""

import math

from relay.documents.tasks import DROPPED
from relay.engines.branches.own_work import changed_after_the_handoff
from relay.engines.run import delivery, review_step, set_aside
from relay.engines.run.agent import Agent
from relay.engines.run.agent_process import SESSION_VARIABLE
from relay.engines.run.attempt import one_line
from relay.engines.run.authors_turn import first_line, let_it_try
from relay.engines.run.availability import clock_time
from relay.engines.run.consult import NoAnswer
from relay.engines.run.job import Job, NotTaken
from relay.engines.run.report import WHY_STOPPED, Outcome, TaskReport
from relay.engines.saved_work import carry_over
from relay.engines.tasks.edit import edit_task
from relay.errors import Refused
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import TaskRecord
from relay.wording import first_few
from relay.workspace import descendants


def run_task(job: Job) -> TaskReport:
    if job.is_taken:
        # An agent of a run that was killed must not work beside the next one.
        descendants.end_all(SESSION_VARIABLE, job.attempts.session)
    is_named = job.task in job.run.options.tasks
    if is_named and job.run.project().task(job.task).field("blocked"):
        edit_task(job.run.root, job.task, blocked="")
    try:
        while (report := _next_step(job)) is None:
            pass
    except KeyboardInterrupt:  # The gate's tests were stopped.
        job.stopped = "interrupted"
        report = set_aside.park(job, WHY_STOPPED["interrupted"])
    return report


def _next_step(job: Job) -> TaskReport | None:
    """Take the task's next step. Like the steps below, return its report, or None to go on."""
    if report := _give_way_to_a_person(job):
        return report
    if branch := job.finished_branch():
        return _review_and_deliver(job, branch)
    if held := job.held():
        if review_step.add_an_opinion(job, held):
            return None  # A person may have acted meanwhile.
        return job.leave_for_a_person("held", "; ".join(held.reasons))
    if report := _wait_for_earlier_tasks(job):
        return report
    if not job.has_an_attempt_left:
        if review_step.give_up_the_repair(job, first_line(job.attempts.failure)):
            return None
        job.last_failure = first_line(job.attempts.failure)
        return set_aside.block(job, f"Out of attempts. In the last, {job.last_failure}")
    if (agent := _wait_for_an_agent(job)) is None:
        return set_aside.park(job, WHY_STOPPED[job.stopped or "no-agent"])
    if job.has_launched:
        delivery.save_progress(job, first_line(job.attempts.failure) or "the run was cut short")
    # The wait may have been long.
    return _give_way_to_a_person(job) or let_it_try(job, agent)


def _give_way_to_a_person(job: Job) -> TaskReport | None:
    """Leave a task that a person has meanwhile blocked, closed or taken over."""
    if job.run.has_left_its_branch():
        return None
    queue = Queue(job.run.project())
    task, claim = queue.project.find_task(job.task), queue.live_claim(job.task)
    outcome: Outcome = "parked"
    reason = ""  # Only a task that awaits someone has one.
    if task and task.mark == DROPPED:
        outcome = "dropped"
    elif task is None or (task.finished and not job.finished_branch()):
        outcome = "closed"
    elif claim and claim.session != job.attempts.session:
        reason = f"{claim.model} has claimed it"
    elif task.field("blocked") and not task.finished:
        outcome, reason = "blocked", task.field("blocked")
    else:
        return None
    if not job.is_taken:
        raise NotTaken(reason or f"it was {outcome} in the main checkout")
    set_aside.release_claims(job.run.project(), job.attempts.session)
    if outcome == "blocked" and job.finished_branch():  # So that it lands once it is unblocked.
        return job.leave_for_a_person(outcome, reason)
    job.forget()
    return job.report(outcome, reason)


def _wait_for_earlier_tasks(job: Job) -> TaskReport | None:
    """Leave a task if the work that it builds on was rejected meanwhile."""
    queue = Queue(job.run.project())
    if not (earlier := queue.unavailable_to(queue.project.task(job.task))):
        return None
    reason = f"it waits for {first_few(earlier)}"
    if not job.is_taken:
        raise NotTaken(reason)
    set_aside.release_claims(queue.project, job.attempts.session)
    return job.leave_for_a_person("parked", reason)


def _wait_for_an_agent(job: Job) -> Agent | None:
    run, announced = job.run, 0.0
    while not (stopped := run.may_not_begin()):
        if agent := run.availability.first_available(job.authors()):
            if run.base.is_green(job.waiting()):
                return agent
            stopped = "base-red"
            break
        next_return = run.availability.next_return(run.options.agents)
        run.messages.all_are_paused(run.options.agents, "work", next_return)
        if not run.options.wait or next_return == math.inf:
            break
        if next_return != announced:
            job.doing = f"waiting for an agent until {clock_time(next_return)}"
            job.say(job.doing)
            announced = next_return
        run.sleep_towards(next_return)
    job.stopped = stopped or "no-agent"
    return None


def _review_and_deliver(job: Job, branch: str) -> TaskReport | None:
    job.is_taken = True
    if job.run.project().task(job.task).finished:  # A person has landed it meanwhile.
        return _deliver(job)
    if late := changed_after_the_handoff(job.run.project(), branch):
        return _redo(job, f"{first_few(late)} was committed after the handoff.")
    if job.run.options.reviewers and not TaskRecord(job.run.project(), job.task).review:
        delivery.save_progress(job, "it was finished, and its review was cut short")
    try:
        if review_step.have_reviewed(job):
            return None  # A person may have acted meanwhile.
    except NoAnswer as failure:
        job.stopped = job.run.must_stop()
        reason = f"It has no verdict, as {failure}. The next run in this clone reviews it."
        return job.leave_for_a_person("finished", reason)
    try:
        report = review_step.logged_report(job)
    except Refused as refusal:
        return job.leave_for_a_person("finished", f"{refusal.message} {refusal.fix}")
    if report.is_sent_back:
        job.store(is_free=True)
        return _send_back(job, f"It was {report.objection}", failure="")
    if report.stops_the_work:
        job.is_disputed = True
        return job.leave_for_a_person("held", report.objection)
    return _deliver(job)


def _deliver(job: Job) -> TaskReport | None:
    delivered = delivery.deliver(job)
    if isinstance(delivered, delivery.MustBeRedone):
        return _redo(job, delivered.reason, delivered.details)
    return delivered


def _redo(job: Job, reason: str, details: str = "") -> TaskReport | None:
    """Send finished work that cannot land back to an agent, on top of the base as it is now."""
    if not job.has_an_attempt_left:
        return job.leave_for_a_person("finished", f"{reason} No attempt was left to mend that.")
    job.say(f"it cannot land. {one_line(reason)}")
    failure = (
        f"It was finished, but could not land. {reason}\nThat work is now uncommitted in this "
        f"folder, on top of the newest base. Mend it, and hand over again.\n{details}"
    )
    return _send_back(job, reason, failure.strip())


def _send_back(job: Job, reason: str, failure: str) -> TaskReport | None:
    """Withdraw a finish, and start an agent on its work. `failure` is for that agent's prompt."""
    if (agent := _wait_for_an_agent(job)) is None:
        stopped = WHY_STOPPED[job.stopped or "no-agent"]
        return job.leave_for_a_person("finished", f"{reason} It was left so, as {stopped}.")
    if report := _give_way_to_a_person(job):
        return report
    if not (branch := job.finished_branch()):  # A person has rejected it meanwhile.
        return None
    work = carry_over.all_work_on(job.run.project(), job.task, branch)
    job.store(to_carry_over=work, failure=failure)
    return let_it_try(job, agent)
