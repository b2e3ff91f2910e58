"""Where a task stands after an attempt. Only the repository is asked, never the agent's words."""

from pathlib import Path

from relay.documents.acceptance import Acceptance
from relay.engines.run.attempt import Attempt, one_line
from relay.engines.run.job import Job
from relay.engines.session.end import hand_over
from relay.engines.session.handoff import WAY_OUT, Ended, Handoff
from relay.errors import RelayError
from relay.gate.selection import TOO_LARGE, is_large
from relay.state import history
from relay.state.claims import read_claims
from relay.state.held import read_held
from relay.state.layout import BRANCH
from relay.state.project import Project, open_project
from relay.state.work import read_work
from relay.wording import first_few


def judge(job: Job, attempt: Attempt) -> str:
    """Hand over for an agent that did not. Return the failure, if any, for the next prompt."""
    project, lead = job.run.project(), f"{attempt.agent.name} {attempt.ending}"
    if job.finished_branch() or read_held(project, job.task):
        return ""
    claim = read_claims(project).get(job.task)
    if claim is None or claim.session != job.attempts.session:
        return f"{lead}, and left the task unfinished."
    if attempt.is_a_false_start or not _can_be_judged_by_a_test(project, job.task):
        if not attempt.asked_the_gate:
            return f"{lead}, with no handoff."
        red = project.run_state.last_failure(job.task).read()
        return f"{lead}, and its handoff was not accepted." + (f" {red.failing}" if red else "")
    if doubt := _what_tests_cannot_settle(project, job.task, attempt.worktree):
        return f"{lead}, with no handoff, and relay made none: {doubt}"
    job.doing = "judging the work"
    ended = _hand_over_for(job, attempt)
    if ended.status in ("ok", "held"):
        return ""
    headline = one_line(ended.message)
    if ended.failure and ended.failure.tests:
        headline += f" Failing: {one_line(first_few(ended.failure.tests, 3))}"
    return f"{lead}, and the task is not done. {headline}\n\n{job.run.front_end.as_text(ended)}"


def damage(task_id: str, worktree: Path) -> str:
    """What would keep another agent from starting there. A deleted worktree is simply made anew."""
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


def changed_after_the_handoff(project: Project, branch: str) -> list[str]:
    """The code that was committed by hand since. No log entry, proof or review would tell of it."""
    repo, tip = project.require_repo(), f"refs/heads/{branch}"
    for commit in repo.log("--first-parent", f"HEAD..{tip}", "--"):
        if history.passed_the_gate(commit):
            changed = [change.path for change in repo.changes(commit.id, tip)]
            return [path for path in changed if not project.is_mergeable(path)]
    return []


def _can_be_judged_by_a_test(project: Project, task_id: str) -> bool:
    """By the acceptance as it stood at the first claim, since the agent can edit its own."""
    work = read_work(project, task_id)
    line = work.acceptance if work and work.acceptance else ""
    acceptance = Acceptance.parse(line, project.manifest.acceptance_commands)
    return bool(acceptance.selector or acceptance.command)


def _what_tests_cannot_settle(project: Project, task_id: str, worktree: Path) -> str:
    work = read_work(project, task_id)
    if work and work.one_sided_conflicts:
        return f"an agent must settle the conflict in {first_few(work.one_sided_conflicts)}."
    if not worktree.is_dir():
        return "the worktree is gone."
    there = Project(worktree)
    for path in there.require_repo().status().changed:
        if is_large(there, path):
            return f"{path} is {TOO_LARGE}, and may not be meant for the commit."
    return ""


def _hand_over_for(job: Job, attempt: Attempt) -> Ended:
    """Finish the task in the agent's name, but only if the gate proves it done."""
    name = attempt.agent.name
    handoff = Handoff(
        done=job.task,
        summary=one_line(job.title, 100),
        risks=(f"{name} {attempt.ending}, with no handoff; `relay run` made this one",),
    )
    try:
        return hand_over(
            attempt.worktree,
            handoff,
            model=name,
            session=job.attempts.session,
            waiting=job.waiting(),
            approved=None,
            only_if_proved=True,
        )
    except RelayError as error:
        fix = error.fix.removesuffix(WAY_OUT).strip()
        return Ended(task=job.task, status="refused", message=error.message, fix=fix)
