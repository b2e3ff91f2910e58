"""One task in the hands of a run, and how far it has got."""

import os
from pathlib import Path

from relay.engines.branches.own_work import is_done_at
from relay.engines.branches.worktree import existing_worktree
from relay.engines.run.agent import Agent
from relay.engines.run.context import Run
from relay.engines.run.report import Outcome, Stopped, TaskReport
from relay.errors import RelayError
from relay.lifecycle import transitions
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import TaskRecord
from relay.state.deadline import Waiting
from relay.state.run_records import Attempts, Held


class NotTaken(Exception):
    """The task could not be claimed, for the reason given. Nothing has changed."""


class Job:
    """One task in a run. `attempts` is stored before each step, so that a later run can go on."""

    def __init__(self, run: Run, task: str) -> None:
        project = run.project()
        self.run = run
        self.task = task
        self.title = project.task(task).headline
        earlier = TaskRecord(project, task).attempts
        self.attempts = earlier or Attempts(session=os.urandom(6).hex())
        # By this run, or by an earlier one that it carries on from.
        self.is_taken = earlier is not None
        self.has_launched = False
        # Whether the remote and the forge have been given its outcome.
        self.is_shared = False
        self.doing = "starting"
        # What it tells the loop: to take no more tasks; or to come back to this one later.
        self.stopped: Stopped | None = None
        self.is_postponed = False
        # Why it ends, for the message to a person.
        self.is_left_for_a_person = False
        self.is_disputed = False
        # The failure with which it used up its attempts, if it did.
        self.last_failure = ""

    def store(self, **changes: object) -> None:
        self.attempts = self.attempts._replace(**changes)  # type: ignore[arg-type]
        transitions.note_attempts(self.run.project(), self.task, self.attempts)

    def charge(self, **changes: object) -> None:
        """Count an attempt against the task, unless it is the one in which to make a repair."""
        charged = self.attempts.charged + (not self.attempts.is_free)
        self.store(charged=charged, is_free=False, **changes)

    @property
    def has_an_attempt_left(self) -> bool:
        return self.attempts.is_free or self.attempts.charged < self.run.options.settings.attempts

    def authors(self) -> list[Agent]:
        """Return the run's agents in order of preference. A repair goes to the work's author."""
        author = self.attempts.agent if self.attempts.is_free else ""
        return sorted(self.run.options.agents, key=lambda agent: agent.name != author)

    def forget(self) -> None:
        """Record that no later run is to carry on from this one."""
        transitions.note_attempts(self.run.project(), self.task, None)

    def say(self, text: str) -> None:
        self.run.say(f"{self.task}: {text}")

    def waiting(self) -> Waiting:
        def show(message: str) -> None:
            self.doing = f"running {message}"

        return self.run.waiting(show)

    def worktree(self) -> Path | None:
        return existing_worktree(self.run.project(), self.task)

    def finished_branch(self) -> str:
        """Return the branch on which the gate has committed the task, if that finish stands."""
        project = self.run.project()
        finish = TaskRecord(project, self.task).finish
        if not finish or self.attempts.to_carry_over or self.task in Queue(project).outdated:
            return ""
        try:
            is_done = is_done_at(project, self.task, f"refs/heads/{finish.branch}")
        except RelayError:  # The agent has left TASKS.md unreadable.
            return ""
        return finish.branch if is_done else ""

    def held(self) -> Held | None:
        return Queue(self.run.project()).held.get(self.task)

    def leave_for_a_person(self, outcome: Outcome, reason: str) -> TaskReport:
        """Report a task that awaits a person. A later run takes it up with all of its attempts."""
        report, self.is_left_for_a_person = self.report(outcome, reason), True
        self.store(charged=0, failure="", reason=reason if outcome == "finished" else "")
        return report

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
