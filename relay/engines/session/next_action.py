"""The briefing's first line: the one thing that the agent should do next."""

from relay.documents.tasks import Task
from relay.state.caller import Caller
from relay.state.claims import Claim
from relay.state.held import read_held
from relay.state.history import diverging_sessions
from relay.state.queue import Queue


def next_action(queue: Queue, caller: Caller, task: Task | None) -> str:
    project = queue.project
    if diverging_sessions(project):
        return "Stop and ask a person: the last three task sessions all ended unfinished."
    if task:
        return _about_a_task(queue, caller, task)
    if all(queued.finished for queued in project.tasks):
        return 'The queue is empty. Ask the user what is next, then `relay task add "Title"`.'
    return "No task is ready; `relay task list` says why. Ask the user what to do."


def _about_a_task(queue: Queue, caller: Caller, task: Task) -> str:
    status = queue.status(task)
    if status in ("done", "dropped"):
        return f"{task.id} is {status}. Run `relay claim` for the next task."
    if read_held(queue.project, task.id):
        return (
            f"{task.id} is held. Ask a person to run `relay approve {task.id}`, "
            "or undo the held change."
        )
    if claim := queue.live_claim(task.id):
        return _about_a_claim(claim, caller)
    if waiting := queue.waiting_for(task):
        return f"{task.id} waits for {', '.join(waiting[:5])}. Run `relay claim` for a ready task."
    if task.field("blocked"):
        return f"{task.id} is blocked. Once that is resolved, run `relay claim {task.id}`."
    if expired := queue.claims.get(task.id):
        return f"Run `relay claim {task.id}` to take over from {expired.model}."
    return f"Run `relay claim {task.id}`."


def _about_a_claim(claim: Claim, caller: Caller) -> str:
    task = claim.task
    if claim.is_held_by(caller):
        return f'Continue {task}, then `relay session end --done {task} --summary "…"`.'
    flag = "--resume" if claim.model == caller.model else "--takeover"
    return f"If {claim.model} has stopped, `relay claim {task} {flag}`; else `relay claim`."
