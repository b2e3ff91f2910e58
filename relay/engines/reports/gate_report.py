"""`verify --gate`: the gate's verdict on a session or a whole branch, with nothing committed."""

from dataclasses import dataclass, replace

from relay.checkouts.task_worktree import prepare_for_tests
from relay.engines.reports.branch_facts import BranchFacts, facts_of
from relay.engines.session.context import HandoffContext
from relay.engines.session.handoff import Handoff
from relay.engines.session.preconditions import require_no_conflicts
from relay.gate import pipeline, routes
from relay.gate.candidate import Candidate
from relay.gate.policy import Policy
from relay.gate.receipt import Evidence
from relay.gate.verdict import Failure, Hold, Verdict
from relay.lifecycle.queue import Queue
from relay.state import history
from relay.state.caller import Caller
from relay.state.deadline import Waiting
from relay.state.project import Project
from relay.workspace.stage import staging


@dataclass(frozen=True)
class Trial:
    """A verdict as `verify --json` gives it. `holds` are all of them, approved ones too."""

    receipt: str
    tasks: tuple[str, ...]
    failure: Failure | None
    holds: tuple[Hold, ...]
    # Whether the branch's log records any approval.
    approved: bool = False
    evidence: Evidence | None = None
    # None for a session.
    branch: BranchFacts | None = None


def judge_session(project: Project, caller: Caller, waiting: Waiting) -> Trial:
    """What `session end --done` would say of the caller's task."""
    claims = Queue(project).claims_of(caller)
    task = claims[0].task if claims else ""
    context = HandoffContext.of(project, Handoff(done=task, task=task), caller)
    prepare_for_tests(project, waiting)
    with routes.quarantine(project) as stage:
        candidate, policy = context.for_the_gate(stage, waiting)
        require_no_conflicts(candidate)
        # Whoever asks for the gate wants the tests run, and a hold alone does not fail `verify`.
        candidate = replace(candidate, always_test=True)
        policy = replace(policy, may_stop_early=False)
        return _as_trial(candidate, policy, pipeline.evaluate(candidate, policy))


def judge_branch(project: Project, start: str, waiting: Waiting) -> Trial:
    """Judge everything since `start`, as CI does."""
    with staging(project.require_repo(), quarantine=True) as stage:
        candidate, policy = routes.for_branch(project, stage, start=start, waiting=waiting)
        verdict = pipeline.evaluate(candidate, policy)
        failure = verdict.failure or _false_claims(verdict) or _unapproved_work(candidate)
        facts = facts_of(candidate, policy, verdict)
    return replace(_as_trial(candidate, policy, verdict), failure=failure, branch=facts)


def _as_trial(candidate: Candidate, policy: Policy, verdict: Verdict) -> Trial:
    return Trial(
        receipt=str(verdict.receipt),
        tasks=tuple(goal.task for goal in candidate.goals),
        failure=verdict.failure,
        holds=verdict.holds,
        approved=bool(policy.approvals),
        evidence=verdict.receipt.evidence,
    )


def _false_claims(verdict: Verdict) -> Failure | None:
    """Fail a branch with a hold that shows a task not to be done, as CI cannot ask a person."""
    tasks: set[str] = set()
    reasons = []
    for hold in verdict.open_holds:
        if hold.disproves:
            tasks.update(hold.disproves)
            reasons.append(hold.reason)
    if not tasks:
        return None
    return Failure(
        reasons=(f"{', '.join(sorted(tasks))} is marked done without approval", *reasons),
        fix="Restore the inherited test and finish the task with `relay session end --done`.",
    )


def _unapproved_work(candidate: Candidate) -> Failure | None:
    """Fail a branch that was built on held work, until the log has that handoff as approved."""
    assert candidate.baseline is not None
    commits, tasks = candidate.baseline.commits_in_the_project, []
    for held in dict.fromkeys(commit.trailer(history.HELD_WORK) for commit in commits):
        task, _, handoff = held.partition(" ")
        if held and not any(entry.handoff_id == handoff for entry in candidate.project.entries):
            tasks.append(task)
    if not tasks:
        return None
    return Failure(
        reasons=(f"This branch has held work of {', '.join(tasks)} that is not approved",),
        fix="Once that is approved and merged, merge the base into this branch. If it was "
        "rejected, do not merge this one.",
    )
