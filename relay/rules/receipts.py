"""R10: a ticked task has been through the gate."""

from collections.abc import Iterator

from relay.rules.finding import Finding, Subject
from relay.state import layout
from relay.state.history import done_without_receipt


def check(subject: Subject) -> Iterator[Finding]:
    """Every task done since onboarding has a gate receipt"""
    project = subject.project
    for task in done_without_receipt(project):
        if task.id in project.tasks.by_id:
            name, document = layout.TASKS, project.tasks
        else:
            name, document = layout.ARCHIVED_TASKS, project.archived_tasks
        yield Finding(
            file=name,
            line=document.line_at(task.start),
            message=f"{task.id} is ticked without evidence: no log entry has a gate receipt for it",
            fix=f'Run `relay session end --done {task.id} --summary "…"`, or untick it.',
        )
