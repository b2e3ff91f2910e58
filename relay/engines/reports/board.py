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
from relay.gate.receipt import NO_PROOF, Receipt
from relay.projection import templates
from relay.state.held import all_held
from relay.state.project import Project, Root, open_project
from relay.state.queue import Queue
from relay.workspace import files

_SIGNATURE = b'<meta name="generator" content="relay">'
_TEXT_SHOWN = 600
_DIFF_SHOWN = 20_000

Row = dict[str, Any]


@dataclass(frozen=True)
class Board(Result):
    """Where the page was written."""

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
    assets = templates.data_folder("templates")
    page = templates.render_source(
        templates.built_in("board.html"),
        "board.html",
        name=project.name,
        made=now(),
        data=_data(project),
        css=(assets / "board.css").read_text("utf-8"),
        js=(assets / "board.js").read_text("utf-8"),
    )
    files.replace(path, secrets.redact(page).encode(errors="replace"))
    return Board(path=str(path))


def _data(project: Project) -> dict[str, list[Row]]:
    """All that `templates/board.js` draws."""
    queue = Queue(project)
    return {
        "tasks": _tasks(queue),
        "attention": _attention(queue),
        "sessions": _sessions(project),
        "deadEnds": _dead_ends(project),
        "decisions": _decisions(project),
    }


def _tasks(queue: Queue) -> list[Row]:
    project, receipts = queue.project, {}
    # Oldest first, so that a task that was finished twice keeps its newest receipt.
    for entry in reversed(project.entries):
        if entry.outcome == "done":
            receipts[entry.task] = entry.receipt
    rows = []
    for task in (*project.tasks, *project.archived_tasks):
        state: str = queue.status(task)
        if state == "open" and queue.waiting_for(task):
            state = "waiting"
        claim = queue.live_claim(task.id)
        rows.append(
            {
                "id": task.id,
                "title": task.title[:_TEXT_SHOWN],
                "state": state,
                "after": task.after,
                "priority": task.priority,
                "holder": claim.model if claim else "",
                "detail": (task.field("blocked") or task.acceptance)[:_TEXT_SHOWN],
                "grade": _grade(receipts.get(task.id, "")) if state == "done" else "",
                "proof": _proof(receipts.get(task.id, "")) if state == "done" else "",
            }
        )
    return rows


def _attention(queue: Queue) -> list[Row]:
    diffs = {held.task: held.diff for held in all_held(queue.project)}
    rows = []
    for attention in needing_a_person(queue):
        diff = diffs.get(attention.task, "") if attention.kind == "held" else ""
        rows.append({**asdict(attention), "diff": diff[:_DIFF_SHOWN]})
    return rows


def _sessions(project: Project) -> list[Row]:
    rows = []
    for entry in project.entries:
        rows.append({**vars(Session.of(entry)), "summary": entry.summary[:_TEXT_SHOWN]})
    return rows


def _dead_ends(project: Project) -> list[Row]:
    rows = []
    for entry, text in lines_labelled(project.entries, "Dead end"):
        about = {"when": entry.when[:10], "task": entry.task, "model": entry.model}
        rows.append({**about, "text": text[:_TEXT_SHOWN]})
    return rows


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


def _grade(receipt: str) -> str:
    if not receipt:
        return "no evidence"
    return Receipt.parse(receipt).acceptance


def _proof(receipt: str) -> str:
    if not receipt:
        return ""
    proof = Receipt.parse(receipt).proof
    return proof.grade if proof else NO_PROOF
