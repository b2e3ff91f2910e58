"""Let a person complete a held handoff. No tool that a model can call reaches this."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace

from relay.documents.review_report import ReviewReport
from relay.documents.tasks import parse_id
from relay.engines.branches.land import land as land_task
from relay.engines.result import Result
from relay.engines.review.items import queued_by
from relay.engines.review.review import review
from relay.engines.reviewer.recording import write_into_the_log
from relay.engines.session.approved_work import ApprovedWork
from relay.engines.session.commit import how_it_gets_merged
from relay.engines.session.end import hand_over
from relay.engines.session.handoff import Ended, Handoff
from relay.errors import Refused
from relay.lifecycle import actions, transitions
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import TaskRecord, find_held, where_held
from relay.state import history, layout
from relay.state.caller import person
from relay.state.credentials import credentials_withheld
from relay.state.deadline import Waiting
from relay.state.edit import editing
from relay.state.project import Project, Root, open_project
from relay.state.run_records import Held
from relay.state.shared_work import shared_work
from relay.wording import first_few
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
    moves: dict[str, str] = field(default_factory=dict)
    reviewer: ReviewReport = field(default_factory=ReviewReport)
    queued: tuple[str, ...] = ()


class Declined(Refused):
    """The person said no to the work of `task`, or of the held session."""

    def __init__(self, task: str | None) -> None:
        fix = f"To send it back to the agents: `{actions.reject(task).command}`."
        super().__init__("Not approved; nothing has changed.", fix)
        self.task = task


@dataclass
class _Question:
    held: Held
    confirm: Callable[[Review], bool]
    reviewer: ReviewReport
    was_asked: bool = False

    def ask(self) -> None:
        asked = replace(review_of(self.held), reviewer=self.reviewer)
        if not self.was_asked and not self.confirm(asked):
            raise Declined(self.held.task)
        self.was_asked = True


@dataclass(frozen=True)
class Approved(Result):
    """What came of each task, when several were named. Its status is that of the first failure."""

    tasks: tuple[Ended, ...]


def approve(
    root: Root,
    task: str | None = None,
    *,
    confirm: Callable[[Review], bool],
    land: bool = False,
    waiting: Waiting | None = None,
) -> Ended:
    """Judge the held work on today's code, show it through `confirm`, and on a yes commit it.

    With `land`, work that is then on a branch lands too, unless it is for a pull request.
    """
    project = open_project(root)
    main = Project(project.main_root)
    held = find_held(project, task)
    may_land = land and not main.uses_pull_requests(held.task if held else task and parse_id(task))
    if held is None:
        unmerged = Queue(main).unmerged.get(parse_id(task)) if task else None
        if task and unmerged and unmerged.stopped_by:
            ended = _overrule_the_reviewer(main, parse_id(task), confirm)
            return _land_if_possible(main, ended, confirm, waiting) if may_land else ended
        if task and (shared := shared_work(main, parse_id(task))) and shared.url:
            raise Refused(
                f"{parse_id(task)} is up to its pull request, {shared.url}.",
                "Merge that to approve it, then run `relay pr`.",
            )
        if task and shared and shared.outcome == "held":
            raise Refused(
                f"{parse_id(task)} was held in another clone, and can be approved only there.",
                f'Or bring it here: `relay reject {parse_id(task)} --keep-code --why "…"`, '
                "and then run the task.",
            )
        if task and unmerged and may_land:
            return _land(main, Ended(task=parse_id(task), outcome="done"), confirm, waiting)
        return approve_divergence(project, task, confirm)
    if fallen := Queue(main).outdated.get(held.name):
        raise Refused(
            f"{held.name} was built on work of {first_few(fallen)} that no longer stands.",
            "The next `relay run` has an agent move it onto today's code.",
        )
    held_task = main.find_task(held.name)
    reviewer = Queue(main).review_of(held_task) if held_task else ReviewReport()
    question = _Question(held, confirm, reviewer)
    ended = _complete(project, question, waiting)
    if ended.status == "held" and not question.was_asked:
        # There is more to accept than when it was held, and the hold now says all of it.
        question.held = find_held(project, held.task) or held
        ended = _complete(project, question, waiting)
    if ended.status == "red":
        fix = f"It cannot be approved as it is. {actions.reject(held.task).hint}"
        return replace(ended, fix=fix)
    if not ended.ok or ended.outcome != "done" or ended.task is None:
        return ended
    main = Project(project.main_root)
    if may_land and layout.task_of_branch(held.branch) and ended.task in Queue(main).unmerged:
        return _land_if_possible(main, ended, confirm, waiting)
    notices = how_it_gets_merged(where_held(project, held), ended.task)
    return replace(ended, notices=(*ended.notices, *notices))


def approve_each(root: Root, tasks: Sequence[str], approve_one: Callable[[str], Ended]) -> Approved:
    """Approve several tasks, each after those that it builds on. A failure stops no other."""
    project = open_project(root)
    ids = dict.fromkeys(project.task(task).id for task in tasks)
    results = []
    for task in sorted(ids, key=lambda task: len(TaskRecord(project, task).branch.built_on)):
        try:
            results.append(approve_one(task))
        except Refused as refusal:
            results.append(Ended(task, status="refused", message=refusal.message, fix=refusal.fix))
    if failed := next((result for result in results if not result.ok), None):
        message = f"{failed.task} is not approved. {failed.message}"
        return Approved(tuple(results), status=failed.status, message=message, fix=failed.fix)
    return Approved(tuple(results))


def _overrule_the_reviewer(main: Project, task: str, confirm: Callable[[Review], bool]) -> Ended:
    """Show a person both sides of a dispute and, on a yes, record that the work may land."""
    shown, item = TaskRecord(main, task).review, review(main.root, task).items[0]
    asked = Review(
        question=f"Approve {task} by {item.model}, in spite of its reviewer?",
        reasons=tuple(f"Risk: {risk}" for risk in item.risks),
        summary=item.summary,
        diff=item.diff,
        reviewer=item.reviewer,
        queued=item.queued,
    )
    if not confirm(asked):
        raise Declined(task)
    with editing(main) as edit:
        if shown is None or TaskRecord(edit, task).review != shown:
            raise Refused(f"{task} has changed since it was shown.", "Repeat the command.")
        approved = transitions.approve_in_spite_of_review(edit, task, shown, person(main))
    write_into_the_log(Project(main.root), task, approved.report)
    return Ended(task=task, outcome="done")


def _land_if_possible(
    main: Project, ended: Ended, confirm: Callable[[Review], bool], waiting: Waiting | None
) -> Ended:
    """Land approved work. The approval stands whatever comes of that, so nothing is a failure."""
    try:
        landed = _land(main, ended, confirm, waiting)
    except Refused as refusal:
        landed = Ended(status="refused", message=refusal.message, fix=refusal.fix)
    if landed.ok:
        return landed
    notice = f"It is approved, and has not landed. {landed.message} {landed.fix}"
    return replace(ended, notices=(*ended.notices, notice))


def _land(
    main: Project, ended: Ended, confirm: Callable[[Review], bool], waiting: Waiting | None
) -> Ended:
    """Land a finished task, asking the person about any hold that only the landing shows."""
    assert ended.task is not None

    def ask(reasons: tuple[str, ...], diff: str) -> str:
        if not confirm(Review(f"Land {ended.task}?", reasons, diff=diff)):
            raise Declined(ended.task)
        return person(main)

    landed = land_task(main.root, ended.task, waiting=waiting, ask=ask)
    if not landed.ok:
        return replace(
            ended,
            status=landed.status,
            message=f"{landed.message}.",
            fix=landed.fix,
            failure=landed.failure,
        )
    notices = [*ended.notices, *landed.notices]
    stacked = [
        one for one in Queue(Project(main.root)).unmerged if _builds_on(main, one, ended.task)
    ]
    if stacked:
        notices.append(f"Built on it, for `relay run` or `relay land`: {first_few(stacked, 20)}.")
    return replace(ended, commit=landed.commit, landed_on=landed.base, notices=tuple(notices))


def _builds_on(project: Project, task: str, earlier: str) -> bool:
    return earlier in TaskRecord(project, task).branch.built_on


def review_of(held: Held) -> Review:
    about = held.task or "this session"
    return Review(
        question=f"Approve these changes by {held.model}, and commit {about}?",
        reasons=tuple(held.reasons),
        summary=Handoff.from_json(held.handoff).summary,
        diff=held.diff,
        tree=held.tree,
        files=tuple(sorted(held.files or ())),
        moves=held.moves,
        queued=queued_by(held),
        command_for_all=f"relay review {held.task}" if held.task else "relay board --open",
    )


def _complete(project: Project, question: _Question, waiting: Waiting | None) -> Ended:
    held = question.held
    checkout = where_held(project, held)
    _require_same_branch(checkout, held)
    # The tests of a run's agent start before the person has seen them.
    with credentials_withheld() if TaskRecord(project, held.name).attempts else nullcontext():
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
            f"Run `git switch {held.branch}` there, then `{actions.approve(held.task).command}`.",
        )


def approve_divergence(
    project: Project, task: str | None, confirm: Callable[[Review], bool]
) -> Ended:
    """Let a person lift the stop that rule R7 puts on the queue."""
    sessions = history.diverging_sessions(project)
    if not sessions or (task and project.task(task).id not in [one.task for one in sessions]):
        raise Refused("Nothing is waiting for approval.", "`relay review` lists what awaits you.")
    lines = tuple(f"{entry.when} {entry.about}: {entry.summary}" for entry in sessions)
    if not confirm(Review("Three sessions in a row ended unfinished. Let agents go on?", lines)):
        raise Refused("Not approved; nothing has changed.", "Reword, split or drop those tasks.")
    with editing(project) as edit:
        edit.store(edit.run_state.divergence_approved, files.digest(sessions[0].identity))
    return Ended(outcome="approved", notices=("Agents may claim these tasks again.",))
