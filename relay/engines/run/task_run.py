"""The whole life of one task in a run: claim, launch, judge, land.

What a later run needs is stored before the step that makes it true, so that the same command
carries on wherever this one is killed.
"""

import math
import os
import time
from pathlib import Path

from relay.engines.branches.clean import clean_task
from relay.engines.branches.land import Conflicts, land
from relay.engines.branches.worktree import existing_worktree
from relay.engines.run import carry_over, judge, set_aside
from relay.engines.run.agent import Agent
from relay.engines.run.agent_process import SESSION_VARIABLE
from relay.engines.run.attempt import Attempt, make_attempt, one_line
from relay.engines.run.availability import clock_time
from relay.engines.run.charging import is_charged
from relay.engines.run.prompt import write_prompt
from relay.engines.run.report import Outcome, Stopped, TaskReport
from relay.engines.run.shared import Run
from relay.engines.tasks.claim import claim_task
from relay.errors import Refused, RelayError
from relay.state.claims import read_claims
from relay.state.held import read_held
from relay.state.queue import Queue, finished_on
from relay.state.run_records import Attempts
from relay.wording import first_few
from relay.workspace import descendants

_WHY_STOPPED = {
    "interrupted": "the run was interrupted",
    "max-tokens": "the run reached --max-tokens",
    "max-cost": "the run reached --max-cost",
    "no-agent": "no agent was available",
    "branch-changed": "the main checkout left its branch",
}


class NotTaken(Exception):
    """The task could not be claimed, for the reason given. Nothing has changed."""


