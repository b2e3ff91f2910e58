"""One self-contained HTML page of the whole project."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from relay import secrets
from relay.documents.markdown import now
from relay.engines.reports.status import Session, needing_a_person
from relay.engines.result import Result
from relay.engines.session.relevant_history import lines_labelled
from relay.errors import Refused
from relay.gate.receipt import Receipt
from relay.projection import templates
from relay.state.held import all_held
from relay.state.project import Project, Root, open_project
from relay.state.queue import Queue
from relay.workspace import files

_SIGNATURE = b'<meta name="generator" content="relay">'
_TEXT_SHOWN = 600


@dataclass(frozen=True)
class Board(Result):
    path: str


def board(root: Root, *, output: str | None = None) -> Board:
    project = open_project(root)
    if output:
        path = Path(output).resolve()
    else:
        project.run_state.create()
        path = project.run_state.board_page
    existing = files.read_bytes(path)
    if existing and _SIGNATURE not in existing[:1000]:
        raise Refused(f"{path} exists and is not a board.", "Name another file with --output.")
    assets = {
        kind: (templates.data_folder("templates") / f"board.{kind}").read_text("utf-8")
        for kind in ("css", "js")
    }
    page = templates.render_source(
        templates.built_in("board.html"),
        "board.html",
        name=project.name,
        made=now(),
        data=_data(project),
        **assets,
    )
    files.replace(path, secrets.redact(page).encode(errors="replace"))
    return Board(str(path))


def _data(project: Project) -> dict[str, Any]:
    queue, diffs = Queue(project), {held.task: held.diff for held in all_held(project)}
    receipts = {one.task: one.receipt for one in reversed(project.entries) if one.outcome == "done"}
    return {
        "tasks": [
            {
                "id": task.id,
                "title": task.title[:_TEXT_SHOWN],
                "state": "waiting"
                if (state := queue.status(task)) == "open" and queue.waiting_for(task)
                else state,
                "after": task.after,
                "priority": task.priority,
                "holder": claim.model if (claim := queue.live_claim(task.id)) else "",
                "detail": (task.field("blocked") or task.acceptance)[:_TEXT_SHOWN],
                "grade": _grade(receipts.get(task.id, "")) if state == "done" else "",
            }
            for task in (*project.tasks, *project.archived_tasks)
        ],
        "attention": [
            asdict(one) | {"diff": diffs.get(one.task, "")[:20000] if one.kind == "held" else ""}
            for one in needing_a_person(queue)
        ],
        "sessions": [
            vars(Session.of(one)) | {"summary": one.summary[:_TEXT_SHOWN]}
            for one in project.entries
        ],
        "deadEnds": [
            {
                "when": entry.when[:10],
                "task": entry.task,
                "model": entry.model,
                "text": text[:_TEXT_SHOWN],
            }
            for entry, text in lines_labelled(project.entries, "Dead end")
        ],
        "decisions": [
            {
                "when": one.date,
                "title": one.title,
                "why": one.value("why"),
                "rejected": one.value("rejected"),
                "current": one.is_current,
            }
            for one in project.decisions
        ],
    }


def _grade(receipt: str) -> str:
    if not receipt:
        return "no evidence"
    return Receipt.parse(receipt).acceptance
