"""Tasks and claims."""

from __future__ import annotations

from typing import TYPE_CHECKING

from relay.render.words import bullets, clip, counted, indented, lines, titled

if TYPE_CHECKING:
    from relay.engines.tasks.claim import Claimed, Released
    from relay.engines.tasks.importing import Imported
    from relay.engines.tasks.views import TaskListing, TaskResult, TaskView


def task_result(result: TaskResult) -> str:
    task = result.task
    if result.action:
        return f"{result.action.capitalize()} {task.id}: {clip(task.title, 200)}"
    history = bullets(clip(line, 300) for line in result.history)
    return lines(f"{task.id} {indented(task.title)}", *details(task), titled("History:", history))


def task_listing(result: TaskListing) -> str:
    rows = [f"- {task.id} [{state(task)}] {clip(task.title, 120)}" for task in result.tasks]
    if more := result.total - len(rows):
        rows.append(f"… and {more:,} more: `relay task list --limit 0`")
    return lines(*rows) or "No tasks."


def imported(result: Imported) -> str:
    verb = "Would import" if result.dry_run else "Imported"
    headline = f"{verb} {counted(len(result.tasks), 'task')}"
    if result.already_there:
        headline += f"; {result.already_there} were imported before"
    rows = bullets(f"{task.id} {clip(task.title, 120)}".strip() for task in result.tasks)
    unread = bullets(clip(line, 200) for line in result.unread)
    return lines(f"{headline}.", *rows, titled("Not read, and left alone:", unread))


def claimed(result: Claimed) -> str:
    task = result.task
    scope = "shared through the remote" if result.shared else "local to this clone"
    notes = []
    for note in reversed(result.notes):
        label = "Dead end: " if note.dead_end else ""
        notes.append(label + clip(note.text, 500))
    return lines(
        f"Claimed {task.id} for {result.model}: {clip(task.title, 200)}",
        f"- Session: {result.session} (a lease of {result.ttl_minutes:g} minutes, {scope})",
        result.owns and f"- Owns: {', '.join(result.owns)}",
        task.acceptance and f"- Acceptance: {clip(task.acceptance, 500)}",
        task.notes and f"- Notes: {clip(task.notes, 1000)}",
        result.worktree and f"- Worktree: {result.worktree} (do all of the work there)",
        titled("Notes from earlier work on it, newest first:", bullets(notes, most=10)),
        f'When it is finished: `relay session end --done {task.id} --summary "…"`',
    )


def released(result: Released) -> str:
    return f"{result.task.id} is {result.task.status} again."


def state(task: TaskView) -> str:
    words = [f"claimed by {task.holder}" if task.holder else task.status]
    if task.priority != "normal" and task.status not in ("done", "dropped"):
        words.append(task.priority)
    if task.waiting_for:
        words.append(f"waits for {', '.join(task.waiting_for[:5])}")
    return ", ".join(words)


def details(task: TaskView) -> list[str]:
    fields = (
        ("Status", state(task)),
        ("Acceptance", task.acceptance),
        ("Proof", "optional" if task.proof == "optional" else ""),
        ("After", ", ".join(task.after)),
        ("Blocked", task.blocked),
        ("Notes", task.notes),
    )
    return [f"- {label}: {indented(value)}" for label, value in fields if value]
