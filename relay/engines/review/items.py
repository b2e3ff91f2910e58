"""What awaits a person, and what was handed over, for `status`, `review` and the board alike."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from relay.documents.acceptance import Acceptance
from relay.documents.log import LogEntry
from relay.documents.review_report import ReviewReport
from relay.documents.tasks import Task, ids_in
from relay.engines.branches.own_work import tip_of
from relay.engines.history.branch_logs import BranchLogs
from relay.engines.rescue.attempts import words_in_place_of_a_handoff
from relay.engines.reviewer.submission import is_verdict_outdated
from relay.engines.saved_work.carry_over import start_of
from relay.engines.saved_work.parcel import unwrapped
from relay.engines.session.handoff import Handoff
from relay.gate.receipt import NO_CODE_CHANGED, NO_PROOF, ProofGrade, Receipt
from relay.lifecycle.actions import Action
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import TaskRecord
from relay.lifecycle.standing import Standing, StandingName, standing_of_a_hold
from relay.state.history import diverging_sessions
from relay.state.project import Project
from relay.state.run_history import tasks_under_way
from relay.state.run_records import Held, SharedWork
from relay.wording import grade_in_words
from relay.workspace import files
from relay.workspace.diffstat import FileChange

Awaits = Literal["held", "blocked", "diverging", "unmerged", "parked"]

# For each standing that may await a person, the most pressing first: `awaits`, and its outcome.
_AWAITING: dict[StandingName, tuple[Awaits, str]] = {
    "held": ("held", "done"),
    "blocked": ("blocked", "blocked"),
    "unlanded": ("unmerged", "done"),
    "in-review": ("unmerged", "done"),
    "parked": ("parked", "parked"),
}

# The weakest evidence first. A finish from before proof has no grade; nor has unfinished work.
_WEAKEST_FIRST = (NO_CODE_CHANGED, "unproved", "unknown", "done", "ungraded", "exercised", "proved")
_GRADE = re.compile(
    r"\n- Gate: .*? \| proof (unproved|unknown|exercised|proved)\b( \| no code changed)?"
)


@dataclass(frozen=True)
class Item:
    """A handoff, or something that `awaits` a person for the reasons in `why`.

    `let_through` are the holds that were approved, allowed in advance or only reported.
    `changes.py` fills in what takes git: the fields from `commit` on and, through
    `unfinished.py`, where unfinished work lies.
    """

    task: str | None
    outcome: str
    title: str = ""
    # Where its task stands now.
    standing: str = ""
    awaits: Awaits | None = None
    why: tuple[str, ...] = ()
    sign_off: str = ""
    model: str = ""
    when: str = ""
    summary: str = ""
    proof: ProofGrade | None = None
    reason: str = ""
    no_code_changed: bool = False
    # What the receipt says of the new code, such as the functions that no test ran.
    facts: tuple[str, ...] = ()
    receipt: str = ""
    evidence: str = ""
    risks: tuple[str, ...] = ()
    dead_ends: tuple[str, ...] = ()
    context: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    let_through: tuple[str, ...] = ()
    approved_by: str = ""
    reviewer: ReviewReport = field(default_factory=ReviewReport)
    is_from_a_run: bool = False
    # What its agent said last, if that left no handoff.
    last_words: str = ""
    # Where the work is, if it is not on this branch.
    branch: str = ""
    pull_request: str = ""
    # For a blocked or parked task: its worktree, and the changed files there that no commit has.
    worktree: str = ""
    unsaved: tuple[str, ...] = ()
    # The tasks that the work adds to the queue.
    queued: tuple[str, ...] = ()
    # What has since happened to a finish that no longer stands: rejected, reopened or redone.
    # For a handoff that left its task unfinished: done.
    since: str = ""
    actions: tuple[Action, ...] = ()
    commit: str | None = None
    # `files` and `unsaved` have both paths of a moved file, and `moves` its new one by its old.
    files: tuple[str, ...] = ()
    moves: dict[str, str] = field(default_factory=dict)
    changes: tuple[FileChange, ...] = ()
    diff: str = ""
    # The tasks whose work had not landed when this began from it.
    built_on: tuple[str, ...] = ()
    # Commits made by hand in a shared checkout during the work, by its agent or by a person.
    meanwhile: tuple[str, ...] = ()
    # The dependencies that it adds, and the commands that install them in the user's checkout.
    added_dependencies: tuple[str, ...] = ()
    install: tuple[str, ...] = ()

    @property
    def review_in_words(self) -> str:
        """The reviewer's verdict; nothing for work that was done while a person watched."""
        return self.reviewer.in_words if self.reviewer.agent or self.is_from_a_run else ""

    @property
    def in_words(self) -> str:
        """What awaits a person, or how the handoff ended."""
        if self.sign_off:
            return "held, awaits your sign-off"
        if self.awaits:
            return self.standing or self.outcome
        outcome = "logged" if self.outcome == "none" else self.outcome
        if self.since:
            return f"{outcome}, but since {self.since}"
        if self.outcome == "done" and self.proof:
            grade = NO_CODE_CHANGED if self.no_code_changed else grade_in_words(self.proof)
            return f"done, {grade}"
        return outcome


