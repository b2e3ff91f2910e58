"""R12: old entries and tasks get archived, and the archives can be found."""

from collections.abc import Iterator

from relay.rules.finding import Finding, Subject
from relay.state import layout
from relay.state.view import ProjectView

MOST = 200
MOST_PENDING = 20


def check(subject: Subject) -> Iterator[Finding]:
    """LOG.md and TASKS.md are small enough to read, and archive pointers lead somewhere"""
    project = subject.project
    finished_count = sum(task.finished for task in project.tasks)
    yield from _check_count(layout.LOG, len(project.log.records), "entries")
    yield from _check_count(layout.TASKS, finished_count, "finished tasks")

    if len(project.pending_names) > MOST_PENDING:
        yield Finding(
            file=project.pending_names[0],
            line=1,
            message=f"{len(project.pending_names)} handoffs are waiting to be folded",
            fix="Run `relay sync --fold` on the default branch.",
        )
    yield from _check_last_pointer(project)


def _check_count(name: str, count: int, plural_noun: str) -> Iterator[Finding]:
    if count > MOST:
        message = f"has {count} {plural_noun}, over {MOST}"
        yield Finding(file=name, line=1, message=message, fix="Run `relay archive`.")


def _check_last_pointer(project: ProjectView) -> Iterator[Finding]:
    """Yield a finding if the chain of archived logs ends in a broken pointer.

    Each log points to the next older one, so a pointer in the oldest one found is broken.
    """
    logs = [(layout.LOG, project.log), *project.log_archives.items()]
    name, oldest = logs[-1]
    if pointer := oldest.archive:
        path = pointer[1].strip()
        yield Finding(
            file=name,
            line=oldest.line_at(pointer.start()),
            message=f"the archive pointer to {path} leads to no older log in the project",
            fix="Restore that file, or correct the pointer.",
        )
