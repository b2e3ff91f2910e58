"""Which command would give work to a run that has nothing to do."""

from relay.engines.planner.prompt import what_to_plan
from relay.lifecycle.queue import Queue


def how_to_get_work(queue: Queue) -> str:
    """Return a sentence with the command. What waits for a person comes before any planning."""
    unfinished = [task for task in queue.project.tasks if not task.finished]
    for standing in map(queue.standing, unfinished):
        if standing.awaits_a_person:
            return f"Nothing is ready, and a task awaits you. {standing.actions[0].hint}"
    if what_to_plan(queue.project):
        return "Nothing is ready. `relay run --plan` plans what SPEC.md asks for, and then does it."
    return (
        'Nothing is ready. `relay plan "what you want"` turns a paragraph into tasks, and '
        '`relay task add "Title"` adds one.'
    )
