"""Let a person complete a held handoff. No tool that a model can call reaches this."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from relay.documents.tasks import parse_id
from relay.engines.handoff import Ended, Handoff
from relay.engines.refusals import Approval
from relay.engines.session_end import conclude
from relay.errors import Refused
from relay.gate.results import some
from relay.state import history
from relay.state.caller import person
from relay.state.edit import editing
from relay.state.held import Held, all_held
from relay.state.parked import restore_command
from relay.state.project import Project, Root, open_project
from relay.state.waiting import Waiting
from relay.workspace import files


@dataclass(frozen=True)
class Review:
    """What a person is asked to accept."""

    question: str
    reasons: tuple[str, ...]
    summary: str = ""
    diff: str = ""
    tree: str = ""


def approve(
    root: Root,
    task: str | None = None,
    *,
    confirm: Callable[[Review], bool],
    waiting: Waiting | None = None,
) -> Ended:
    project = open_project(root)
    held = find_held(project, task)
    if held is None:
        return _approve_divergence(project, confirm)
    if not confirm(review_of(held)):
        raise _declined()
    place = open_project(held.checkout)
    restored = _restore_if_cleared(place, held)
    approval = Approval(
        person(project), "" if restored else held.tree, (*held.approved, *held.reasons)
    )
    handoff = Handoff(**held.handoff)
    return conclude(place.root, handoff, held.model, held.session, waiting or Waiting(), approval)


def find_held(project: Project, task: str | None) -> Held | None:
    waiting = [held for held in all_held(project) if Path(held.checkout).is_dir()]
    if task:
        waiting = [held for held in waiting if held.name == parse_id(task)]
    elif here := [held for held in waiting if held.checkout == str(project.root)]:
        # A session with no task has no name that a person could give.
        waiting = [held for held in here if held.task is None] or here
    if len(waiting) > 1:
        names = some([held.name for held in waiting])
        raise Refused(f"Several handoffs are held: {names}.", "Name the task to approve.")
    return next(iter(waiting), None)


def review_of(held: Held) -> Review:
    about = held.task or "this session"
    question = f"Approve these changes by {held.model}, and commit {about}?"
    return Review(question, tuple(held.reasons), held.handoff["summary"], held.diff, held.tree)


def _restore_if_cleared(project: Project, held: Held) -> bool:
    """Bring parked work back, if it is not in the working tree. Say whether it was parked."""
    repo = project.repo
    if not held.parked or repo is None or (parked := repo.resolve(held.parked)) is None:
        return False
    paths = {change.path for change in repo.changes(f"{parked}^", parked)}
    if paths.intersection(repo.status().changed):
        return False
    patch = repo.run("diff-tree", "-p", "--binary", "--full-index", f"{parked}^", parked).data
    if repo.attempt("apply", "--whitespace=nowarn", stdin=patch).code:
        raise Refused(
            "The parked work no longer applies: the same lines have changed since.",
            f"Run `{restore_command(held.parked)}`, resolve it, and hand over again.",
        )
    return True


def _approve_divergence(project: Project, confirm: Callable[[Review], bool]) -> Ended:
    if not (sessions := history.diverging_sessions(project)):
        raise Refused("Nothing is waiting for approval.", "Run `relay session end` first.")
    lines = tuple(f"{entry.when} {entry.about}: {entry.summary}" for entry in sessions)
    if not confirm(Review("Three sessions in a row ended unfinished. Let agents go on?", lines)):
        raise _declined()
    with editing(project) as edit:
        edit.store(edit.run_dir / history.DIVERGENCE_APPROVAL, files.digest(sessions[0].identity))
    return Ended(outcome="approved", notices=("Agents may claim these tasks again.",))


def _declined() -> Refused:
    return Refused("Not approved; nothing has changed.", "Tell the agent what to do differently.")
