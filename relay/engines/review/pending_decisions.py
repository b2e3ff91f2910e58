"""Keep the decisions of `relay review --each` until they are carried out.

Each has a file of its own, so two terminals cannot overwrite each other's.
"""

from pathlib import Path
from typing import NamedTuple

from relay.engines.review.agenda import Agenda, Case, Choice
from relay.engines.review.decisions import Decision
from relay.state.project import Project
from relay.state.run_state import Record
from relay.workspace import files
from relay.workspace.clutter import without_clutter

_FOLDER = "pending-decisions"


class PendingDecision(NamedTuple):
    """A stored `Decision`. `shown` is a digest of all that the person was shown for it."""

    key: str
    name: str
    shown: str
    choice: Choice
    words: str = ""
    lines_unread: int = 0


def remember(root: Path, decision: Decision) -> None:
    case = decision.case
    pending = PendingDecision(
        case.key, case.name, _digest(case), decision.choice, decision.words, decision.lines_unread
    )
    _record(root, files.digest(case.key)).write(pending)


def forget(root: Path, key: str) -> None:
    _record(root, files.digest(key)).delete()


def made_earlier(agenda: Agenda) -> tuple[dict[int, Decision], list[PendingDecision]]:
    """Return the stored decisions by their case's position, and those whose case has changed."""
    folder = Project(agenda.root).run_state.folder / _FOLDER
    records = (_record(agenda.root, path.stem) for path in without_clutter(folder.glob("*.json")))
    standing, outdated = {}, []
    for pending in filter(None, (record.read() for record in records)):
        position = agenda.position_of(pending.key)
        if position is not None and _digest(case := agenda[position]) == pending.shown:
            standing[position] = Decision(case, pending.choice, pending.words, pending.lines_unread)
        elif agenda.only_task in (None, pending.key):
            outdated.append(pending)
    return dict(sorted(standing.items())), outdated


def _digest(case: Case) -> str:
    return files.digest(case.task, case.items, case.choices, case.work)


def _record(root: Path, name: str) -> Record[PendingDecision]:
    return Record(Project(root).run_state, f"{_FOLDER}/{name}", PendingDecision)
