"""The code as it stood before a task began, although the baseline has moved on since."""

from dataclasses import replace
from itertools import takewhile

from relay.documents.log import LogEntry
from relay.gate.baseline import Baseline
from relay.gate.receipt import Receipt
from relay.state import history
from relay.state.view import ProjectView
from relay.workspace.repo import Change
from relay.workspace.stage import set_entries


def without_earlier_handoffs(
    baseline: Baseline, project: ProjectView, tasks: list[str]
) -> Baseline:
    """The baseline, less what the tasks committed in unfinished handoffs.

    Others' work stays, unless it came later and is in the same files.
    It goes by the log and the commits, so it gives the same in every clone.
    """
    changes: list[Change] = []
    for task in tasks:
        # A quick look first, since most tasks are finished in one handoff.
        if any(entry.task == task and not entry.outcome for entry in project.entries):
            changes += _earlier_changes(baseline, task)
    if not changes:
        return baseline
    stage = baseline.stage
    stage.reset(baseline.commit)
    # Newest first, so each file ends as it was before the first change to it.
    set_entries(stage, [change.old_entry for change in changes])
    return replace(baseline, commit=stage.tree())


def _earlier_changes(baseline: Baseline, task: str) -> list[Change]:
    own = [entry for entry in baseline.project.entries if entry.task == task]
    handoffs = list(takewhile(lambda entry: entry.outcome not in ("done", "rejected"), own))
    handoffs = [entry for entry in handoffs if entry.is_a_handoff]
    if not handoffs:
        return []
    repo, changes = baseline.stage, []
    for commit in repo.log(f"-{len(handoffs)}", f"--grep=^Relay-Task: {task}$", baseline.commit):
        if history.passed_the_gate(commit) and commit.parents:
            start = _began_at(baseline, commit.parents[0], handoffs)
            changes += repo.changes(start, commit.id)
    return [change for change in changes if not baseline.project.is_document(change.path)]


def _began_at(baseline: Baseline, parent: str, handoffs: list[LogEntry]) -> str:
    """A handoff's work may begin with commits made by hand, so its receipt is asked."""
    for entry in handoffs:
        base = Receipt.parse(entry.receipt).base
        if base and baseline.stage.resolve(base) and baseline.stage.is_ancestor(base, parent):
            return base
    return parent
