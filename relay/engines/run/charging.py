"""Whose fault an attempt's failure is: the task's, which is then charged, or the tool's."""

from pathlib import Path

from relay.engines.run.agent import Agent
from relay.engines.run.attempt import Attempt
from relay.engines.run.context import Run
from relay.workspace.checkout import find_checkout

# The shell's codes for a command that it could not start.
_NOT_STARTED = (126, 127)


def is_charged(run: Run, task: str, attempt: Attempt, *, has_settled: bool) -> bool:
    """This also pauses an agent that is in trouble. A settled task is done, held or blocked."""
    if _leave_out_for_its_own_error(run, attempt):
        _announce(run, attempt.agent)
        return has_settled
    if not has_settled:
        if _was_cut_short_by_the_run(run, attempt):
            return False
        if attempt.is_a_false_start:
            return _is_the_tasks_false_start(run, task, attempt)
    run.availability.worked(attempt.agent)
    return True


def _leave_out_for_its_own_error(run: Run, attempt: Attempt) -> bool:
    agent, error, availability = attempt.agent, attempt.account.error, run.availability
    reason = f"it {attempt.ending_in_full}"
    never_started = attempt.exit_code in _NOT_STARTED and not availability.times_worked(agent)
    if error and error.cause in ("limit", "outage"):
        if attempt.changed_files:
            availability.worked(agent)
        availability.pause(agent, reason, error.resets_at)
    elif error and error.cause == "login":
        availability.give_up_on(agent, f"{reason}. Log in to it, then repeat the command.")
    elif error and error.cause == "untrusted" and agent.tool:
        advice = agent.tool.how_to_trust.format(folder=_worktrees_folder(attempt))
        availability.give_up_on(agent, f"it does not trust the worktree. {advice}")
    elif never_started and attempt.is_a_false_start:
        availability.give_up_on(agent, reason)
    else:
        return False
    return True


def _worktrees_folder(attempt: Attempt) -> Path:
    checkout = find_checkout(attempt.worktree)
    return (checkout.top if checkout else attempt.worktree).parent


def _was_cut_short_by_the_run(run: Run, attempt: Attempt) -> bool:
    if attempt.exit_code is None and run.must_stop():
        return True
    error, has_a_cap = attempt.account.error, bool(run.options.settings.max_cost)
    return has_a_cap and error is not None and error.cause == "budget"


def _is_the_tasks_false_start(run: Run, task: str, attempt: Attempt) -> bool:
    """It is, if the agent has failed at it before, and has worked in between."""
    if run.availability.has_worked_since_failing(attempt.agent, task):
        return True
    reason = f"it keeps failing with no work done, and last {attempt.ending_in_full}"
    if run.availability.failed_at_once(attempt.agent, task, reason):
        _announce(run, attempt.agent)
    else:
        run.say(f"{task}: {attempt.agent.name} {attempt.ending_in_full}, with no work done")
    return False


def _announce(run: Run, agent: Agent) -> None:
    run.say(f"{agent.name} is {run.availability.describe(agent)}")