@dataclass(frozen=True)
class Sourced:
    """An item, with the log entry or the hold that it stands for."""

    item: Item
    entry: LogEntry | None = None
    held: Held | None = None
    # The commit that leads to the entry.
    tip: str = "HEAD"
    # For unfinished or pushed work: the commit from which it began, and the one that has it.
    work: tuple[str, str] | None = None


def awaiting_a_person(queue: Queue) -> list[Sourced]:
    """Return what awaits a person, less the work that a run is still reviewing or landing."""
    in_a_run = tasks_under_way(queue.project)
    return [one for one in left_for_a_person(queue) if one.item.task not in in_a_run]


def left_for_a_person(queue: Queue) -> list[Sourced]:
    """Return all whose standing calls for a person, the most pressing first."""
    project = queue.project
    found = [Sourced(_of_a_hold(queue, held), held=held) for held in queue.held.values()]
    if diverging_sessions(project):
        item = Item(
            task=None,
            outcome="diverging",
            awaits="diverging",
            why=("three sessions in a row ended unfinished",),
            actions=(Action("Let agents go on", "relay approve"),),
        )
        found.append(Sourced(item))
    logs = BranchLogs(project)
    others = [task for task in project.tasks if not task.finished and task.id not in queue.held]
    standings = [(task, queue.standing(task)) for task in others]
    for name in _AWAITING:
        for task, standing in standings:
            if standing.name == name and standing.awaits_a_person:
                found.append(_awaiting(queue, logs, task, standing))
    return found


def handed_over(
    queue: Queue, entries: Sequence[LogEntry], fallen: Mapping[LogEntry, str]
) -> list[Sourced]:
    """Return the items of log entries. `fallen` says what became of those that no longer stand."""
    found = []
    for entry in entries:
        item = item_of(queue.project, entry)
        task = queue.project.find_task(entry.task or "")
        standing = queue.standing(task) if task else None
        name = standing.name if standing else ""
        if task and standing and entry not in fallen and name == entry.outcome == "done":
            reviewer = queue.review_of(task)
            item = replace(item, standing=name, actions=standing.actions, reviewer=reviewer)
        else:
            item = replace(item, standing=name, since=fallen.get(entry, ""))
        found.append(Sourced(item, entry=entry))
    return found


def handed_over_on_any_branch(
    queue: Queue, logs: BranchLogs, entries: Sequence[LogEntry], fallen: Mapping[LogEntry, str]
) -> list[Sourced]:
    """Return the items of a task's entries, some of which may be only on its own branch."""
    found = handed_over(queue, entries, fallen)
    return [replace(one, tip=logs.tip_for(one.entry)) for one in found if one.entry]


def superseded(project: Project) -> dict[LogEntry, str]:
    """The finishes that no longer stand, with what happened next."""
    found = {}
    happened_next: dict[str | None, str] = {}
    for entry in project.entries:
        if entry.outcome == "done":
            if entry.task in happened_next:
                found[entry] = happened_next[entry.task]
            happened_next[entry.task] = "redone"
        elif not entry.is_a_handoff:
            happened_next[entry.task] = entry.outcome or "reopened"
    return found


