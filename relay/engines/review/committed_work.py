"""Find the commits that `relay reject` is to take back, or say that they cannot be told."""

import math
import re
from itertools import takewhile
from typing import NamedTuple

from relay.documents.log import LogEntry
from relay.documents.tasks import Task
from relay.engines.history import task_work
from relay.engines.history.task_work import Span
from relay.state import history
from relay.state.project import Project
from relay.state.run_records import Held
from relay.workspace.repo import Revision


class CommittedWork(NamedTuple):
    """A task's own changes, newest first, and the commits that may or may not be its too."""

    spans: list[Span]
    meanwhile: list[Revision]


class UnknownWork(Exception):
    """The commits of one of a task's handoffs cannot be told from other work."""


def committed_work(project: Project, task: str) -> CommittedWork:
    """Return what the task's handoffs brought since it was last taken back."""
    entries = [entry for entry in project.entries if entry.task == task]
    standing = takewhile(lambda entry: not entry.value("reverted"), entries)
    handoffs = [entry for entry in standing if entry.has_receipt]
    commits = task_work.commits_of(project, handoffs)
    work, landed = CommittedWork([], []), set[str]()
    for entry in handoffs:
        if entry.name in landed:
            continue
        if (commit := commits.get(entry)) is None:
            raise UnknownWork
        if landing := _landing_of(project, commit):
            span, brought = landing
            work.spans.append(span)
            landed |= brought
        elif history.passed_the_gate(commit):
            work.spans.extend(_own_spans(project, entry, commit))
            work.meanwhile.extend(task_work.made_meanwhile(project, entry, commit))
    if not handoffs or _shares_its_entries(project, project.task(task)):
        raise UnknownWork
    return work


def _shares_its_entries(project: Project, task: Task) -> bool:
    """Whether another finished task once had the same id and headline, by which the log goes."""
    others = [one for one in project.tasks if one.finished and task.id in one.field("was")]
    return any(other.headline == task.headline for other in others)


def _landing_of(project: Project, commit: Revision) -> tuple[Span, set[str]] | None:
    """Return the merge with which relay landed this commit and no other task, and its entries.

    That merge also has whatever it took to resolve a conflict.
    """
    repo = project.require_repo()
    selection = ("--merges", "--ancestry-path", "--reverse", "--grep=^Relay-Task: ")
    for merge in repo.log(*selection, f"{commit.id}..HEAD", "--")[:1]:
        base = merge.parents[0]
        if repo.is_ancestor(commit.id, base):
            return None
        known = {entry.name for entry in project.at(base).entries}
        brought = [entry for entry in project.at(merge.id).entries if entry.name not in known]
        if {entry.task for entry in brought} <= {None, commit.trailer("Relay-Task")}:
            return (base, merge.id), {entry.name for entry in brought}
    return None


def _own_spans(project: Project, entry: LogEntry, commit: Revision) -> list[Span]:
    repo = project.require_repo()
    spans = [(commit.parents[0] if commit.parents else repo.empty_tree, commit.id)]
    by_hand = entry.value("commits").replace(",", " ").split()
    for name in by_hand:
        if not (found := repo.resolve(name)) or not repo.is_ancestor(found, commit.id):
            raise UnknownWork  # A rebase or a squash has replaced it.
        spans.append((f"{found}^", found))
    code = [change for change in repo.changes(*spans[0]) if not project.is_document(change.path)]
    if not by_hand and len(code) > _count_of_files(entry):
        raise UnknownWork  # Other commits were squashed into it.
    return spans


def _count_of_files(entry: LogEntry) -> float:
    """Return how many files a handoff recorded, of which it names only the first."""
    if not (listed := entry.value("files")):
        return 0 if entry.value("handoff") else math.inf
    unnamed = re.search(r" and (\d+) more$", listed)
    return len(listed.split(", ")) + (int(unnamed[1]) if unnamed else 0)


def committed_before_the_hold(project: Project, held: Held) -> list[Revision]:
    """Return the commits that were made by hand in this checkout before the work was held."""
    repo = project.require_repo()
    last = repo.resolve(f"{held.snapshot}^") if held.snapshot else None
    if last and held.base and repo.resolve(held.base) and repo.is_ancestor(last, "HEAD"):
        return task_work.code_committed_by_hand(project, repo, last, held.base)
    return []
