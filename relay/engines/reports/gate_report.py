"""`verify --gate`: the gate's verdict on a session or a whole branch, with nothing committed."""

import math
import re
from dataclasses import dataclass, replace

from relay.documents.tasks import DONE
from relay.engines.session.candidate import build_case, case_for, quarantine
from relay.engines.session.context import Ending
from relay.engines.session.handoff import Handoff
from relay.engines.session.not_committed import require_no_conflicts
from relay.gate.baseline import Baseline
from relay.gate.candidate import Case
from relay.gate.checks.secrets import secret_holds
from relay.gate.pipeline import broken_rules, judge_tests
from relay.gate.snapshot import Selection, Snapshot, take_snapshot
from relay.gate.verdict import Failure, Hold
from relay.state.caller import Caller
from relay.state.history import IMPORTED
from relay.state.project import Project
from relay.state.queue import Queue
from relay.state.run_records import Work
from relay.state.waiting import Waiting


@dataclass(frozen=True)
class Trial:
    receipt: str
    tasks: tuple[str, ...]
    failure: Failure | None
    holds: tuple[Hold, ...]
    approved: bool = False


def try_session(
    project: Project, model: str | None, session: str | None, waiting: Waiting | None
) -> Trial:
    """What `session end --done` would say of the caller's task."""
    caller = Caller(project, model, session)
    task = next((claim.task for claim in Queue(project).held_by(caller)), "")
    ending = Ending.of(project, Handoff(done=task, task=task), caller)
    with quarantine(project) as stage:
        case = case_for(ending, stage, waiting or Waiting())
        require_no_conflicts(case)
        return _judged(case)


def try_branch(project: Project, start: str, waiting: Waiting | None) -> Trial:
    with quarantine(project) as stage:
        # In CI, earlier steps have just made the ignored files; none is hidden work.
        snapshot = take_snapshot(project, stage, Selection(Work(started=math.inf), everything=True))
        return judge_branch(snapshot.project, snapshot, start, waiting or Waiting())


def judge_branch(
    project: Project, snapshot: Snapshot, start: str, waiting: Waiting, *, with_rules: bool = False
) -> Trial:
    """Judge everything since `start`. Only a false claim of done turns a hold into a failure."""
    assert snapshot.stage is not None
    baseline = Baseline(snapshot.stage, start, snapshot.tree)
    finished = [
        task
        for task in (*project.tasks, *project.archived_tasks)
        if task.mark == DONE
        and task.id not in project.manifest.done_before_onboarding
        and not task.stamp.startswith(IMPORTED)
        and not ((old := baseline.project.find_task(task.id)) and old.mark == DONE)
    ]
    known = {entry.identity for entry in baseline.project.entries}
    approved = {
        entry.task
        for entry in project.entries
        if entry.identity not in known and re.search(r"\| approved by [^|]*$", entry.receipt)
    }
    # A branch cannot choose how it is judged, unless a person has approved that.
    settings = project
    if baseline.manifest and not approved:
        settings = Project(project.root, baseline.project.tree)
    case = build_case(project, snapshot, baseline, finished, waiting, settings)
    if with_rules and (broken := broken_rules(case)):
        return Trial("", (), broken, ())
    trial = replace(_judged(case), approved=bool(approved))
    false_claims = [hold for hold in trial.holds if set(hold.disproves) - approved]
    if trial.failure or not false_claims:
        return trial
    tasks = ", ".join(sorted({id for hold in false_claims for id in hold.disproves} - approved))
    failure = Failure(
        (f"{tasks} is marked done without approval", *(hold.reason for hold in false_claims)),
        "Restore the inherited test and finish the task with `relay session end --done`.",
    )
    return replace(trial, failure=failure)


def _judged(case: Case) -> Trial:
    secrets = secret_holds(case.baseline) if case.baseline else []
    verdict, _ = judge_tests(case, always=True)
    tasks = tuple(goal.task for goal in case.goals)
    return Trial(verdict.evidence.receipt(), tasks, verdict.failure, (*secrets, *verdict.holds))
