"""Let a person complete a held handoff. No tool that a model can call reaches this."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from relay.documents.tasks import parse_id
from relay.engines.session.approval import ApprovedWork, require_unchanged
from relay.engines.session.end import hand_over
from relay.engines.session.handoff import Ended, Handoff
from relay.errors import Refused
from relay.gate.receipt import Approval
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
    """Show the hold through `confirm`, and on a yes run the handoff again with that approval."""
    project = open_project(root)
    held = find_held(project, task)
    if held is None:
        return _approve_divergence(project, confirm)
    if not confirm(review_of(held)):
        raise _declined()
    checkout = open_project(held.checkout)
    approval = Approval(by=person(project), tree=held.tree, reasons=(*held.approved, *held.reasons))
    return hand_over(
        checkout.root,
        Handoff.from_json(held.handoff),
        model=held.model,
        session=held.session,
        waiting=waiting,
        approved=ApprovedWork(approval, files=_bring_back_parked_work(checkout, held)),
    )


def find_held(project: Project, task: str | None) -> Held | None:
    """The held handoff of a task; with none named, the only one that can be meant."""
    choices = [held for held in all_held(project) if Path(held.checkout).is_dir()]
    if task:
        choices = [held for held in choices if held.name == parse_id(task)]
    elif here := [held for held in choices if held.checkout == str(project.root)]:
        # A session with no task goes first, since it has no name that a person could give.
        choices = [held for held in here if held.task is None] or here
    if len(choices) > 1:
        names = first_few([held.name for held in choices])
        raise Refused(f"Several handoffs are held: {names}.", "Name the task to approve.")
    return choices[0] if choices else None


def review_of(held: Held) -> Review:
    about = held.task or "this session"
    return Review(
        question=f"Approve these changes by {held.model}, and commit {about}?",
        reasons=tuple(held.reasons),
        summary=Handoff.from_json(held.handoff).summary,
        diff=held.diff,
        tree=held.tree,
    )


def _bring_back_parked_work(project: Project, held: Held) -> dict[str, str] | None:
    """Restore what `--park --clean` cleared away, and return the held files' fingerprints.

    None if the work was not parked, so that the approval is for the held tree as a whole.
    """
    repo = project.repo
    if not held.parked or repo is None or not repo.resolve(f"{held.parked}^"):
        return None
    parked_paths = [change.path for change in repo.changes(f"{held.parked}^", held.parked)]
    in_the_working_tree = set(repo.status().changed)
    cleared = [path for path in parked_paths if path not in in_the_working_tree]
    # A hold of format 1 has no fingerprints by which to check the files that are still there.
    if held.files is None and cleared != parked_paths:
        return None
    fingerprints = {}
    for path, as_shown in (held.files or {}).items():
        # The protocol's documents were committed by the parking itself.
        if path not in cleared and not project.is_document(path):
            fingerprints[path] = as_shown
    require_unchanged(project, fingerprints)
    if cleared:
        _apply_parked(repo, held.parked, cleared)
    for path in cleared:
        fingerprints[path] = files.fingerprint(project.root / path)
    return fingerprints


def _apply_parked(repo: Repo, parked: str, paths: list[str]) -> None:
    fix = f"Run `{restore_command(parked)}`, resolve any conflict, and hand over again."
    for commit in repo.log("--no-merges", f"{parked}^..HEAD", paths=True):
        touched = sorted(set(commit.paths).intersection(paths))
        if touched and not history.passed_the_gate(commit):
            message = f"{commit.id[:7]} has changed {first_few(touched)} since, unseen by you."
            raise Refused(message, fix)
    options = ("-p", "--binary", "--full-index", f"{parked}^", parked, "--", *paths)
    patch = repo.run("--literal-pathspecs", "diff-tree", *options).data
    # git applies all of a patch or none, and never over a file that is in the way.
    applied = repo.attempt("apply", "--whitespace=nowarn", stdin=patch)
    if applied.code:
        raise Refused(f"The parked work no longer applies: {applied.complaint}", fix)


def _approve_divergence(project: Project, confirm: Callable[[Review], bool]) -> Ended:
    """With nothing held, a person may instead lift the stop that rule R7 puts on the queue."""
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
