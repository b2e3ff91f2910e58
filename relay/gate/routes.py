"""The three routes to the gate, and all in which they differ.

A session is judged by `session end` and `verify --gate`, a branch by `verify --base` in CI, and
a merge by `land`.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from relay.documents.acceptance import Acceptance
from relay.documents.log import LogEntry
from relay.documents.tasks import DONE, Task
from relay.gate.baseline import Baseline, current_baseline
from relay.gate.candidate import Author, Candidate, Goal, QueueEdits
from relay.gate.checks.settings import manifest_hold
from relay.gate.policy import Policy
from relay.gate.receipt import Approval, Receipt
from relay.gate.selection import Selection
from relay.gate.snapshot import Snapshot, snapshot_of_merge, take_snapshot
from relay.gate.suite_runs import TestRuns
from relay.lifecycle.record import TaskRecord
from relay.state import agreed_queue, history
from relay.state.deadline import Waiting
from relay.state.project import Project
from relay.state.run_records import Work
from relay.state.view import ProjectView
from relay.workspace.merge_commits import paths_edited
from relay.workspace.repo import Repo
from relay.workspace.stage import Stage, staging


class ByHand(NamedTuple):
    """The files that were committed on a branch after its last handoff, `before`, up to `after`."""

    paths: frozenset[str] = frozenset()
    before: str = ""
    after: str = ""


@contextmanager
def quarantine(checkout: Project) -> Iterator[Stage | None]:
    """A private index whose new objects stay out of `.git`, since they may hold a secret."""
    if checkout.repo is None:
        yield None
    else:
        with staging(checkout.repo, quarantine=True) as stage:
            yield stage


def for_session(
    checkout: Project,
    stage: Stage | None,
    *,
    selection: Selection,
    author: Author,
    finishing: Task | None,
    next_acceptance: str,
    excuse: str,
    approval: Approval | None,
    waiting: Waiting,
) -> tuple[Candidate, Policy]:
    """Return the working tree, to be judged against the commit at which the work began."""
    snapshot, work = take_snapshot(checkout, stage, selection), selection.work
    baseline = None
    if stage:
        baseline = Baseline(stage, current_baseline(stage, work.baseline), snapshot.tree)
    goals = []
    if finishing:
        goal = _goal(finishing, snapshot.project, baseline)
        # The task may have been uncommitted at the claim, and so be unknown to the baseline.
        if work.task == finishing.id and work.acceptance is not None:
            original = _acceptance(work.acceptance, snapshot.project)
            goal = replace(goal, original=original, proof_is_optional=work.proof_is_optional)
        goals.append(replace(goal, excuse=excuse))
    name = f"{work.task or 'maintenance'} in {checkout.root}"
    candidate = _candidate(snapshot, baseline, goals, author, snapshot.project, waiting, name)
    queued = (*candidate.queued, Acceptance.parse(next_acceptance))
    if not selection.takes_bookkeeping:  # The snapshot then lacks the tasks that came with it.
        queued += _queued(checkout, goals)
    record = TaskRecord(checkout, work.task)
    attempts, claim = record.attempts, author.claim
    candidate = replace(
        candidate,
        queued=queued,
        always_test=False,
        is_unattended=bool(attempts and claim and claim.session == attempts.session),
        queue_edits=_edits_since_the_claim(candidate, work),
    )
    policy = Policy(
        guard=candidate.inherited_manifest.gate.guard,
        approvals=(approval,) if approval else (),
        earlier=record.branch.approved,
    )
    return candidate, policy


def _edits_since_the_claim(candidate: Candidate, work: Work) -> QueueEdits | None:
    """Return the edits to the queue that a task's agent must answer for. None with no task."""
    checkout, baseline = candidate.checkout, candidate.baseline
    own_task = checkout.branch_task or work.task
    if own_task is None:
        return None
    others: list[ProjectView] = []
    if baseline and baseline.commit != work.baseline:
        others.append(baseline.project)
    agreed = agreed_queue.read(checkout)
    if checkout.branch_task and baseline:
        agreed = agreed or agreed_queue.queue_of(baseline.project)
        if checkout.root != checkout.main_root:
            others.append(candidate.main_project)
    return agreed and QueueEdits(agreed, candidate.project.tasks, own_task, tuple(others))


def for_branch(
    checkout: Project, stage: Stage, *, start: str, waiting: Waiting
) -> tuple[Candidate, Policy]:
    """Return the working tree, to be judged against where its branch left the base."""
    # In CI, earlier steps have just made the ignored files, so none of them counts as new work.
    selection = Selection(Work(started=math.inf), everything=True)
    snapshot = take_snapshot(checkout, stage, selection)
    project, baseline = snapshot.project, Baseline(stage, start, snapshot.tree)
    policy = Policy(
        guard=(baseline.manifest or project.manifest).gate.guard,
        approvals=_approvals(_new_entries(project, baseline)),
        may_stop_early=False,
    )
    # A hold does not fail CI, so a branch must not choose its own suites unless that was approved.
    test_settings = project
    hold = manifest_hold(baseline, project, by_relay=True)
    if hold and not policy.is_approved(hold):
        test_settings = baseline.project
    goals = _newly_done(project, baseline)
    name = f"the branch in {checkout.root}"
    return _candidate(snapshot, baseline, goals, None, test_settings, waiting, name), policy


