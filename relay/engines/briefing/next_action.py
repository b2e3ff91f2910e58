"""The briefing's first line: the one thing that the agent should do next."""

from collections.abc import Sequence

from relay.documents.tasks import Task
from relay.lifecycle import actions
from relay.lifecycle.queue import Queue
from relay.state.caller import Caller
from relay.state.claims import Claim
from relay.state.history import diverging_sessions


def next_action(queue: Queue, caller: Caller, task: Task | None, to_plan: Sequence[str]) -> str:
    project = queue.project
    if diverging_sessions(project):
        return "Stop and ask a person: the last three task sessions all ended unfinished."
    if not queue.claims_of(caller) and (landing := _landing(queue)):
        return f"Run `{landing}`, then `relay claim` for the next task."
    if task:
        return _about_a_task(queue, caller, task)
    if all(queued.finished for queued in project.tasks):
        if to_plan:
            return (
                f"The queue is empty, but SPEC.md has criteria to plan ({len(to_plan)}). Add small "
                "tasks, each with a red test; see below."
            )
        return 'The queue is empty. Ask the user what is next, then `relay task add "Title"`.'
    return "No task is ready; `relay task list` says why. Tell the user to run `relay review`."


def next_action_in_a_run(queue: Queue, caller: Caller, task: Task) -> str:
    """Return the next action of an agent that `relay run` has started, which has this one task."""
    claim = queue.claims.get(task.id)
    if claim and claim.is_held_by(caller) and task.id not in queue.held:
        return _about_a_claim(claim, caller)
    return f"{task.id} is handed over. Stop here: `relay run` does the rest."


def _landing(queue: Queue) -> str:
    """Return the command for work that only waits to be landed, since others may build on it."""
    for task in queue.unmerged:
        landing = actions.land(task)
        if landing in queue.standing(queue.project.task(task)).actions:
            return landing.command
    return ""


def _about_a_task(queue: Queue, caller: Caller, task: Task) -> str:
    standing, claim = queue.standing(task), queue.claims.get(task.id)
    if standing.name in ("done", "dropped", "unlanded", "in-review"):
        return f"{task.id} is {standing.name}. Run `relay claim` for the next task."
    if standing.name == "held":
        return (
            f"{task.id} is held until a person runs `relay approve {task.id}`. "
            "Do not wait: run `relay claim` for the next task."
        )
    if standing.name == "claimed" and claim:
        return _about_a_claim(claim, caller)
    if standing.name == "waiting":
        return f"{task.id} {standing.reasons[0]}. Run `relay claim` for a ready task."
    if standing.name == "blocked":
        return f"{task.id} is blocked. Once that is resolved, run `relay claim {task.id}`."
    if claim:
        return f"Run `relay claim {task.id}` to take over from {claim.model}."
    return f"Run `relay claim {task.id}`."


def _about_a_claim(claim: Claim, caller: Caller) -> str:
    task = claim.task
    if claim.is_held_by(caller):
        return f'Continue {task}, then `relay session end --done {task} --summary "…"`.'
    flag = "--resume" if claim.model == caller.model else "--takeover"
    return f"If {claim.model} has stopped, `relay claim {task} {flag}`; else `relay claim`."
