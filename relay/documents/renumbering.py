"""Follow a task that `relay sync` gave a new id, in text that still uses the old one.

The old id is another task's by then, so a task is known by its name: an id and a headline.
"""

from relay.documents.log import Log, LogEntry
from relay.documents.tasks import Task, TaskList, ids_in

# The field that says which task an ambiguous id in `After` refers to.
MEANS = "Means"
# The new id for each name that a task has had.
NewIds = dict[str, str]


def name_of(task: Task) -> str:
    return f"{task.id} {task.headline}"


def new_ids_in(tasks: TaskList) -> NewIds:
    """What the `Was` lines say."""
    # Far quicker than reading every task, and most lists have no such line.
    if "Was:" not in tasks.text:
        return {}
    new_ids = {}
    for task in tasks:
        for old_id in ids_in(task.field("was")):
            successor = tasks.by_id.get(old_id)
            if successor is None or successor.headline != task.headline:
                new_ids[f"{old_id} {task.headline}"] = task.id
    return new_ids


def moves_in(tasks: TaskList, new_ids: NewIds) -> dict[str, str]:
    """The old and new id of each of these tasks that was renumbered elsewhere."""
    moves = {task.id: new_ids[name_of(task)] for task in tasks if name_of(task) in new_ids}
    for task in tasks:
        # Where both namesakes stand, a merge tells them apart by their titles.
        if tasks.by_id[task.id].headline != task.headline:
            moves.pop(task.id, None)
    return moves


def with_moves(tasks: TaskList, moves: dict[str, str]) -> TaskList:
    """The tasks under their new ids, and waiting for the new ids."""
    # A branch may have given a task of its own the very id that another has moved to.
    taken = tasks.by_id.keys() - moves.keys()
    edits = []
    for task in tasks:
        new = task.with_id(moves[task.id]) if task.id in moves else task
        for label in ("After", "Split into"):
            named = ids_in(task.field(label.lower()))
            if not moves.keys().isdisjoint(named):
                value = ", ".join(moves.get(task_id, task_id) for task_id in named)
                new = new.with_fields({label: value}, tasks.language)
        if meant := [tasks.by_id[one] for one in task.after if moves.get(one) in taken]:
            lines = [f"{moves[one.id]} {one.headline}" for one in meant]
            new = new.with_fields({MEANS: "\n".join(lines)}, tasks.language)
        if new is not task:
            edits.append((task, new.block))
    return tasks.replace_all(edits)


def renumbered_log(log: Log, new_ids: NewIds) -> Log:
    if not new_ids:
        return log
    return log.replace_all((entry, _renumbered_entry(entry, new_ids)) for entry in log)


def _renumbered_entry(entry: LogEntry, new_ids: NewIds) -> str:
    """The entry's text with new ids for its own task and for the next one."""
    block = entry.block
    if entry.task:
        new_id = new_ids.get(f"{entry.task} {entry.value('title')}")
        if new_id:
            block = block.replace(f"task={entry.task}", f"task={new_id}", 1)
    next_task = entry.value("next").partition("\n")[0]
    if next_id := new_ids.get(next_task):
        headline = next_task.partition(" ")[2]
        block = block.replace(f": {next_task}", f": {next_id} {headline}", 1)
    return block
