"""Let a person complete a held handoff. No tool that a model can call reaches this."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from relay.documents.tasks import parse_id
from relay.engines.session.end import conclude
from relay.engines.session.handoff import Ended, Handoff
from relay.engines.session.not_committed import Approval, changed_since_held
from relay.errors import Refused
from relay.state import history
from relay.state.caller import person
from relay.state.edit import editing
from relay.state.held import all_held
from relay.state.parked import restore_command
from relay.state.project import Project, Root, open_project
from relay.state.run_records import Held
from relay.state.waiting import Waiting
from relay.wording import first_few
from relay.workspace import files
from relay.workspace.repo import Repo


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
    approval = Approval(person(project), (*held.approved, *held.reasons), tree=held.tree)
    if held.parked and place.repo and place.repo.resolve(f"{held.parked}^"):
        approval = replace(approval, files=_bring_back_parked_work(place, held))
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
        names = first_few([held.name for held in waiting])
        raise Refused(f"Several handoffs are held: {names}.", "Name the task to approve.")
    return next(iter(waiting), None)


def review_of(held: Held) -> Review:
    about = held.task or "this session"
    question = f"Approve these changes by {held.model}, and commit {about}?"
    return Review(question, tuple(held.reasons), held.handoff["summary"], held.diff, held.tree)


def _bring_back_parked_work(project: Project, held: Held) -> dict[str, str] | None:
    """Restore what `--clean` cleared away. Return the held files as they must now stand."""
    repo, parked = project.require_repo(), held.parked
    changes = repo.changes(f"{parked}^", parked)
    # A hold from format 1 lists no files, so that only the parked ones are known to be its own.
    # The protocol's documents were committed by the parking itself.
    shown = {
        path: mark for path, mark in (held.files or {}).items() if not project.is_document(path)
    }
    in_tree = set(repo.status().changed)
    cleared = [change.path for change in changes if change.path not in in_tree]
    if len(cleared) < len(changes) and held.files is None:
        return None
    for path, fingerprint in shown.items():
        if path not in cleared and files.fingerprint(project.root / path) != fingerprint:
            raise changed_since_held()
    if cleared:
        _apply_parked(repo, parked, cleared)
    return {**shown, **{path: files.fingerprint(project.root / path) for path in cleared}}


def _apply_parked(repo: Repo, parked: str, paths: list[str]) -> None:
    by_hand = f"Run `{restore_command(parked)}`, resolve any conflict, and hand over again."
    for commit in repo.log("--no-merges", f"{parked}^..HEAD", paths=True):
        is_gated = commit.trailer("Relay-Gate") in (history.PASSED, history.APPROVED)
        if not is_gated and (touched := sorted(set(commit.paths).intersection(paths))):
            raise Refused(
                f"{commit.id[:7]} has changed {first_few(touched)} since, unseen by you.",
                by_hand,
            )
    options = ("-p", "--binary", "--full-index", f"{parked}^", parked, "--", *paths)
    patch = repo.run("--literal-pathspecs", "diff-tree", *options).data
    # git applies all of a patch or none, and never over a file that is in the way.
    applied = repo.attempt("apply", "--whitespace=nowarn", stdin=patch)
    if applied.code:
        raise Refused(f"The parked work no longer applies: {applied.complaint}", by_hand)


def _approve_divergence(project: Project, confirm: Callable[[Review], bool]) -> Ended:
    if not (sessions := history.diverging_sessions(project)):
        raise Refused("Nothing is waiting for approval.", "Run `relay session end` first.")
    lines = tuple(f"{entry.when} {entry.about}: {entry.summary}" for entry in sessions)
    if not confirm(Review("Three sessions in a row ended unfinished. Let agents go on?", lines)):
        raise _declined()
    with editing(project) as edit:
        edit.store(edit.run_state.divergence_approved, files.digest(sessions[0].identity))
    return Ended(outcome="approved", notices=("Agents may claim these tasks again.",))


def _declined() -> Refused:
    return Refused("Not approved; nothing has changed.", "Tell the agent what to do differently.")
