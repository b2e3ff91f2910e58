"""Gather all that the board's scripts draw, as plain values."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

from relay.documents.tasks import Task
from relay.engines.reports.board_code import ShownCode
from relay.engines.review.changes import changes_of
from relay.engines.review.items import (
    Item,
    awaiting_a_person,
    finished_later,
    handed_over,
    in_progress,
    superseded,
    unseen,
)
from relay.engines.tasks.criteria import criteria_progress
from relay.engines.tasks.views import TaskView
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import begun_tasks
from relay.rules import run_rules
from relay.rules.finding import Subject
from relay.secrets import KnownSecrets
from relay.state.project import Project
from relay.state.run_history import past_runs

Row = dict[str, Any]


def board_data(project: Project, known: KnownSecrets) -> dict[str, Iterable[Row]]:
    """Return the rows that the scripts in `templates/board/` draw. Most are made only as read."""
    queue = Queue(project)
    return {
        "items": _items(queue, known),
        "tasks": (_task(queue, task) for task in (*project.tasks, *project.archived_tasks)),
        "runs": map(asdict, past_runs(project)),
        "problems": _problems(project),
        "criteria": map(vars, criteria_progress(project)),
        "decisions": _decisions(project),
    }


def _items(queue: Queue, known: KnownSecrets) -> Iterator[Row]:
    """Yield what awaits a person, the work in progress, and then the log, newest first."""
    project = queue.project
    awaiting = awaiting_a_person(queue)
    shown_already = {one.entry for one in awaiting}
    entries = [entry for entry in project.entries if entry not in shown_already]
    new = set(unseen(project)) - shown_already
    begun = in_progress(queue, begun_tasks(project))
    fallen = superseded(project) | finished_later(project)
    found = [*awaiting, *begun, *handed_over(queue, entries, fallen)]
    code = ShownCode(project, known)
    for sourced, change in zip(found, changes_of(project, found), strict=True):
        row = _item(change.item)
        if sourced.entry in new:
            row["is_new"] = True
        if change.span and not change.item.task:
            row["start"] = change.span[0]  # `relay review` cannot name it, so git must.
        if (change.item.awaits or sourced.entry in new) and (shown := code.of(change)):
            row["code"] = [_without_blanks(vars(file)) for file in shown]
        yield row


def _task(queue: Queue, task: Task) -> Row:
    view = TaskView.of(task, queue)
    row = {name: getattr(view, name) for name in view.__dataclass_fields__}
    return _without_blanks({**row, "actions": (), "reviewer": None})  # Its items have them.


def _item(item: Item) -> Row:
    row = {**vars(item), "in_words": item.in_words, "receipt": ""}
    row["reviewer"] = item.review_in_words and {
        **_without_blanks(asdict(item.reviewer)),
        "in_words": item.review_in_words,
    }
    row["actions"] = [vars(action) for action in item.actions]
    row["changes"] = [vars(change) for change in item.changes]
    return _without_blanks(row)


def _without_blanks(row: Row) -> Row:
    """Most fields of most rows are empty, and there may be tens of thousands."""
    return {name: value for name, value in row.items() if value}


def _problems(project: Project) -> list[Row]:
    rows = []
    for check in run_rules(Subject.on_disk(project), fast=True):
        for finding in check.findings:
            level = finding.level or check.result
            rows.append(
                {"rule": check.id, "level": level, "text": str(finding), "fix": finding.fix}
            )
    return sorted(rows, key=lambda row: row["level"] != "error")


def _decisions(project: Project) -> list[Row]:
    return [
        {
            "when": decision.date,
            "title": decision.title,
            "why": decision.value("why"),
            "rejected": decision.value("rejected"),
            "current": decision.is_current,
        }
        for decision in project.decisions
    ]
