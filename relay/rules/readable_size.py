from collections.abc import Iterator

from relay.rules.finding import Finding, Subject
from relay.state import layout

MOST, MOST_PENDING = 200, 20


def check(subject: Subject) -> Iterator[Finding]:
    """LOG.md and TASKS.md are small enough to read, and archive pointers lead somewhere"""
    project = subject.project
    finished = sum(task.finished for task in project.tasks)
    for name, count, things in (
        (layout.LOG, len(project.log.records), "entries"),
        (layout.TASKS, finished, "finished tasks"),
    ):
        if count > MOST:
            yield Finding(name, 1, f"has {count} {things}, over {MOST}", "Run `relay archive`.")
    if (count := len(project.pending_names)) > MOST_PENDING:
        fix = "Run `relay sync --fold` on the default branch."
        yield Finding(
            project.pending_names[0], 1, f"{count} handoffs are waiting to be folded", fix
        )
    name, log = [(layout.LOG, project.log), *project.log_archives.items()][-1]
    if log.archive:
        yield Finding(
            name,
            log.line_at(log.archive.start()),
            f"the archive pointer to {log.archive[1].strip()} leads to no older log in the project",
            "Restore that file, or correct the pointer.",
        )
