from collections.abc import Iterator

from relay.rules.finding import Finding, Subject
from relay.state import layout
from relay.state.history import done_without_receipt


def check(subject: Subject) -> Iterator[Finding]:
    """Every task done since onboarding has a gate receipt"""
    project = subject.project
    for task in done_without_receipt(project):
        archived = task.id not in project.tasks.by_id
        yield Finding(
            f"{layout.ARCHIVE}/{layout.TASKS}" if archived else layout.TASKS,
            (project.archived_tasks if archived else project.tasks).line_at(task.start),
            f"{task.id} is ticked without evidence: no log entry has a gate receipt for it",
            f'Run `relay session end --done {task.id} --summary "…"`, or untick it.',
        )
