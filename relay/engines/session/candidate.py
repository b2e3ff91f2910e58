"""Put together the case that the gate judges: snapshot, baseline and what is claimed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from relay.documents.acceptance import Acceptance
from relay.documents.tasks import Task
from relay.engines.session.context import Ending
from relay.errors import GitError, RelayError
from relay.gate.baseline import Baseline, advanced
from relay.gate.candidate import Case, Goal
from relay.gate.snapshot import Selection, Snapshot, take_snapshot
from relay.gate.test_runs import Bench
from relay.state.ownership import sharing_a_tree
from relay.state.project import Project
from relay.state.queue import Queue
from relay.state.waiting import Waiting
from relay.workspace.stage import Stage, staging


@contextmanager
def quarantine(project: Project) -> Iterator[Stage | None]:
    if project.repo is None:
        yield None
    else:
        with staging(project.repo, quarantine=True) as stage:
            yield stage


def selection_for(ending: Ending, only: frozenset[str] | None = None) -> Selection:
    handoff = ending.handoff
    lines = (ending.task.acceptance if ending.task else "", handoff.next_acceptance)
    tests = [Acceptance.parse(line).path for line in lines]
    always = tuple(path for path in tests if path not in ("", "."))
    belongs_to = sharing_a_tree(Queue(ending.project), ending.claim)
    return Selection(
        ending.work,
        everything=handoff.include_all,
        exclude=tuple(handoff.exclude),
        always=always,
        belongs_to=belongs_to,
        only=only,
        skip_large_files=handoff.gives_up,
    )


def case_for(
    ending: Ending, stage: Stage | None, waiting: Waiting, only: frozenset[str] | None = None
) -> Case:
    snapshot = take_snapshot(ending.project, stage, selection_for(ending, only))
    project, task = snapshot.project, ending.task
    baseline = (
        Baseline(stage, advanced(stage, ending.work.baseline), snapshot.tree) if stage else None
    )
    finishing = [task] if task and ending.handoff.done else []
    case = build_case(project, snapshot, baseline, finishing, waiting)
    if case.goals and task and ending.work.task == task.id and ending.work.acceptance is not None:
        original = Acceptance.parse(ending.work.acceptance, project.manifest.acceptance_commands)
        case = replace(case, goals=(replace(case.goals[0], original=original),))
    return replace(case, queued=(*case.queued, Acceptance.parse(ending.handoff.next_acceptance)))


def build_case(
    project: Project,
    snapshot: Snapshot,
    baseline: Baseline | None,
    finishing: Sequence[Task],
    waiting: Waiting,
    settings: Project | None = None,
) -> Case:
    settings = settings or project
    commands = project.manifest.acceptance_commands
    goals = []
    for task in finishing:
        lines = (task.acceptance, (_at_baseline(baseline, task.id) or task).acceptance)
        goals.append(Goal(task.id, *(Acceptance.parse(line, commands) for line in lines)))
    ids = {task.id for task in finishing}
    queued = tuple(
        Acceptance.parse(task.acceptance, commands)
        for task in project.tasks
        if not task.finished and task.id not in ids and "test" in task.block
    )
    bench = Bench(project, snapshot, settings.manifest.gate, waiting)
    return Case(project, settings, snapshot, baseline, bench, tuple(goals), queued)


def _at_baseline(baseline: Baseline | None, id: str) -> Task | None:
    try:
        return baseline.project.tasks.by_id.get(id) if baseline else None
    except GitError:
        raise
    except RelayError:
        return None