def for_merge(
    checkout: Project,
    stage: Stage,
    *,
    base: str,
    tip: str,
    tree: str,
    worktree: Path | None,
    waiting: Waiting,
    by_hand: ByHand | None = None,
) -> tuple[Candidate, Policy]:
    """Return the `tree` that merges a branch's `tip` into `base`, to be judged against the base."""
    snapshot = snapshot_of_merge(checkout, stage, base=base, tree=tree, worktree=worktree)
    project, baseline = snapshot.project, Baseline(stage, base, tree, tip=tip)
    entries, by_hand = _new_entries(project, baseline), by_hand or ByHand()
    # The claim is gone by now. What was handed over was checked against it at the time.
    author = Author(model=entries[0].model if entries else "", paths=by_hand.paths)
    main = Project(checkout.main_root)
    goals = [_as_queued_in(main, goal) for goal in _newly_done(project, baseline)]
    candidate = _candidate(snapshot, baseline, goals, author, project, waiting)
    if by_hand.before and by_hand.after and any(map(project.is_document, by_hand.paths)):
        before, after = checkout.at(by_hand.before), checkout.at(by_hand.after)
        own_task = goals[0].task if goals else None
        others = (baseline.project, main)
        edits = QueueEdits(agreed_queue.queue_of(before), after.tasks, own_task, others)
        candidate = replace(candidate, queue_edits=edits)
    policy = Policy(
        guard=candidate.inherited_manifest.gate.guard,
        approvals=_approvals(entries),
        changed_by_hand=by_hand.paths,
    )
    return candidate, policy


def changed_by_hand(repo: Repo, tip: str, not_in: Sequence[str]) -> ByHand:
    """Return what a branch's commits changed that no handoff came after."""
    commits = repo.log("--full-history", "--topo-order", tip, "--not", *not_in, "--", ".")
    gated = [commit.id for commit in commits if history.passed_the_gate(commit)]
    paths = paths_edited(repo, tip, "--not", *not_in, *gated, "--")
    return ByHand(paths, before=gated[0] if gated else "", after=tip)


def _candidate(
    snapshot: Snapshot,
    baseline: Baseline | None,
    goals: Sequence[Goal],
    author: Author | None,
    test_settings: ProjectView,
    waiting: Waiting,
    name_of_the_work: str = "",
) -> Candidate:
    return Candidate(
        snapshot=snapshot,
        baseline=baseline,
        test_settings=test_settings,
        runs=TestRuns(snapshot, test_settings.manifest, waiting, name_of_the_work),
        goals=tuple(goals),
        queued=_queued(snapshot.project, goals),
        author=author,
        always_test=True,
    )


def _queued(project: ProjectView, goals: Sequence[Goal]) -> tuple[Acceptance, ...]:
    """Return the acceptances of the tasks that are still to be done."""
    finishing, queued = {goal.task for goal in goals}, []
    for task in project.tasks:
        # Looking for the word is far quicker than reading the fields of 10,000 tasks.
        if not task.finished and task.id not in finishing and "test" in task.block.lower():
            queued.append(_acceptance(task.acceptance, project))
    return tuple(queued)


def _acceptance(line: str, project: ProjectView) -> Acceptance:
    return Acceptance.parse(line, project.manifest.acceptance_commands)


def _goal(task: Task, project: ProjectView, baseline: Baseline | None) -> Goal:
    inherited = baseline.task(task.id) if baseline else None
    return Goal(
        task=task.id,
        acceptance=_acceptance(task.acceptance, project),
        original=_acceptance((inherited or task).acceptance, project),
        proof_is_optional=(inherited or task).proof_is_optional,
    )


def _newly_done(project: ProjectView, baseline: Baseline) -> list[Goal]:
    goals = []
    for task in (*project.tasks, *project.archived_tasks):
        if task.mark != DONE or task.stamp.startswith(history.IMPORTED):
            continue
        inherited = baseline.project.find_task(task.id)
        was_done = inherited is not None and inherited.mark == DONE
        if not was_done and task.id not in project.manifest.done_before_onboarding:
            goal = _goal(task, project, baseline)
            goals.append(replace(goal, excuse=_excuse_in_the_log(project, task)))
    return goals


def _excuse_in_the_log(project: ProjectView, task: Task) -> str:
    for entry in project.entries:
        if entry.task == task.id and entry.outcome == "done":
            return entry.value("unproved")
    return ""


def _as_queued_in(main: Project, goal: Goal) -> Goal:
    """Return the goal as the main checkout now sets it, uncommitted edits included."""
    task = main.find_task(goal.task)
    if task is None or task.finished:
        return goal
    wanted = _acceptance(task.acceptance, main)
    goal = replace(goal, original=wanted, proof_is_optional=task.proof_is_optional)
    claimed_with = TaskRecord(main, goal.task).branch.acceptance
    if claimed_with is not None and task.acceptance not in ("", claimed_with):
        return replace(goal, acceptance=wanted)  # A person has changed it since the claim.
    return goal


def _new_entries(project: ProjectView, baseline: Baseline) -> list[LogEntry]:
    known = {entry.identity for entry in baseline.project.entries}
    return [entry for entry in project.entries if entry.identity not in known]


def _approvals(entries: list[LogEntry]) -> tuple[Approval, ...]:
    approvals = []
    for entry in entries:
        if approval := Receipt.parse(entry.receipt).approval:
            approvals.append(approval)
    return tuple(approvals)
