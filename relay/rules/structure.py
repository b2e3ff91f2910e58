"""R13: the protocol files and the manifest are well formed."""

import re
from collections.abc import Iterator
from typing import Literal

from relay.documents import pending
from relay.documents.markdown import Markdown
from relay.documents.tasks import PRIORITIES, Task
from relay.rules.finding import Finding, Level, Subject
from relay.state import layout
from relay.state.view import ProjectView

_CONFLICT = re.compile(r"^<{7}(?: |\r?$)", re.MULTILINE)
_YEAR_FIRST = re.compile(r"\d{4}\D")


def check(subject: Subject) -> Iterator[Finding]:
    """Ids are unique, dependencies are sound, and there are no conflict markers"""
    project = subject.project
    yield from _conflict_markers(project)
    yield from _task_problems(project)
    yield from _log_problems(project)
    yield from _unread_pending_text(project)
    yield from _unknown_manifest_keys(project)


def _conflict_markers(project: ProjectView) -> Iterator[Finding]:
    for name in (*layout.CORE_FILES, *project.manifest.entry_files):
        text = project.loose_text(name)
        # Far quicker than the regex, and most files have no conflict.
        if "<<<<<<<" not in text:
            continue
        document = Markdown(text)
        for marker in document.matches(_CONFLICT):
            yield Finding(
                file=name,
                line=document.line_at(marker.start()),
                message="has conflict markers",
                fix=(
                    "Run `relay sync`, which resolves TASKS, LOG and DECISIONS; "
                    "mend others by hand."
                ),
            )


def _task_problems(project: ProjectView) -> Iterator[Finding]:
    tasks = project.tasks
    for task in tasks:
        if tasks.by_id[task.id] is not task or task.id in project.archived_tasks.by_id:
            fix = "Run `relay sync` to renumber one, or to join two copies of one task."
            yield _about_task(project, task, "is the id of another task too", fix)
        if not task.finished:
            yield from _field_problems(project, task)

    if cycle := tasks.cycle():
        problem = f"waits for itself: {' → '.join(cycle[:12])}"
        # A task that was split is in the circle through its parts, not through an After line.
        waiting = next((task_id for task_id in cycle if not tasks.by_id[task_id].parts), cycle[0])
        fix = f"Break the circle with `relay task edit {waiting} --after …`."
        yield _about_task(project, tasks.by_id[cycle[0]], problem, fix)

    for offset in tasks.near_misses():
        yield Finding(
            file=layout.TASKS,
            line=tasks.line_at(offset),
            message="looks like a task but is not read as one",
            fix="Write `- [ ] T004 Title`.",
            level="warn",
        )


def _field_problems(project: ProjectView, task: Task) -> Iterator[Finding]:
    fix = f"Correct it with `relay task edit {task.id}`."
    for dependency in task.after:
        if project.find_task(dependency) is None:
            yield _about_task(project, task, f"comes after {dependency}, which does not exist", fix)
    if task.field("after") and not task.after:
        yield _about_task(project, task, "has an After line that names no task", fix, level="warn")

    priority = task.field("priority").lower()
    if priority and priority not in PRIORITIES:
        problem = "has a priority other than high, normal or low"
        yield _about_task(project, task, problem, fix, level="warn")


def _about_task(
    project: ProjectView, task: Task, problem: str, fix: str, level: Level | Literal[""] = ""
) -> Finding:
    return Finding(
        file=layout.TASKS,
        line=project.tasks.line_at(task.start),
        message=f"{task.id} {problem}",
        fix=fix,
        level=level,
    )


def _log_problems(project: ProjectView) -> Iterator[Finding]:
    log = project.log
    fix = "Write `## 2026-01-31 09:00 | model=NAME | task=T004 done`."
    for offset in log.near_misses():
        yield Finding(
            file=layout.LOG,
            line=log.line_at(offset),
            message="looks like a log entry but is not read as one",
            fix=fix,
            level="warn",
        )
    for entry in log:
        if not _YEAR_FIRST.match(entry.when):
            yield Finding(
                file=layout.LOG,
                line=log.line_at(entry.start),
                message=f"the date {entry.when[:30]!r} is not in year-month-day order",
                fix=fix,
                level="warn",
            )


def _unread_pending_text(project: ProjectView) -> Iterator[Finding]:
    for name, line in project.unread_pending_lines.items():
        yield Finding(
            file=name,
            line=line,
            message="is not read, and keeps the pending handoffs from being folded",
            fix=pending.HOW_TO_MEND,
            level="warn",
        )


def _unknown_manifest_keys(project: ProjectView) -> Iterator[Finding]:
    for dotted_key, nearest in project.manifest.unknown_keys:
        # Parsed JSON has no line numbers, so take the first place where the key's name stands.
        name = dotted_key.rpartition(".")[2]
        text_before, _, _ = (project.text(layout.MANIFEST) or "").partition(f'"{name}"')
        yield Finding(
            file=layout.MANIFEST,
            line=text_before.count("\n") + 1,
            message=f"unknown key {dotted_key}",
            fix=f"Remove it, or did you mean {nearest}?",
            level="warn",
        )
