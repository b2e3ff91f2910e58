"""Whose fault an attempt's failure is: the task's, which is then charged, or the tool's."""

from relay.engines.run.agent import Agent
from relay.engines.run.attempt import Attempt
from relay.engines.run.shared import Run

# The shell's codes for a command that it could not start.
_NOT_STARTED = (126, 127)


class Charging:
    """For one task. It also tells the run which agents to leave out for a while."""

    def __init__(self, run: Run) -> None:
        self._run = run
        # For each agent: how often it had worked when it last failed at once on this task.
        self._worked_at_false_start: dict[Agent, int] = {}

    def counts(self, attempt: Attempt, *, has_settled: bool) -> bool:
        """`has_settled` says that the task is now done, held or blocked."""
        if self._is_the_tools_trouble(attempt):
            return has_settled
        if not has_settled:
            if self._was_cut_short_by_the_run(attempt):
                return False
            if attempt.is_a_false_start and self._excuse_false_start(attempt):
                return False
        self._run.availability.worked(attempt.agent)
        return True

    def _is_the_tools_trouble(self, attempt: Attempt) -> bool:
        agent, error, availability = attempt.agent, attempt.account.error, self._run.availability
        cause, reason = error.cause if error else "", f"it {attempt.ending}"
        if error and cause in ("limit", "outage"):
            if attempt.changed_files:
                availability.worked(agent)
            availability.pause(agent, reason, error.resets_at)
        elif cause == "login":
            availability.give_up_on(agent, f"{reason}. Log in to it, then repeat the command")
        elif cause == "untrusted" and agent.tool:
            availability.give_up_on(agent, f"it distrusts the worktree. {agent.tool.how_to_trust}")
        elif attempt.exit_code in _NOT_STARTED and not attempt.changed_files:
            if availability.times_worked(agent):
                return False
            availability.give_up_on(agent, reason)
        else:
            return False
        self._announce(agent)
        return True

    def _was_cut_short_by_the_run(self, attempt: Attempt) -> bool:
        if attempt.exit_code is None and self._run.must_stop():
            return True
        error, has_a_cap = attempt.account.error, bool(self._run.options.settings.max_cost)
        return has_a_cap and error is not None and error.cause == "budget"

    def _excuse_false_start(self, attempt: Attempt) -> bool:
        """Not if the agent has since worked on another task: then it is this one that breaks it."""
        agent, availability = attempt.agent, self._run.availability
        times_worked = availability.times_worked(agent)
        if self._worked_at_false_start.setdefault(agent, times_worked) != times_worked:
            return False
        reason = f"it failed twice with no work done, and last {attempt.ending}"
        if availability.failed_at_once(agent, reason):
            self._announce(agent)
        return True

    def _announce(self, agent: Agent) -> None:
        self._run.say(f"{agent.name} is {self._run.availability.describe(agent)}")
