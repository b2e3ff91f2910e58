"""Task ids, which are never used twice."""

from relay.documents.tasks import task_id
from relay.state.edit import Edit
from relay.workspace import files

_COUNTER = "last-id.json"


def allocate_ids(edit: Edit, count: int = 1) -> list[str]:
    """Ids above all that this clone has seen. Call it once per edit."""
    counter = edit.run_dir / _COUNTER
    numbers = [task.number for tasks in (edit.tasks, edit.archived_tasks) for task in tasks]
    numbers += [int(entry.task[1:]) for entry in edit.entries if entry.task]
    last = max([*numbers, files.load_state(counter) or 0])
    edit.store(counter, last + count)
    return [task_id(last + step) for step in range(1, count + 1)]
