"""The three routes to the gate, and all in which they differ.

A session is judged by `session end` and `verify --gate`, a branch by `verify --base` in CI, and
a merge by `land`.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from relay.documents.acceptance import Acceptance
from relay.documents.log import LogEntry
from relay.documents.tasks import DONE, Task
from relay.gate.baseline import Baseline, current_baseline
from relay.gate.candidate import Author, Candidate, Goal
from relay.gate.checks.settings import manifest_hold
from relay.gate.policy import Policy
from relay.gate.receipt import Approval, Receipt
from relay.gate.selection import Selection
from relay.gate.snapshot import Snapshot, snapshot_of_merge, take_snapshot
from relay.gate.suite_runs import TestRuns
from relay.state import history
from relay.state.deadline import Waiting
from relay.state.project import Project
from relay.state.run_records import Work
from relay.state.view import ProjectView
from relay.workspace.merge_commits import paths_edited
from relay.workspace.stage import Stage, staging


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
    """The working tree, against the commit at which the work began."""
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
    candidate = _candidate(snapshot, baseline, goals, author, snapshot.project, waiting)
    queued = (*candidate.queued, Acceptance.parse(next_acceptance))
    candidate = replace(candidate, queued=queued, always_test=False)
    policy = Policy(guard=candidate.inherited_manifest.gate.guard)
    if approval:
        policy = replace(policy, approvals=(approval,))
    return candidate, policy


def for_branch(
    checkout: Project, stage: Stage, *, start: str, waiting: Waiting
) -> tuple[Candidate, Policy]:
    """The working tree, against the commit at which its branch left the base."""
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
    return _candidate(snapshot, baseline, goals, None, test_settings, waiting), policy


def for_merge(
    checkout: Project,
    stage: Stage,
    *,
    base: str,
    tip: str,
    tree: str,
    worktree: Path | None,
    waiting: Waiting,
) -> tuple[Candidate, Policy]:
    """The `tree` that merges a branch's `tip` into `base`, against that base."""
    snapshot = snapshot_of_merge(checkout, stage, base=base, tree=tree, worktree=worktree)
    project, baseline = snapshot.project, Baseline(stage, base, tree, tip=tip)
    entries, changed_by_hand = _new_entries(project, baseline), _changed_by_hand(baseline)
    # The claim is gone by now. What was handed over was checked against it at the time.
    author = Author(model=entries[0].model if entries else "", paths=changed_by_hand)
    main = Project(checkout.main_root)
    goals = [_as_queued_in(main, goal) for goal in _newly_done(project, baseline)]
    candidate = _candidate(snapshot, baseline, goals, author, project, waiting)
    policy = Policy(
        guard=candidate.inherited_manifest.gate.guard,
        approvals=_approvals(entries),
        changed_by_hand=changed_by_hand,
    )
    return candidate, policy


def _candidate(
    snapshot: Snapshot,
    baseline: Baseline | None,
    goals: Sequence[Goal],
    author: Author | None,
    test_settings: ProjectView,
    waiting: Waiting,
) -> Candidate:
    project, finishing = snapshot.project, {goal.task for goal in goals}
    queued = []
    for task in project.tasks:
        # Looking for the word is far quicker than reading the fields of 10,000 tasks.
        if not task.finished and task.id not in finishing and "test" in task.block.lower():
            queued.append(_acceptance(task.acceptance, project))
    return Candidate(
        snapshot=snapshot,
        baseline=baseline,
        test_settings=test_settings,
        runs=TestRuns(snapshot, test_settings.manifest, waiting),
        goals=tuple(goals),
        queued=tuple(queued),
        author=author,
        always_test=True,
    )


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
    """A worktree gets its task as the main checkout has it, uncommitted edits included."""
    task = main.find_task(goal.task)
    if task and not task.finished and task.acceptance == goal.acceptance.text:
        return replace(goal, original=goal.acceptance, proof_is_optional=task.proof_is_optional)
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


def _changed_by_hand(baseline: Baseline) -> frozenset[str]:
    """The files touched by those commits of the branch that no handoff came after."""
    gated = [commit.id for commit in baseline.commits_since if history.passed_the_gate(commit)]
    return paths_edited(baseline.stage, baseline.tip, "--not", baseline.commit, *gated, "--")