def finished_later(project: Project) -> dict[LogEntry, str]:
    """The handoffs that left a task unfinished which is now done, in the form of `superseded`."""
    found = {}
    # By a task's newest finish, reopening or rejection.
    is_done: dict[str, bool] = {}
    for entry in project.entries:
        if entry.task is None:
            continue
        if entry.outcome == "done" or not entry.is_a_handoff:
            is_done.setdefault(entry.task, entry.outcome == "done")
        elif is_done.get(entry.task):
            found[entry] = "done"
    return found


def in_progress(queue: Queue, tasks: Iterable[str]) -> list[Sourced]:
    """Return the notes on these tasks that no handoff has carried yet."""
    project, found = queue.project, []
    for task_id in tasks:
        work, task = TaskRecord(project, task_id).work, project.find_task(task_id)
        if work and work.notes and task:
            texts = {note: note.for_entry_of(work.notes[-1].model) for note in work.notes}
            item = Item(
                task=task.id,
                outcome="in progress",
                standing=queue.standing(task).name,
                title=task.title,
                model=work.notes[-1].model,
                when=work.notes[-1].when,
                dead_ends=tuple(texts[note] for note in work.notes if note.dead_end),
                notes=tuple(texts[note] for note in work.notes if not note.dead_end),
            )
            found.append(Sourced(item))
    return found


def unseen(project: Project, entries: Sequence[LogEntry] | None = None) -> list[LogEntry]:
    """Return the handoffs that no person has marked as seen, among `entries` or the whole log."""
    handoffs, rejected = [], set()
    for entry in project.entries if entries is None else entries:
        if entry.task and entry.outcome == "rejected":  # So a person has seen what came before.
            rejected.add(entry.task)
        elif entry.is_a_handoff and entry.task not in rejected:
            handoffs.append(entry)
    if seen := set(project.run_state.reviewed.read() or ()):
        return [entry for entry in handoffs if mark_of(entry) not in seen]
    return handoffs


def mark_of(entry: LogEntry) -> str:
    return files.digest(entry.name)[:12]


def weakness(entry: LogEntry) -> tuple[int, bool]:
    """A key that sorts the weakest evidence first."""
    return _WEAKEST_FIRST.index(grade_of(entry)), not lets_a_hold_through(entry)


def grade_of(entry: LogEntry) -> str:
    """Return an entry's grade of proof without parsing it, as there may be thousands."""
    if graded := _GRADE.search(entry.block):
        return NO_CODE_CHANGED if graded[2] else graded[1]
    return "done" if entry.outcome == "done" else "ungraded"


def lets_a_hold_through(entry: LogEntry) -> bool:
    return "\n- Let through: " in entry.block


def item_of(project: Project, entry: LogEntry) -> Item:
    receipt, task = Receipt.parse(entry.receipt), project.find_task(entry.task or "")
    # An earlier relay named holds only in the receipt, among the settings that needed nobody.
    let_through = entry.values("let through")
    if not let_through and any(" " in name for name in receipt.listed):
        let_through = [", ".join(receipt.listed)]
    item = Item(
        task=entry.task,
        outcome=entry.outcome or "unfinished",
        title=task.title if task else entry.value("title"),
        why=tuple(entry.values("blocked") + entry.values("why") + entry.values("unproved")),
        model=entry.model,
        when=entry.when,
        summary=entry.summary,
        risks=tuple(entry.values("risk")),
        dead_ends=tuple(entry.values("dead end")),
        context=tuple(entry.values("context")),
        notes=tuple(entry.values("note")),
        let_through=tuple(let_through),
        queued=tuple(entry.values("queued")),
        built_on=tuple(ids_in(entry.value("built on"))),
        approved_by=receipt.approval.by if receipt.approval else entry.value("approved by"),
        reviewer=ReviewReport.of(entry),
        is_from_a_run=bool(entry.value("review")),
    )
    if not entry.receipt:
        return item
    return _with_evidence(item, receipt, entry.receipt, entry.value("proof"))


