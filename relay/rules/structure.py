import re
from collections.abc import Iterator

from relay.documents.markdown import Markdown
from relay.documents.tasks import PRIORITIES, Task
from relay.rules.finding import Finding, Subject
from relay.state import layout
from relay.state.view import ProjectView

_CONFLICT = re.compile(r"^<{7}(?: |\r?$)", re.MULTILINE)


def check(subject: Subject) -> Iterator[Finding]:
    """Ids are unique, dependencies are sound, and there are no conflict markers"""
    project = subject.project
    for name in (*layout.CORE_FILES, *project.manifest.entry_files):
        text = project.loose_text(name)
        document = Markdown(text)
        for marker in document.matches(_CONFLICT) if "<<<<<<<" in text else ():
            fix = "Run `relay sync`, which resolves TASKS, LOG and DECISIONS; mend others by hand."
            yield Finding(name, document.line_at(marker.start()), "has conflict markers", fix)
    yield from _tasks(project)
    yield from _log(project)
    for key, nearest in project.manifest.unknown_keys:
        before = (project.text(layout.MANIFEST) or "").partition(f'"{key.rpartition(".")[2]}"')[0]
        fix = f"Remove it, or did you mean {nearest}?"
        yield Finding(layout.MANIFEST, before.count("\n") + 1, f"unknown key {key}", fix, "warn")


def _tasks(project: ProjectView) -> Iterator[Finding]:
    tasks = project.tasks

    def at(task: Task, message: str, fix: str, level: str = "") -> Finding:
        return Finding(layout.TASKS, tasks.line_at(task.start), f"{task.id} {message}", fix, level)

    for task in tasks:
        if tasks.by_id[task.id] is not task or task.id in project.archived_tasks.by_id:
            yield at(task, "is the id of another task too", "Run `relay sync` to renumber one.")
        if task.finished:
            continue
        mend = f"Correct it with `relay task edit {task.id}`."
        for id in task.after:
            if project.find_task(id) is None:
                yield at(task, f"comes after {id}, which does not exist", mend)
        if task.field("after") and not task.after:
            yield at(task, "has an After line that names no task", mend, "warn")
        if task.field("priority").lower() not in ("", *PRIORITIES):
            yield at(task, "has a priority other than high, normal or low", mend, "warn")
    if cycle := tasks.cycle():
        fix = f"Break the circle with `relay task edit {cycle[0]} --after …`."
        yield at(tasks.by_id[cycle[0]], f"waits for itself: {' → '.join(cycle[:12])}", fix)
    for offset in tasks.near_misses():
        message, fix = "looks like a task but is not read as one", "Write `- [ ] T004 Title`."
        yield Finding(layout.TASKS, tasks.line_at(offset), message, fix, "warn")


def _log(project: ProjectView) -> Iterator[Finding]:
    log, fix = project.log, "Write `## 2026-01-31 09:00 | model=NAME | task=T004 done`."
    for offset in log.near_misses():
        message = "looks like a log entry but is not read as one"
        yield Finding(layout.LOG, log.line_at(offset), message, fix, "warn")
    for entry in log:
        if not re.match(r"\d{4}\D", entry.when):
            message = f"the date {entry.when[:30]!r} is not in year-month-day order"
            yield Finding(layout.LOG, log.line_at(entry.start), message, fix, "warn")
