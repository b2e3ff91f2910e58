from collections.abc import Iterator

from relay.documents.tasks import DONE
from relay.rules.finding import Finding, Subject
from relay.state import layout


def check(subject: Subject) -> Iterator[Finding]:
    """A task whose newest log entry says done is done in TASKS.md"""
    project = subject.project
    newest = {entry.task: entry for entry in reversed(project.entries)}
    for id, entry in newest.items():
        task = project.find_task(id) if id and entry.outcome == "done" else None
        if task and task.mark != DONE:
            yield Finding(
                layout.TASKS,
                project.tasks.line_at(task.start),
                f"{task.id} is not ticked, but the log entry of {entry.when} says it is done",
                f"Tick it again, or reopen it with `relay task edit {task.id} --reopen`.",
            )
