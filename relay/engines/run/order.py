"""Which task a run takes next, and why it leaves the others."""

from collections.abc import Collection

from relay.documents.tasks import PRIORITIES, Task
from relay.engines.run.options import Options
from relay.lifecycle.queue import Queue, finished_on
from relay.wording import first_few


def wanted(queue: Queue, options: Options) -> list[Task]:
    """The unfinished tasks: those that a run has begun first, then as named or by priority."""
    project = queue.project
    if options.tasks:
        tasks = [task for task in map(project.find_task, options.tasks) if task]
    else:
        tasks = sorted(project.tasks, key=lambda task: PRIORITIES.index(task.priority))
    begun = set(project.run_state.attempted_tasks())
    unfinished = [task for task in tasks if not task.finished]
    return sorted(unfinished, key=lambda task: task.id not in begun)


def obstacle(queue: Queue, options: Options, task: Task, landed: Collection[str] = ()) -> str:
    """Why the run cannot take the task now, supposing that some others have `landed`."""
    record = queue.project.run_state.attempts(task.id)
    is_named = task.id in options.tasks
    if task.field("blocked") and not is_named:
        return f"it is blocked: {task.field('blocked')}"
    if branch := queue.unmerged.get(task.id):
        attempts = record.read()
        is_ours = (attempts or is_named) and task.id in finished_on(queue.project)
        if is_ours and (options.land or attempts):
            return ""
        return f"it is finished on {branch}, which is not merged here"
    if task.id in queue.held:
        return "it is held for a person"
    if claim := queue.live_claim(task.id):
        attempts = record.read()
        if attempts is None or claim.session != attempts.session:
            return f"it is claimed by {claim.model}"
    if waiting := [earlier for earlier in queue.waiting_for(task) if earlier not in landed]:
        return f"it waits for {first_few(waiting)}"
    return ""


def next_task(queue: Queue, options: Options, passed_over: Collection[str]) -> Task | None:
    for task in wanted(queue, options):
        if task.id not in passed_over and not obstacle(queue, options, task):
            return task
    return None


def likely_order(queue: Queue, options: Options) -> list[Task]:
    """If all goes well, and one task is worked at a time."""
    order: dict[str, Task] = {}
    left = wanted(queue, options)
    most = options.settings.max_tasks or len(left)
    while len(order) < most:
        landed = order if options.land else ()
        task = next((one for one in left if not obstacle(queue, options, one, landed)), None)
        if task is None:
            break
        order[task.id] = task
        left.remove(task)
    return list(order.values())


def left_out(
    queue: Queue, options: Options, taken: Collection[str], landed: Collection[str] = ()
) -> dict[str, str]:
    reasons = {}
    for task in wanted(queue, options):
        if task.id not in taken:
            reasons[task.id] = obstacle(queue, options, task, landed) or "the run stopped first"
    return reasons
