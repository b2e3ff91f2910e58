"""Whose fault an attempt's failure is: the task's, which is then charged, or the tool's."""

from relay.engines.run.agent import Agent
from relay.engines.run.author import AuthorsAttempt
from relay.engines.run.context import Run

# The shell's codes for a command that it could not start.
_NOT_STARTED = (126, 127)


def is_charged(run: Run, task: str, attempt: AuthorsAttempt, *, has_settled: bool) -> bool:
    """Return whether an attempt counts against its task, and pause an agent that is in trouble.

    A settled task is done, held or blocked.
    """
    if _leave_out_for_its_own_error(run, attempt):
        _announce(run, attempt.agent)
        return has_settled
    if not has_settled:
        if _was_cut_short_by_the_run(run, attempt):
            return False
        if attempt.has_slept and (attempt.exit_code != 0 or attempt.account.error):
            run.say(f"{task}: the machine slept, and {attempt.agent.name} then {attempt.ending}")
            return False
        if attempt.is_a_false_start:
            return _is_the_tasks_false_start(run, task, attempt)
    run.availability.worked(attempt.agent)
    return True


def _leave_out_for_its_own_error(run: Run, attempt: AuthorsAttempt) -> bool:
    agent, error, availability = attempt.agent, attempt.account.error, run.availability
    reason = f"it {attempt.ending_in_full}"
    never_started = attempt.exit_code in _NOT_STARTED and not availability.times_worked(agent)
    if error and error.cause in ("limit", "outage"):
        if attempt.changed_files:
            availability.worked(agent)
        pause = availability.met_a_limit if error.cause == "limit" else availability.pause
        pause(agent, reason, error.resets_at)
    elif error and error.cause == "login":
        availability.give_up_on(agent, f"{reason}. Log in to it, then repeat the command.")
    elif error and error.cause == "unserved":
        remedy = "Check its model and its account's plan, then repeat the command."
        availability.give_up_on(agent, f"{reason}. {remedy}")
    elif error and error.cause == "untrusted":
        availability.give_up_on(agent, f"it does not trust the worktree. {attempt.how_to_trust}")
    elif never_started and not attempt.changed_files and not attempt.asked_the_gate:
        availability.give_up_on(agent, reason)
    else:
        return False
    return True


def _was_cut_short_by_the_run(run: Run, attempt: AuthorsAttempt) -> bool:
    if attempt.exit_code is None and run.must_stop():
        return True
    error, has_a_cap = attempt.account.error, bool(run.options.settings.max_cost)
    return has_a_cap and error is not None and error.cause == "budget"


def _is_the_tasks_false_start(run: Run, task: str, attempt: AuthorsAttempt) -> bool:
    """Whether the task is to blame: the agent failed at it before, and has worked in between."""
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
