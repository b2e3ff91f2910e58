"""R9: TASKS.md agrees with the log on what is done."""

from collections.abc import Iterator

from relay.documents.renumbering import new_ids_in
from relay.documents.tasks import DONE
from relay.rules.finding import Finding, Subject
from relay.state import layout


def check(subject: Subject) -> Iterator[Finding]:
    """A task whose newest log entry says done is done in TASKS.md"""
    project = subject.project
    # Oldest first, so that each task is left with its newest entry.
    newest_entries = {entry.task: entry for entry in reversed(project.entries)}
    for task_id, entry in newest_entries.items():
        if not task_id or entry.outcome != "done":
            continue
        task = project.find_task(task_id)
        if task and task.mark != DONE:
            fix = f"Tick it again, or reopen it with `relay task edit {task.id} --reopen`."
            if new_id := new_ids_in(project.tasks).get(f"{task.id} {entry.value('title')}"):
                fix = f"Run `relay sync`: the entry is about the task that is now {new_id}."
            yield Finding(
                file=layout.TASKS,
                line=project.tasks.line_at(task.start),
                message=(
                    f"{task.id} is not ticked, but the log entry of {entry.when} says it is done"
                ),
                fix=fix,
            )
