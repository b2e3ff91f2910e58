"""Let a person complete a held handoff. No tool that a model can call reaches this."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from relay.engines.session.approved_work import ApprovedWork
from relay.engines.session.end import hand_over
from relay.engines.session.handoff import Ended, Handoff
from relay.errors import Refused
from relay.state import history
from relay.state.caller import person
from relay.state.deadline import Waiting
from relay.state.edit import editing
from relay.state.held import checkout_of, find_held
from relay.state.project import Project, Root, open_project
from relay.state.run_records import Held
from relay.workspace import files


@dataclass(frozen=True)
class Review:
    """What a person is asked to accept."""

    question: str
    reasons: tuple[str, ...]
    summary: str = ""
    diff: str = ""
    tree: str = ""
    # `diff` has only what it is held for. These are all the files, and the command that shows them.
    files: tuple[str, ...] = ()
    command_for_all: str = ""


class Declined(Refused):
    """The person said no to `held`."""

    def __init__(self, held: Held) -> None:
        fix = f'To send it back to the agents: `{held.reject_command} "…"`.'
        super().__init__("Not approved; nothing has changed.", fix)
        self.held = held


@dataclass
class _Question:
    held: Held
    confirm: Callable[[Review], bool]
    was_asked: bool = False

    def ask(self) -> None:
        if not self.was_asked and not self.confirm(review_of(self.held)):
            raise Declined(self.held)
        self.was_asked = True


def approve(
    root: Root,
    task: str | None = None,
    *,
    confirm: Callable[[Review], bool],
    waiting: Waiting | None = None,
) -> Ended:
    """Judge the held work on today's code, show it through `confirm`, and on a yes commit it."""
    project = open_project(root)
    held = find_held(project, task)
    if held is None:
        return _approve_divergence(project, task, confirm)
    question = _Question(held, confirm)
    ended = _complete(project, question, waiting)
    if ended.status == "held" and not question.was_asked:
        # There is more to accept than when it was held, and the hold now says all of it.
        question.held = find_held(project, held.task) or held
        ended = _complete(project, question, waiting)
    if ended.status == "red":
        fix = f'It cannot be approved as it is. Send it back: `{held.reject_command} "…"`.'
        return replace(ended, fix=fix)
    return ended


def review_of(held: Held) -> Review:
    about = held.task or "this session"
    return Review(
        question=f"Approve these changes by {held.model}, and commit {about}?",
        reasons=tuple(held.reasons),
        summary=Handoff.from_json(held.handoff).summary,
        diff=held.diff,
        tree=held.tree,
        files=tuple(sorted(held.files or ())),
        command_for_all=f"relay review {held.task}" if held.task else "relay board --open",
    )


def _complete(project: Project, question: _Question, waiting: Waiting | None) -> Ended:
    held = question.held
    checkout = checkout_of(project, held)
    _require_same_branch(checkout, held)
    return hand_over(
        checkout.root,
        Handoff.from_json(held.handoff),
        model=held.model,
        session=held.session,
        waiting=waiting,
        approved=ApprovedWork.of(checkout, held, by=person(project), ask=question.ask),
    )


def _require_same_branch(checkout: Project, held: Held) -> None:
    repo = checkout.repo
    if repo is None or str(checkout.root) != held.checkout or held.branch in ("", repo.branch()):
        return
    if repo.resolve(f"refs/heads/{held.branch}"):
        raise Refused(
            f"This was held on the branch {held.branch}, which {checkout.root} has since left.",
            f"Run `git switch {held.branch}` there, then `{held.command}`.",
        )


def _approve_divergence(
    project: Project, task: str | None, confirm: Callable[[Review], bool]
) -> Ended:
    """With nothing held, a person may instead lift the stop that rule R7 puts on the queue."""
    sessions = history.diverging_sessions(project)
    if not sessions or (task and project.task(task).id not in [one.task for one in sessions]):
        raise Refused("Nothing is waiting for approval.", "`relay review` lists what awaits you.")
    lines = tuple(f"{entry.when} {entry.about}: {entry.summary}" for entry in sessions)
    if not confirm(Review("Three sessions in a row ended unfinished. Let agents go on?", lines)):
        raise Refused("Not approved; nothing has changed.", "Reword, split or drop those tasks.")
    with editing(project) as edit:
        edit.store(edit.run_state.divergence_approved, files.digest(sessions[0].identity))
    return Ended(outcome="approved", notices=("Agents may claim these tasks again.",))
