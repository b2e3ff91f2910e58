"""One task in the hands of a run, and how far it has got."""

import os
from pathlib import Path

from relay.documents.tasks import DONE
from relay.engines.branches.worktree import existing_worktree
from relay.engines.run.context import Run
from relay.engines.run.report import Outcome, Stopped, TaskReport
from relay.errors import RelayError
from relay.lifecycle.queue import finished_on
from relay.state.deadline import Waiting
from relay.state.project import Project
from relay.state.run_records import Attempts


class NotTaken(Exception):
    """The task could not be claimed, for the reason given. Nothing has changed."""


class Job:
    """What a later run needs is in `attempts`, which is stored before the step that it tells of."""

    def __init__(self, run: Run, task: str) -> None:
        project = run.project()
        self.run = run
        self.task = task
        self.title = project.task(task).headline
        self._record = project.run_state.attempts(task)
        earlier = self._record.read()
        self.attempts = earlier or Attempts(session=os.urandom(6).hex())
        # By this run, or by an earlier one that it carries on from.
        self.is_taken = earlier is not None
        self.has_launched = False
        self.doing = "starting"
        # What it tells the loop: to take no more tasks; or to come back to this one later.
        self.stopped: Stopped | None = None
        self.is_postponed = False
        # The failure with which it used up its attempts, if it did.
        self.last_failure = ""

    def store(self, **changes: object) -> None:
        self.attempts = self.attempts._replace(**changes)  # type: ignore[arg-type]
        self._record.write(self.attempts)

    def forget(self) -> None:
        """No later run is to carry on from this one."""
        self._record.delete()

    def say(self, text: str) -> None:
        self.run.say(f"{self.task}: {text}")

    def waiting(self) -> Waiting:
        def show(message: str) -> None:
            self.doing = f"running {message}"

        return self.run.waiting(show)

    def worktree(self) -> Path | None:
        return existing_worktree(self.run.project(), self.task)

    def finished_branch(self) -> str:
        """The branch on which the gate has committed it, unless it was reopened since."""
        project = self.run.project()
        branch, _ = finished_on(project).get(self.task, ("", ""))
        if not branch or self.attempts.to_carry_over:
            return ""
        if (tip := project.require_repo().resolve(f"refs/heads/{branch}")) is None:
            return ""
        worktree = self.worktree()
        views = [project.at(tip), Project(worktree)] if worktree else [project.at(tip)]
        try:
            tasks = [view.find_task(self.task) for view in views]
        except RelayError:  # The agent has left TASKS.md unreadable.
            return ""
        return branch if all(task and task.mark == DONE for task in tasks) else ""

    def report(self, outcome: Outcome, reason: str = "") -> TaskReport:
        output = self.run.project().run_state.output_folder(self.task)
        return TaskReport(
            id=self.task,
            title=self.title,
            outcome=outcome,
            agent=self.attempts.agent,
            attempts=self.attempts.charged,
            reason=self.run.without_secrets(reason),
            usage=self.run.budget.used_by(self.task),
            output=str(output) if output.is_dir() else "",
        )
