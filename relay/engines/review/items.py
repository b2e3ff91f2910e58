"""What awaits a person, and what was handed over, for `status`, `review` and the board alike."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from relay.documents.acceptance import Acceptance
from relay.documents.log import LogEntry
from relay.documents.tasks import DONE, Task
from relay.engines.review.task_branches import TaskBranches
from relay.engines.session.handoff import Handoff
from relay.gate.receipt import NO_PROOF, ProofGrade, Receipt
from relay.lifecycle.queue import Queue
from relay.lifecycle.unmerged import how_to_merge, tip_of
from relay.state.held import all_held
from relay.state.history import diverging_sessions
from relay.state.project import Project
from relay.state.run_records import Held
from relay.state.work import read_work
from relay.workspace import files
from relay.workspace.diffstat import FileChange

Awaits = Literal["held", "blocked", "diverging", "unmerged", "parked"]

# The weakest evidence first. A finish from before proof has no grade; nor has unfinished work.
_WEAKEST_FIRST = ("unproved", "unknown", "done", "ungraded", "exercised", "proved")
_GRADE = re.compile(r"\n- Gate: .*? \| proof (unproved|unknown|exercised|proved)\b")


@dataclass(frozen=True)
class Action:
    label: str
    command: str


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
    awaits: Awaits | None = None
    why: tuple[str, ...] = ()
    sign_off: str = ""
    model: str = ""
    when: str = ""
    summary: str = ""
    proof: ProofGrade | None = None
    reason: str = ""
    receipt: str = ""
    evidence: str = ""
    risks: tuple[str, ...] = ()
    dead_ends: tuple[str, ...] = ()
    context: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    let_through: tuple[str, ...] = ()
    approved_by: str = ""
    # Where the work is, if it is not on this branch.
    branch: str = ""
    # For a blocked or parked task: its worktree, the changed files there that no commit has, and
    # the tasks that were added there and which this branch lacks.
    worktree: str = ""
    unsaved: tuple[str, ...] = ()
    queued: tuple[str, ...] = ()
    # What has since happened to a finish that no longer stands: rejected, reopened or redone.
    # For a handoff that left its task unfinished: done.
    since: str = ""
    actions: tuple[Action, ...] = ()
    commit: str | None = None
    files: tuple[str, ...] = ()
    changes: tuple[FileChange, ...] = ()
    diff: str = ""
    # The dependencies that it adds, and the commands that install them in the user's checkout.
    added_dependencies: tuple[str, ...] = ()
    install: tuple[str, ...] = ()

    @property
    def standing(self) -> str:
        """The outcome in a few words."""
        if self.sign_off:
            return "awaits your sign-off"
        if self.awaits == "unmerged":
            return "done, not landed"
        outcome = "logged" if self.outcome == "none" else self.outcome
        if self.since:
            return f"{outcome}, but since {self.since}"
        if self.outcome == "done" and self.proof:
            return f"done, {self.proof}"
        return outcome


@dataclass(frozen=True)
class Sourced:
    """An item, with the log entry or the hold that it stands for."""

    item: Item
    entry: LogEntry | None = None
    held: Held | None = None
    # The commit that leads to the entry.
    tip: str = "HEAD"
    # For unfinished work: the commit from which it began, and the one that has it.
    work: tuple[str, str] | None = None


def awaiting_a_person(queue: Queue) -> list[Sourced]:
    """The most pressing first."""
    project = queue.project
    found = [Sourced(_of_a_hold(project, held), held=held) for held in all_held(project)]
    if diverging_sessions(project):
        item = Item(
            task=None,
            outcome="diverging",
            awaits="diverging",
            why=("three sessions in a row ended unfinished",),
            actions=(Action("Let agents go on", "relay approve"),),
        )
        found.append(Sourced(item))
    branches = TaskBranches(project)
    for task in project.tasks:
        if not task.finished and queue.status(task) == "blocked" and task.id not in queue.held:
            found.append(_blocked(project, branches, task))
    for task_id, branch in queue.unmerged.items():
        found.append(_unmerged(queue, task_id, branch))
    for task_id in project.run_state.attempted_tasks():
        if why := _why_a_run_parked(queue, task_id):
            found.append(_parked(project, branches, task_id, why))
    return found


def handed_over(
    project: Project, entries: Sequence[LogEntry], fallen: Mapping[LogEntry, str]
) -> list[Sourced]:
    """`fallen` says what has since happened to the entries that no longer stand."""
    found = []
    for entry in entries:
        item = item_of(project, entry)
        task = project.find_task(entry.task or "")
        if entry in fallen:
            item = replace(item, since=fallen[entry])
        elif task and task.mark == DONE and entry.outcome == "done":
            item = replace(item, actions=(_reject(task.id),))
        found.append(Sourced(item, entry=entry))
    return found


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


def in_progress(project: Project, tasks: Iterable[str]) -> list[Sourced]:
    """The notes on these tasks that no handoff has carried yet."""
    found = []
    for task_id in tasks:
        work, task = read_work(project, task_id), project.find_task(task_id)
        if work and work.notes and task:
            item = Item(
                task=task.id,
                outcome="in progress",
                title=task.title,
                model=work.notes[-1].model,
                when=work.notes[-1].when,
                dead_ends=tuple(note.text for note in work.notes if note.dead_end),
                notes=tuple(note.text for note in work.notes if not note.dead_end),
            )
            found.append(Sourced(item))
    return found


def unseen(project: Project) -> list[LogEntry]:
    """The handoffs since a person last ran `review --seen`. A merge may bring in older ones."""
    handoffs, rejected = [], set()
    for entry in project.entries:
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
    """Without parsing the entry, as there may be thousands."""
    if graded := _GRADE.search(entry.block):
        return graded[1]
    return "done" if entry.outcome == "done" else "ungraded"


def lets_a_hold_through(entry: LogEntry) -> bool:
    return "\n- Let through: " in entry.block


def item_of(project: Project, entry: LogEntry) -> Item:
    receipt, task = Receipt.of(entry), project.find_task(entry.task or "")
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
        approved_by=receipt.approval.by if receipt.approval else "",
    )
    if not entry.receipt:
        return item
    if entry.outcome == "done":
        item = replace(item, reason=NO_PROOF)
    return _with_evidence(item, entry.receipt, entry.value("proof"))


def _with_evidence(item: Item, printed_receipt: str, reason: str) -> Item:
    receipt = Receipt.parse(printed_receipt)
    item = replace(item, receipt=printed_receipt, evidence=receipt.in_words)
    if receipt.proof is None:
        return item
    return replace(item, proof=receipt.proof.grade, reason=reason)


def _of_a_hold(project: Project, held: Held) -> Item:
    handoff, task = Handoff.from_json(held.handoff), project.find_task(held.name)
    item = Item(
        task=held.task,
        outcome="held",
        title=task.title if task else "",
        awaits="held",
        why=tuple(held.reasons),
        sign_off=Acceptance.parse(task.acceptance).sign_off if task else "",
        model=held.model,
        when=held.when,
        summary=handoff.summary,
        risks=tuple(handoff.risks),
        dead_ends=tuple(handoff.dead_ends),
        context=tuple(handoff.context),
        actions=(Action("Approve", held.command), Action("Reject", f'{held.reject_command} "…"')),
    )
    if held.receipt and not held.has_secret:  # A secret is held before any test has run.
        return _with_evidence(item, held.receipt, held.proof_reason)
    return item


def _blocked(project: Project, branches: TaskBranches, task: Task) -> Sourced:
    found = _from_entry(project, task.id, "blocked", *branches.newest_entry(task.id))
    actions = (Action("Unblock", f'relay task edit {task.id} --blocked ""'),)
    item = replace(found.item, awaits="blocked", why=(task.field("blocked"),), actions=actions)
    return replace(found, item=item)


def _why_a_run_parked(queue: Queue, task_id: str) -> str:
    """Empty if it did not, or if the task has since been taken up, held, blocked or closed."""
    task = queue.project.tasks.by_id.get(task_id)
    if task is None or queue.status(task) != "open" or task_id in queue.held:
        return ""
    if (attempts := queue.project.run_state.attempts(task_id).read()) is None:
        return ""
    # A run that was killed could give no reason, and has left its claim to expire.
    claim = queue.claims.get(task_id)
    if claim and claim.session == attempts.session:
        return "the run was cut short"
    return attempts.reason


def _parked(project: Project, branches: TaskBranches, task: str, why: str) -> Sourced:
    found = _from_entry(project, task, "parked", *branches.newest_entry(task))
    actions = (
        Action("Carry on", f"relay run {task}"),
        Action("Take it yourself", f"relay claim {task} --worktree"),
    )
    return replace(found, item=replace(found.item, awaits="parked", why=(why,), actions=actions))


def _unmerged(queue: Queue, task: str, branch: str) -> Sourced:
    project = queue.project
    tip = tip_of(project, branch) or "HEAD"
    entries = project.entries if tip == "HEAD" else project.at(tip).entries
    newest = next((entry for entry in entries if entry.task == task), None)
    found = _from_entry(project, task, "done", newest, tip)
    why = [f"finished on {branch}"]
    attempts = project.run_state.attempts(task).read()
    if attempts and attempts.reason:
        why.append(f"the last run left it: {attempts.reason}")
    merging = how_to_merge(project, task, branch)
    item = replace(
        found.item,
        awaits="unmerged",
        why=tuple(why),
        branch=branch,
        actions=(Action(merging.label, merging.command), _reject(task)),
    )
    return replace(found, item=item)


def _from_entry(
    project: Project, task: str, outcome: str, entry: LogEntry | None, tip: str
) -> Sourced:
    """The item of the entry, if it has this outcome; and otherwise a bare one."""
    if entry and entry.outcome == outcome:
        return Sourced(item_of(project, entry), entry=entry, tip=tip)
    return Sourced(Item(task=task, outcome=outcome, title=project.task(task).title))


def _reject(task: str) -> Action:
    return Action("Reject", f'relay reject {task} --why "…"')
