"""Which task a run takes next, and why it leaves the others."""

from collections.abc import Collection

from relay.documents.tasks import PRIORITIES, Task
from relay.engines.run.options import Options
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import TaskRecord, attempted_tasks
from relay.wording import first_few


def wanted(queue: Queue, options: Options) -> list[Task]:
    """Return the unfinished tasks: those that a run has begun, then as named or by priority."""
    project = queue.project
    if options.tasks:
        tasks = [task for task in map(project.find_task, options.tasks) if task]
    else:
        tasks = sorted(project.tasks, key=lambda task: PRIORITIES.index(task.priority))
    begun = set(attempted_tasks(project))
    unfinished = [task for task in tasks if not task.finished]
    return sorted(unfinished, key=lambda task: task.id not in begun)


def obstacle(queue: Queue, options: Options, task: Task, landed: Collection[str] = ()) -> str:
    """Return why the run cannot take the task now, supposing that some others have `landed`."""
    standing, record = queue.standing(task), TaskRecord(queue.project, task.id)
    is_named, attempts = task.id in options.tasks, record.attempts
    if standing.name == "blocked" and not is_named:
        return f"it is blocked: {standing.reason}"
    if standing.name == "held":
        return "it is held for a person"
    claim = queue.live_claim(task.id)
    if (
        standing.name == "claimed"
        and claim
        and not (attempts and claim.session == attempts.session)
    ):
        return f"it is {standing.reason}"
    needed = queue.unavailable_to(task)
    if options.delivery == "pull request" and not needed and not _is_one_stack(queue, task):
        needed = queue.waiting_for(task)
    if unmerged := queue.unmerged.get(task.id):
        # The run lands what a run has finished, or what it is asked to.
        if not record.finish or not (attempts or (is_named and options.delivery == "land")):
            return f"it is finished on {unmerged.branch}, which is not merged here"
        needed = queue.waiting_for(task) if options.delivery != "pull request" else []
    if waiting := [earlier for earlier in needed if earlier not in landed]:
        return f"it {'lands after' if unmerged else 'waits for'} {first_few(waiting)}"
    return ""


def _is_one_stack(queue: Queue, task: Task) -> bool:
    """Whether one of the tasks that it waits for has all the others' work, to be stacked on."""
    waiting = set(queue.waiting_for(task))
    return not waiting or any(waiting <= {one, *queue.built_on(one)} for one in waiting)


def next_task(
    queue: Queue, options: Options, passed_over: Collection[str], under_way: Collection[str]
) -> Task | None:
    """Return the task to take next. One that comes after a task `under_way` waits for its end."""
    for task in wanted(queue, options):
        if task.id in passed_over or obstacle(queue, options, task):
            continue
        if not any(earlier in under_way for earlier in queue.waiting_for(task)):
            return task
    return None


def likely_order(queue: Queue, options: Options) -> list[Task]:
    """Return the tasks that the run takes if all goes well, and it works on one at a time."""
    order: dict[str, Task] = {}
    left = wanted(queue, options)
    most = options.settings.max_tasks or len(left)
    while len(order) < most:
        task = next((one for one in left if not obstacle(queue, options, one, order)), None)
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
