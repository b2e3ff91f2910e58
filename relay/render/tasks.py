"""Tasks and claims."""

from __future__ import annotations

from typing import TYPE_CHECKING

from relay.render.words import bullets, clip, clip_lines, indented, lines, titled
from relay.wording import first_few

if TYPE_CHECKING:
    from relay.engines.tasks.claim import Claimed
    from relay.engines.tasks.release import Released
    from relay.engines.tasks.split import Split
    from relay.engines.tasks.views import TaskListing, TaskResult, TaskView


def task_result(result: TaskResult) -> str:
    task = result.task
    if result.action:
        return f"{result.action.capitalize()} {task.id}: {clip(task.title, 200)}"
    history = bullets((clip_lines(line, 300) for line in result.history), most=len(result.history))
    actions = [f"- {action.label}: `{action.command}`" for action in task.actions]
    heading = f"{task.id} {indented(task.title)}"
    review = task.reviewer.agent and f"- Review: {task.reviewer.in_words}"
    return lines(heading, *details(task), review, *actions, titled("History:", history))


def task_listing(result: TaskListing) -> str:
    rows = [f"- {task.id} [{state(task)}] {clip(task.title, 120)}" for task in result.tasks]
    if more := result.total - len(rows):
        rows.append(f"… and {more:,} more: `relay task list --limit 0`")
    return lines(*rows) or "No tasks."


def split(result: Split) -> str:
    rows = bullets(f"{part.id} {clip(part.title, 120)}" for part in result.parts)
    waiting = result.dependants and f"Now waiting for them all: {first_few(result.dependants, 20)}."
    return lines(f"{result.task} is replaced by:", *rows, waiting)


def claimed(result: Claimed) -> str:
    task = result.task
    scope = "shared through the remote" if result.shared else "local to this clone"
    notes = []
    for note in reversed(result.notes):
        label = "Dead end: " if note.dead_end else ""
        notes.append(label + clip_lines(note.text, 500))
    return lines(
        f"Claimed {task.id} for {result.model}: {clip(task.title, 200)}",
        task.rejected
        and f"- A person rejected the last attempt: {clip_lines(task.rejected, 1000)}",
        f"- Session: {result.session} (a lease of {result.ttl_minutes:g} minutes, {scope})",
        result.owns and f"- Owns: {', '.join(result.owns)}",
        task.acceptance and f"- Acceptance: {clip(task.acceptance, 500)}",
        *(f"- SPEC.md asks: {clip(criterion, 500)}" for criterion in task.spec[:5]),
        task.may_change and f"- May change: {clip(', '.join(task.may_change), 500)}",
        task.notes and f"- Notes: {clip_lines(task.notes, 1000)}",
        to_mend(task) and f"- Still to mend: {indented(to_mend(task))}",
        task.answers and f"- A person has answered: {indented(task.answers)}",
        result.worktree and f"- Worktree: {result.worktree} (do all of the work there)",
        result.activate and f"- Before you test or install there: `{result.activate}`",
        titled("Notes from earlier work on it, newest first:", bullets(notes, most=10)),
        result.follows_another and f"What the last session was doing: `relay rescue {task.id}`",
        f'When it is finished: `relay session end --done {task.id} --summary "…"`',
    )


def released(result: Released) -> str:
    return f"{result.task.id} is {result.task.standing} again."


def state(task: TaskView) -> str:
    words = [f"claimed by {task.holder}" if task.standing == "claimed" else task.standing]
    if task.priority != "normal" and task.status not in ("done", "dropped"):
        words.append(task.priority)
    if task.waiting_for:
        words.append(f"waits for {', '.join(task.waiting_for[:5])}")
    return ", ".join(words)


def to_mend(task: TaskView) -> str:
    """Return a reviewer's open findings, one to a line, for whoever has the task now."""
    findings = task.reviewer.open_findings if task.status != "done" else ()
    return "\n".join(finding.why for finding in findings)


def details(task: TaskView) -> list[str]:
    fields = (
        ("Status", state(task)),
        ("Why", "" if task.standing in ("claimed", "blocked", "waiting") else task.reason),
        ("Rejected", task.rejected),
        ("Spec", "\n".join(task.spec)),
        ("Acceptance", task.acceptance),
        ("Proof", "optional" if task.proof == "optional" else ""),
        ("May change", ", ".join(task.may_change)),
        ("After", ", ".join(task.after)),
        ("Blocked", task.blocked),
        ("Notes", task.notes),
        ("Answers", task.answers),
        ("Still to mend", to_mend(task)),
    )
    return [f"- {label}: {indented(value)}" for label, value in fields if value]
