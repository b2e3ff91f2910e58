"""Where a task stands after an attempt. Only the repository is asked, never the agent's words."""

from pathlib import Path

from relay.documents.acceptance import Acceptance
from relay.documents.tasks import DONE
from relay.engines.run.attempt import Attempt, one_line
from relay.engines.session.end import hand_over
from relay.engines.session.handoff import WAY_OUT, Ended, Handoff
from relay.errors import RelayError
from relay.state.layout import BRANCH
from relay.state.project import Project, open_project
from relay.state.queue import finished_on
from relay.state.waiting import Waiting
from relay.state.work import read_work


def is_finished(project: Project, task_id: str, worktree: Path | None) -> bool:
    """Whether the gate has committed it on its branch, and it has not been reopened since."""
    if (branches := finished_on(project).get(task_id)) is None:
        return False
    tip = project.require_repo().resolve(f"refs/heads/{branches[0]}")
    if tip is None:
        return False
    views = [project.at(tip), Project(worktree)] if worktree else [project.at(tip)]
    tasks = [view.find_task(task_id) for view in views]
    return all(task is not None and task.mark == DONE for task in tasks)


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


def can_be_judged_by_a_test(project: Project, task_id: str) -> bool:
    """By the acceptance as it stood at the first claim, since the agent can edit its own."""
    work = read_work(project, task_id)
    line = work.acceptance if work and work.acceptance else ""
    acceptance = Acceptance.parse(line, project.manifest.acceptance_commands)
    return bool(acceptance.selector or acceptance.command)


def hand_over_for(
    attempt: Attempt, task_id: str, worktree: Path, session: str, waiting: Waiting
) -> Ended:
    """Finish the task in the agent's name, but only if the gate proves it done."""
    name = attempt.agent.name
    try:
        handoff = Handoff(
            done=task_id,
            summary=one_line(Project(worktree).task(task_id).headline, 100),
            risks=(f"{name} {attempt.ending}, with no handoff; `relay run` made this one",),
        )
        return hand_over(
            worktree,
            handoff,
            model=name,
            session=session,
            waiting=waiting,
            approved=None,
            only_if_proved=True,
        )
    except RelayError as error:
        fix = error.fix.removesuffix(WAY_OUT).strip()
        return Ended(task=task_id, status="refused", message=error.message, fix=fix)
