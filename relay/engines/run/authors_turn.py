"""One turn of an author at a task: prepare its worktree, start it, judge and charge it."""

from pathlib import Path

from relay.engines.run import judge, review_step, set_aside
from relay.engines.run.agent import Agent
from relay.engines.run.author import AuthorsAttempt, attempt_the_task
from relay.engines.run.charging import is_charged
from relay.engines.run.job import Job
from relay.engines.run.machine_faults import require_free_space
from relay.engines.run.prepare import prepare
from relay.engines.run.prompt import write_prompt
from relay.engines.run.report import WHY_STOPPED, TaskReport
from relay.engines.session.handoff import Handoff


def let_it_try(job: Job, agent: Agent) -> TaskReport | None:
    """Give an agent one attempt. Return the task's report if the run is to leave it now."""
    project = job.run.project()
    with job.run.turns.beside_others() as turn:
        worktree = prepare(job, agent)
        if _complete_an_earlier_finish(job, worktree):
            return None
        review_step.bring_reviewers_tests(job, worktree)
        attempt = _launch(job, agent, worktree)
        set_aside.release_claims(project, job.attempts.session, but=job.task)
        if not job.finished_branch() and (damage := judge.damage(job.task, worktree)):
            job.charge()
            _note_the_result(job, "left its worktree unfit for work")
            return set_aside.block(job, f"{agent.name} left its worktree unfit for work. {damage}")
        judged = judge.judge(job, attempt)
    if judged.repeat and turn.had_company and not job.run.must_stop():
        job.doing = "waiting to run its tests alone"
        with job.run.turns.alone():
            judged = judged.repeat()
    if report := _park_if_not_to_blame(job, attempt, judged):
        _note_the_result(job, "did not pass the gate, but the base is red too")
        return report

    failure = judged.failure
    is_settled = bool(job.finished_branch() or job.held())
    blocked = "" if is_settled else judge.why_blocked(job.task, attempt.folder)
    counts = is_charged(job.run, job.task, attempt, has_settled=is_settled or bool(blocked))
    parts = [_result_of(job, attempt, judged, blocked)]
    if not counts:
        parts.append("this does not count as an attempt")
    if pause := job.run.availability.unavailable().get(agent.name):
        parts.append(f"{agent.name} is {pause}")
    _note_the_result(job, "; ".join(parts))
    if counts:
        job.charge(failure=failure)
        if blocked and review_step.give_up_the_repair(job, blocked):
            return None
        if blocked:
            job.forget()
            return job.report("blocked", blocked)
        if failure:
            job.say(first_line(failure))
    elif _should_make_way(job, attempt):
        job.is_postponed = True
        return set_aside.park(job, f"{agent.name} {attempt.ending}, with no work done")
    return None


def _result_of(job: Job, attempt: AuthorsAttempt, judged: judge.Judged, blocked: str) -> str:
    """Return what came of an attempt, for the story of the run."""
    if job.finished_branch():
        return "finished the task"
    if job.held():
        return "handed over work that is held for a person"
    if blocked:
        return "gave the task up as blocked"
    if judged.gates_reason:
        return f"did not pass the gate: {judged.gates_reason.removesuffix('.')}"
    return "left the task unfinished" if attempt.asked_the_gate else "made no handoff"


def _note_the_result(job: Job, result: str) -> None:
    job.run.chronicle.came_of_it(job.task, "author", result)


def _complete_an_earlier_finish(job: Job, worktree: Path) -> bool:
    """Make the handoff that was stored for the task. Return whether no agent is to start now."""
    if (stored := job.attempts.handoff) is None:
        return False
    ended = judge.hand_over_for(job, worktree, Handoff.from_json(stored), only_if_proved=False)
    is_settled = ended.status in ("ok", "held")
    if is_settled or job.attempts.is_free:
        job.charge(handoff=None)
    else:
        job.store(handoff=None)
    return is_settled or not job.has_an_attempt_left


def _park_if_not_to_blame(
    job: Job, attempt: AuthorsAttempt, judged: judge.Judged
) -> TaskReport | None:
    """Park a task whose tests are red if the base fails too, as when a server has gone down."""
    if not judged.failure or job.run.must_stop():
        return None
    require_free_space(attempt.folder)
    if judged.repeat is None:
        return None
    return park_if_the_base_is_red(job)


def park_if_the_base_is_red(job: Job) -> TaskReport | None:
    """Test the base anew, and stop the run if it fails too."""
    if job.run.base.is_green(job.waiting(), anew=True):
        return None
    job.stopped = "base-red"
    return set_aside.park(job, WHY_STOPPED["base-red"])


def _launch(job: Job, agent: Agent, worktree: Path) -> AuthorsAttempt:
    run = job.run
    prompt = write_prompt(run, job.task, worktree, job.attempts)
    number = f"attempt {job.attempts.charged + 1} of {run.options.settings.attempts}"
    if job.attempts.is_free:
        number = "the repair"
    job.doing, job.has_launched = f"{agent.name}, {number}", True
    job.say(f"{agent.name} begins {number}: {job.title}")
    return attempt_the_task(job, agent, worktree=worktree, prompt=prompt)


def _should_make_way(job: Job, attempt: AuthorsAttempt) -> bool:
    """Whether to try another task first, which alone shows if this one breaks the agent."""
    error, run = attempt.account.error, job.run
    has_no_known_cause = error is None or error.cause in ("other", "overflow")
    must_wait = run.options.wait and run.availability.first_available(run.options.agents) is None
    return attempt.is_a_false_start and has_no_known_cause and must_wait


def first_line(text: str) -> str:
    return text.partition("\n")[0]