class TaskRun:
    """One job. `doing` says what it is at, and `stopped` why the run should take no more tasks."""

    def __init__(self, run: Run, task: str) -> None:
        self.task = task
        self.doing = "starting"
        self.stopped: Stopped | None = None
        # Whether the run should come back to the task, once it has tried the others.
        self.is_postponed = False
        self._run = run
        self._title = run.project().task(task).headline
        self._record = run.project().run_state.attempts(task)
        earlier = self._record.read()
        self._is_taken = earlier is not None
        self.attempts = earlier or Attempts(session=os.urandom(6).hex())

    def work(self) -> TaskReport:
        if self._is_taken:
            # An agent of a run that was killed must not work beside the next one.
            descendants.end_all(SESSION_VARIABLE, self.attempts.session)
        try:
            while (report := self._next_step()) is None:
                pass
        except KeyboardInterrupt:  # The gate's tests were stopped.
            self.stopped = "interrupted"
            report = self.park(_WHY_STOPPED["interrupted"])
        return report

    def park(self, reason: str) -> TaskReport:
        project, worktree = self._run.project(), self._worktree()
        if not self._is_taken:
            raise NotTaken(reason)
        if self._is_finished():
            return self._report("finished", f"it has not landed, as {reason}")
        self.doing = "parking"
        if worktree and not self.attempts.to_carry_over:
            set_aside.park(project, self.task, worktree, self.attempts, reason)
        set_aside.release_claims(project, self.attempts.session)
        return self._report("parked", reason)

    def _next_step(self) -> TaskReport | None:
        """None means that there is more to do."""
        project = self._run.project()
        if self._is_finished():
            return self._land()
        if held := read_held(project, self.task):
            return self._leave("held", "; ".join(held.reasons))
        if loss := self._how_it_was_lost():
            return self._let_go(loss)
        if self.attempts.charged >= self._run.options.settings.attempts:
            failure = _first_line(self.attempts.failure)
            return self._block(f"Out of attempts. In the last, {failure}")
        if (agent := self._wait_for_an_agent()) is None:
            return self.park(_WHY_STOPPED[self.stopped or "no-agent"])
        return self._let_it_try(agent)

    def _let_it_try(self, agent: Agent) -> TaskReport | None:
        project = self._run.project()
        worktree = self._claim(agent)
        attempt = self._attempt(agent, worktree)
        set_aside.release_claims(project, self.attempts.session, but=self.task)
        if not self._is_finished() and (damage := judge.damage(self.task, worktree)):
            self._store(charged=self.attempts.charged + 1)
            return self._block(f"{agent.name} left {worktree} unfit for work. {damage}")
        failure = self._judge(attempt, worktree)
        is_settled = self._is_finished() or read_held(project, self.task) is not None
        blocked = "" if is_settled else judge.why_blocked(self.task, worktree)
        if is_charged(self._run, self.task, attempt, has_settled=is_settled or bool(blocked)):
            self._store(charged=self.attempts.charged + 1, failure=failure)
            if failure and not blocked:
                self._run.say(f"{self.task}: {_first_line(failure)}")
        elif self._should_make_way(attempt):
            self.is_postponed = True
            return self.park(f"{agent.name} {attempt.ending}, with no work done")
        if blocked:
            self._record.delete()
            return self._report("blocked", blocked)
        return None

    def _should_make_way(self, attempt: Attempt) -> bool:
        """If it is this task that breaks the agent, only trying another will show that."""
        error, run = attempt.account.error, self._run
        has_no_known_cause = error is None or error.cause in ("other", "overflow")
        must_wait = run.options.wait and run.availability.first_available() is None
        return attempt.is_a_false_start and has_no_known_cause and must_wait

    def _wait_for_an_agent(self) -> Agent | None:
        run, announced = self._run, 0.0
        while not (stopped := run.may_not_begin()):
            if agent := run.availability.first_available():
                return agent
            next_return = run.availability.next_return
            if not run.options.wait or next_return == math.inf:
                break
            if next_return != announced:
                self.doing = f"waiting for an agent until {clock_time(next_return)}"
                run.say(f"{self.task}: {self.doing}")
                announced = next_return
            run.front_end.interrupted.wait(min(1, max(0, next_return - time.time())))
        self.stopped = stopped or "no-agent"
        return None

    def _claim(self, agent: Agent) -> Path:
        """Have the claim in this agent's name, and the work so far in the task's worktree."""
        project, self.doing = self._run.project(), "preparing its worktree"
        to_carry = self.attempts.to_carry_over or carry_over.parked_elsewhere(project, self.task)
        self._store(agent=agent.name, to_carry_over=to_carry)
        notices = carry_over.remove_old_worktree(project, self.task) if to_carry else []
        try:
            claimed = claim_task(
                self._run.root,
                self.task,
                model=agent.name,
                session=self.attempts.session,
                # Only from its own earlier finish, which could not land or was reopened.
                takeover=self._is_taken and self.task in finished_on(project),
                worktree=True,
                tool="",  # Not the coding tool from which the run was started.
            )
        except Refused as refusal:
            if self._is_taken:
                raise
            self._record.delete()
            raise NotTaken(refusal.message) from None
        self._is_taken = True
        for notice in (*notices, *claimed.notices):
            if not notice.startswith(("Earlier work on it is parked", "Resumed")):
                self._run.say(f"{self.task}: {notice}")
        worktree = Path(claimed.worktree or self._run.root)
        if to_carry:
            conflicts = carry_over.carry_over(worktree, self.task, to_carry)
            failure = self.attempts.failure
            if conflicts:
                failure += f"\nResolve the conflicts in: {first_few(conflicts, 30)}."
            self._store(to_carry_over="", conflicts=tuple(conflicts), failure=failure.strip())
        return worktree

    def _attempt(self, agent: Agent, worktree: Path) -> Attempt:
        run, attempts = self._run, self.attempts
        prompt = write_prompt(run, self.task, worktree, attempts)
        number = f"attempt {attempts.charged + 1} of {run.options.settings.attempts}"
        self.doing = f"{agent.name}, {number}"
        run.say(f"{self.task}: {agent.name} begins {number}: {self._title}")
        return make_attempt(
            run, agent, task=self.task, session=attempts.session, worktree=worktree, prompt=prompt
        )

    def _judge(self, attempt: Attempt, worktree: Path) -> str:
        """Hand over for an agent that did not. Return the failure, for the next prompt."""
        project, session = self._run.project(), self.attempts.session
        lead = f"{attempt.agent.name} {attempt.ending}"
        if self._is_finished() or read_held(project, self.task):
            return ""
        claim = read_claims(project).get(self.task)
        if claim is None or claim.session != session:
            return f"{lead}, and left the task unfinished."
        may_be_done = attempt.changed_files or not attempt.is_a_false_start
        if not may_be_done or not judge.can_be_judged_by_a_test(project, self.task):
            failing = project.run_state.last_failure(self.task).read()
            if failing:
                return f"{lead}, with no handoff that passed the gate. Failing: {failing.failing}"
            return f"{lead}, with no handoff."
        self.doing = "judging the work"
        waiting = self._run.waiting(self._show_tests)
        ended = judge.hand_over_for(attempt, self.task, worktree, session, waiting)
        if ended.status in ("ok", "held"):
            return ""
        details = self._run.front_end.as_text(ended)
        return f"{lead}, and the task is not done. {one_line(ended.message)}\n\n{details}"

    def _land(self) -> TaskReport | None:
        run = self._run
        self._is_taken = True
        if not run.options.land:
            self._record.delete()
            return self._report("finished")
        self.doing = "landing"
        waiting = run.waiting(self._show_tests)
        try:
            landed = land(run.root, self.task, waiting=waiting, only_judged_commits=True)
        except Conflicts as conflicts:
            return self._redo(conflicts.message.removesuffix(" Nothing has changed."), "")
        except Refused as refusal:
            return self._leave("finished", f"{refusal.message} {refusal.fix}")
        if not landed.ok:
            details = landed.failure.excerpt if landed.failure else ""
            if landed.failure and landed.failure.tests:
                details = f"Failing: {first_few(landed.failure.tests, 10)}\n{details}"
            return self._redo(f"Once merged into {landed.base}: {landed.message}.", details)
        clean_task(run.project(), self.task)
        self._record.delete()
        return self._report("landed")

    def _redo(self, reason: str, details: str) -> TaskReport | None:
        """Finished work that cannot land goes back to an agent, on top of the base as it is now."""
        if self.attempts.charged >= self._run.options.settings.attempts:
            return self._leave("finished", f"{reason} No attempt was left to mend that.")
        self._run.say(f"{self.task}: it cannot land. {one_line(reason)}")
        if (agent := self._wait_for_an_agent()) is None:
            return self._leave("finished", f"{reason} The run stopped before that was mended.")
        if not self._is_finished():  # A person has rejected it meanwhile.
            return None
        project = self._run.project()
        branch, _ = finished_on(project)[self.task]
        failure = (
            f"It was finished, but could not land. {reason}\nThat work is now uncommitted in this "
            f"folder, on top of the newest base. Mend it, and hand over again.\n{details}"
        )
        tip = project.require_repo().text("rev-parse", f"refs/heads/{branch}")
        self._store(to_carry_over=tip, failure=failure.strip())
        return self._let_it_try(agent)

    def _leave(self, outcome: Outcome, reason: str) -> TaskReport:
        """Whatever a person decides, a later run takes the task up with all of its attempts."""
        report = self._report(outcome, reason)
        self._store(charged=0, failure="")
        return report

    def _block(self, reason: str) -> TaskReport:
        project, self.doing = self._run.project(), "setting it aside"
        set_aside.block(project, self.task, self._worktree(), self.attempts, reason)
        self._record.delete()
        return self._report("blocked", one_line(reason, 600))

    def _how_it_was_lost(self) -> str:
        """While the run works, a person may take the task over, close it or remove it."""
        queue = Queue(self._run.project())
        task, claim = queue.project.find_task(self.task), queue.live_claim(self.task)
        if task is None or task.finished:
            return "it was closed in the main checkout"
        if claim and claim.session != self.attempts.session:
            return f"{claim.model} has claimed it"
        return ""

    def _let_go(self, reason: str) -> TaskReport:
        self._record.delete()
        if not self._is_taken:
            raise NotTaken(reason)
        set_aside.release_claims(self._run.project(), self.attempts.session)
        return self._report("parked", reason)

    def _is_finished(self) -> bool:
        if self.attempts.to_carry_over:
            return False
        try:
            return judge.is_finished(self._run.project(), self.task, self._worktree())
        except RelayError:  # The agent has left TASKS.md unreadable.
            return False

    def _worktree(self) -> Path | None:
        return existing_worktree(self._run.project(), self.task)

    def _show_tests(self, message: str) -> None:
        self.doing = f"running {message}"

    def _store(self, **changes: object) -> None:
        self.attempts = self.attempts._replace(**changes)  # type: ignore[arg-type]
        self._record.write(self.attempts)

    def _report(self, outcome: Outcome, reason: str = "") -> TaskReport:
        output = self._run.project().run_state.output_folder(self.task)
        return TaskReport(
            id=self.task,
            title=self._title,
            outcome=outcome,
            agent=self.attempts.agent,
            attempts=self.attempts.charged,
            reason=reason,
            usage=self._run.budget.used_by(self.task),
            output=str(output) if output.is_dir() else "",
        )


def _first_line(text: str) -> str:
    return text.partition("\n")[0]
