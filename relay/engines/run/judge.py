"""Where a task stands after an attempt. Only the repository is asked, never the agent's words."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import NamedTuple

from relay.documents.acceptance import Acceptance
from relay.engines.run.attempt import one_line
from relay.engines.run.author import AuthorsAttempt
from relay.engines.run.job import Job
from relay.engines.run.machine_faults import as_machine_fault
from relay.engines.session.end import hand_over
from relay.engines.session.handoff import WAY_OUT, Ended, Handoff
from relay.errors import MachineFault, RelayError
from relay.gate.selection import TOO_LARGE, is_large
from relay.lifecycle.record import TaskRecord
from relay.state.claims import read_claims
from relay.state.layout import BRANCH
from relay.state.project import Project, open_project
from relay.wording import first_few


class Judged(NamedTuple):
    """Why an attempt did not finish its task, for the next prompt; empty if it did."""

    failure: str = ""
    # If the gate was red: asks it the same again.
    repeat: "Callable[[], Judged] | None" = None
    # If the gate turned the work down: its own reason, in one line.
    gates_reason: str = ""


def judge(job: Job, attempt: AuthorsAttempt) -> Judged:
    """Hand over for an agent that did not. Raise a fault of the machine that kept it from that."""
    project, lead = job.run.project(), f"{attempt.agent.name} {attempt.ending}"
    if job.finished_branch() or job.held():
        return Judged()
    claim = read_claims(project).get(job.task)
    if claim is None or claim.session != job.attempts.session:
        return Judged(f"{lead}, and left the task unfinished.")
    if (tried := attempt.last_finish) and tried.fault:
        _keep_for_the_next_run(job, tried.handoff, tried.fault)
        raise tried.fault
    if tried and tried.status == "running":
        return _ask_the_gate(job, attempt, tried.handoff, only_if_proved=False)
    gates_reason = one_line(tried.message) if tried else ""
    if tried and tried.status == "red":
        failure = f"{lead}, and its handoff was not accepted."
        red = TaskRecord(project, job.task).last_failure
        repeat = partial(_ask_the_gate, job, attempt, tried.handoff, only_if_proved=False)
        if not _can_be_judged_by_a_test(project, job.task):
            return Judged(f"{failure} {red.failing if red else ''}".strip(), repeat, gates_reason)
        return repeat()
    if attempt.is_a_false_start or not _can_be_judged_by_a_test(project, job.task):
        if attempt.asked_the_gate:
            return Judged(f"{lead}, and its handoff was not accepted.", None, gates_reason)
        return Judged(f"{lead}, with no handoff.")
    if doubt := _what_tests_cannot_settle(project, job.task, attempt.folder):
        return Judged(f"{lead}, with no handoff, and relay made none: {doubt}")
    handoff = Handoff(
        done=job.task,
        summary=one_line(job.title, 100),
        risks=(f"{lead}, with no handoff; `relay run` made this one",),
    )
    # Nobody has said that the task is done, so only proof can.
    return _ask_the_gate(job, attempt, handoff, only_if_proved=True)


def hand_over_for(job: Job, worktree: Path, handoff: Handoff, *, only_if_proved: bool) -> Ended:
    """Finish the task in its agent's name."""
    job.doing = "judging the work"
    try:
        return hand_over(
            worktree,
            handoff,
            model=job.attempts.agent,
            session=job.attempts.session,
            waiting=job.waiting(),
            approved=None,
            only_if_proved=only_if_proved,
        )
    except RelayError as error:
        if fault := as_machine_fault(error):
            if not only_if_proved:
                _keep_for_the_next_run(job, handoff, fault)
            raise
        fix = error.fix.removesuffix(WAY_OUT).strip()
        return Ended(task=job.task, status="refused", message=error.message, fix=fix)


def _keep_for_the_next_run(job: Job, handoff: Handoff, fault: MachineFault) -> None:
    if fault.hits_every_task:
        job.store(handoff=asdict(handoff))
    else:  # An agent must look, since the task may have named a package that does not exist.
        job.store(handoff=None, failure=fault.message)


def _ask_the_gate(
    job: Job, attempt: AuthorsAttempt, handoff: Handoff, *, only_if_proved: bool
) -> Judged:
    ended = hand_over_for(job, attempt.folder, handoff, only_if_proved=only_if_proved)
    if ended.status in ("ok", "held"):
        return Judged()
    headline = one_line(ended.message)
    if ended.failure and ended.failure.tests:
        headline += f" Failing: {one_line(first_few(ended.failure.tests, 3))}"
    lead = f"{attempt.agent.name} {attempt.ending}, and the task is not done."
    failure = f"{lead} {headline}\n\n{job.run.front_end.as_text(ended)}"
    if ended.status != "red":
        return Judged(failure, None, headline)
    repeat = partial(_ask_the_gate, job, attempt, handoff, only_if_proved=only_if_proved)
    return Judged(failure, repeat, headline)


def damage(task_id: str, worktree: Path) -> str:
    """Return what keeps another agent from starting in a worktree. A deleted one is made anew."""
    if not worktree.is_dir():
        return ""
    try:
        project = open_project(worktree)
        branch = project.require_repo().branch()
        project.find_task(task_id)
    except RelayError as error:
        return error.message
    if branch not in (BRANCH + task_id, None):
        return f"It is on the branch {branch}, and not on {BRANCH}{task_id}."
    return ""


def why_blocked(task_id: str, worktree: Path) -> str:
    task = Project(worktree).find_task(task_id)
    return task.field("blocked") if task else ""


def _can_be_judged_by_a_test(project: Project, task_id: str) -> bool:
    """Whether the acceptance was a test or a command at the first claim. An agent can edit it."""
    work = TaskRecord(project, task_id).work
    line = work.acceptance if work and work.acceptance else ""
    acceptance = Acceptance.parse(line, project.manifest.acceptance_commands)
    return bool(acceptance.selector or acceptance.command)


def _what_tests_cannot_settle(project: Project, task_id: str, worktree: Path) -> str:
    work = TaskRecord(project, task_id).work
    if work and work.one_sided_conflicts:
        return f"an agent must settle the conflict in {first_few(work.one_sided_conflicts)}."
    if not worktree.is_dir():
        return "the worktree is gone."
    there = Project(worktree)
    for path in there.require_repo().status().changed:
        if is_large(there, path):
            return f"{path} is {TOO_LARGE}, and may not be meant for the commit."
    return ""