def _with_evidence(item: Item, receipt: Receipt, printed: str, reason: str) -> Item:
    if receipt.proof is None:
        reason = NO_PROOF if item.outcome == "done" else ""
        return replace(item, receipt=printed, evidence=receipt.in_words, reason=reason)
    return replace(
        item,
        receipt=printed,
        evidence=receipt.in_words,
        proof=receipt.proof.grade,
        reason=reason,
        no_code_changed=receipt.proof.no_code_changed,
        facts=receipt.facts_in_words,
    )


def queued_by(held: Held) -> tuple[str, ...]:
    """Return the tasks that approving a hold would add to the queue."""
    return tuple(filter(None, (*held.queued, Handoff.from_json(held.handoff).next_title)))


def _of_a_hold(queue: Queue, held: Held) -> Item:
    handoff, task = Handoff.from_json(held.handoff), queue.project.find_task(held.name)
    standing = queue.standing(task) if task else standing_of_a_hold(held)
    record = TaskRecord(queue.project, held.name)
    notes = work.notes if (work := record.work) else ()
    earlier_risks = [note.for_entry_of(held.model) for note in notes if note.is_risk]
    item = Item(
        task=held.task,
        outcome="held",
        title=task.title if task else "",
        standing=standing.name,
        awaits="held",
        why=standing.reasons,
        sign_off=Acceptance.parse(task.acceptance).sign_off if task else "",
        model=held.model,
        when=held.when,
        summary=handoff.summary,
        risks=tuple(dict.fromkeys((*earlier_risks, *handoff.risks))),
        dead_ends=tuple(handoff.dead_ends),
        context=tuple(handoff.context),
        queued=queued_by(held),
        reviewer=queue.review_of(task) if task else ReviewReport(),
        is_from_a_run=record.attempts is not None,
        pull_request=queue.shared.get(held.name, SharedWork()).url,
        actions=standing.actions,
    )
    if held.receipt and not held.has_secret:  # A secret is held before any test has run.
        return _with_evidence(item, Receipt.parse(held.receipt), held.receipt, held.proof_reason)
    return item


def _awaiting(queue: Queue, logs: BranchLogs, task: Task, standing: Standing) -> Sourced:
    """Return the item of a task that awaits a person, with the handoff that left it so."""
    project, (awaits, outcome) = queue.project, _AWAITING[standing.name]
    unmerged, shared = queue.unmerged.get(task.id), queue.shared.get(task.id) or SharedWork()
    tip = (shared.handoff and shared.head) or (unmerged and tip_of(project, unmerged.branch))
    work = None
    unfinished = shared.unfinished and unwrapped(project, shared.unfinished)
    if tip or (tip := unfinished):
        entry = next((one for one in project.at(tip).entries if one.task == task.id), None)
        outcome = "done" if unmerged else outcome
        start = shared.start if unmerged else start_of(project, tip)
        work = (start, tip) if start and tip in (shared.head, unfinished) else None
    else:
        entry = logs.newest_entry(task.id)
        tip = logs.tip_for(entry) if entry else "HEAD"
    if entry and entry.outcome != outcome:
        entry = None
    item = item_of(project, entry) if entry else Item(task.id, outcome, title=task.title)
    item = replace(
        item,
        standing=standing.name,
        awaits=awaits,
        why=standing.reasons,
        actions=standing.actions,
        branch=unmerged.branch if unmerged else "",
        pull_request=shared.url,
        last_words="" if unmerged else words_in_place_of_a_handoff(project, task.id),
    )
    if shared.outcome == "held":  # Its entry is written for after the merge.
        item = replace(item, approved_by="", let_through=())
    if unmerged and is_verdict_outdated(project, task.id):
        item = replace(item, reviewer=ReviewReport())
    elif (report := queue.review_of(task)).agent:
        item = replace(item, reviewer=report)
    return Sourced(item, entry=entry, tip=tip, work=work)
