"""One self-contained HTML page of the whole project."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from relay import secrets
from relay.documents.markdown import now
from relay.documents.tasks import Task
from relay.engines.result import Result
from relay.engines.review.changes import with_changes
from relay.engines.review.items import Item, awaiting_a_person, handed_over, in_progress, superseded
from relay.engines.tasks.criteria import criteria_progress
from relay.engines.tasks.shared_tasks import with_shared_tasks
from relay.engines.tasks.views import TaskView
from relay.errors import Refused
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import begun_tasks
from relay.projection import templates
from relay.rules import run_rules
from relay.rules.finding import Subject
from relay.state.known_secrets import known_secrets
from relay.state.project import Project, Root, open_project
from relay.workspace import files

_SIGNATURE = b'<meta name="generator" content="relay">'
# In the order in which they must run.
_SCRIPTS = ("elements", "diff", "cards", "task", "graph", "timeline", "filter", "page")

Row = dict[str, Any]


@dataclass(frozen=True)
class Board(Result):
    """Where the page was written."""

    path: str


def board(root: Root, *, output: str | None = None) -> Board:
    project = with_shared_tasks(open_project(root))
    if output:
        path = Path(output).resolve()
    else:
        project.run_state.create()
        path = project.run_state.board_page
    existing = files.read_bytes(path)
    if existing and _SIGNATURE not in existing[:1000]:
        raise Refused(f"{path} exists and is not a board.", "Name another file with --output.")
    assets = templates.data_folder("templates") / "board"
    page = templates.render_source(
        templates.built_in("board.html"),
        "board.html",
        name=project.name,
        made=now(),
        data=_data(project),
        css=(assets / "style.css").read_text("utf-8"),
        js="\n".join((assets / f"{name}.js").read_text("utf-8") for name in _SCRIPTS),
    )
    files.replace(path, known_secrets(project).hide(secrets.redact(page)).encode(errors="replace"))
    return Board(path=str(path))


def _data(project: Project) -> dict[str, list[Row]]:
    """All that the scripts in `templates/board/` draw."""
    queue = Queue(project)
    # First, so that the rest can reuse the memory that making these takes.
    items = _items(queue)
    return {
        "tasks": [_task(queue, task) for task in (*project.tasks, *project.archived_tasks)],
        "items": items,
        "problems": _problems(project),
        "criteria": [vars(standing) for standing in criteria_progress(project)],
        "decisions": _decisions(project),
    }


def _items(queue: Queue) -> list[Row]:
    project = queue.project
    awaiting = awaiting_a_person(queue)
    shown_already = {one.entry for one in awaiting}
    entries = [entry for entry in project.entries if entry not in shown_already]
    begun = in_progress(queue, begun_tasks(project))
    found = [*awaiting, *begun, *handed_over(queue, entries, superseded(project))]
    items = with_changes(project, found, wants_diff=lambda item: bool(item.awaits))
    return [_item(item) for item in items]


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
