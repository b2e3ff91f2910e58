"""Find what a blocked or parked task has left behind: its work, and the tasks that it queued."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from relay.documents.log import LogEntry
from relay.engines.branches.own_work import own_start
from relay.engines.branches.worktree import existing_worktree
from relay.engines.history.branch_logs import BranchLogs
from relay.engines.review.items import Item, Sourced
from relay.engines.saved_work import store
from relay.errors import RelayError
from relay.state import layout
from relay.state.project import Project
from relay.workspace.moves import uncommitted_moves
from relay.workspace.repo import Repo

_UNFINISHED = ("blocked", "parked")


def with_unfinished_work(project: Project, found: Sequence[Sourced]) -> Sequence[Sourced]:
    """Give blocked and parked items their work, which their handoff's own commit lacks."""
    if not any(one.item.outcome in _UNFINISHED for one in found) or project.repo is None:
        return found
    finder = _Finder(project, project.repo)
    return [finder.complete(one) if one.item.outcome in _UNFINISHED else one for one in found]


class _Finder:
    """Lists the refs once, so that a task which has left nothing costs no git process."""

    def __init__(self, project: Project, repo: Repo) -> None:
        self._project = project
        self._repo = repo
        self._branches = BranchLogs(project)
        self._parked = store.newest_parked(repo)

    def complete(self, sourced: Sourced) -> Sourced:
        task = sourced.item.task
        if task is None:
            return sourced
        if not sourced.item.awaits:
            # A task has one parked branch, which holds the work of its newest handoff.
            if sourced.entry == self._branches.newest_here.get(task):
                return self._with_parked_work(sourced, task, sourced.entry)
            return sourced
        entry = self._branches.newest_entry(task)
        sourced = self._with_parked_work(sourced, task, entry)
        if tip := self._branches.tips.get(task):
            sourced = self._with_its_branch(sourced, task, tip)
        return sourced

    def _with_parked_work(self, sourced: Sourced, task: str, entry: LogEntry | None) -> Sourced:
        saved = self._parked.get(task)
        # If the handoff names no parked branch, one that exists is from an earlier try.
        if saved is None or entry is None or not entry.value("parked"):
            return sourced
        # From where it left this branch, so that the agent's own commits are included.
        if (start := self._start(task, f"{saved.commit}^")) is None:
            return sourced
        item = replace(sourced.item, branch=saved.short_ref)
        return replace(sourced, item=item, work=(start, saved.commit))

    def _with_its_branch(self, sourced: Sourced, task: str, tip: str) -> Sourced:
        item, work = sourced.item, sourced.work
        start = self._start(task, tip)
        if work is None and start and start != tip:
            item, work = replace(item, branch=layout.BRANCH + task), (start, tip)
        worktree = existing_worktree(self._project, task)
        if worktree and not worktree.is_dir():
            worktree = None
        if worktree:
            saved = self._repo.changes(*sourced.work) if sourced.work else []
            item = replace(item, worktree=str(worktree))
            item = _with_unsaved(item, worktree, {change.path for change in saved})
        item = replace(item, queued=self._queued(worktree, tip, start))
        return replace(sourced, item=item, work=work)

    def _queued(self, worktree: Path | None, tip: str, start: str | None) -> tuple[str, ...]:
        project = self._project
        try:
            there = Project(worktree) if worktree else project.at(tip)
            new = [task for task in there.tasks if project.find_task(task.id) is None]
            if new and start:  # A task that was since removed here is not new.
                before = project.at(start).tasks.by_id
                new = [task for task in new if task.id not in before]
        except RelayError:  # The agent has left TASKS.md unreadable.
            return ()
        return tuple(f"{task.id} {task.headline}" for task in new)

    def _start(self, task: str, commit: str) -> str | None:
        """Return where the task's own work in a commit begins; None if it shares no history."""
        if self._repo.head() is None or self._repo.resolve(commit) is None:
            return None
        own = own_start(self._project, task, base="HEAD", tip=commit)
        return own or self._repo.ask("merge-base", "HEAD", commit)


def _with_unsaved(item: Item, worktree: Path, saved: set[str]) -> Item:
    """Name the changed files that no handoff has saved, such as one that holds a secret."""
    there = Project(worktree)
    try:
        status = there.require_repo().status()
        changed = (path for path in status.changed if not there.is_document(path))
        unsaved = tuple(sorted(set(changed) - saved))
        return replace(item, unsaved=unsaved, moves=uncommitted_moves(there.require_repo(), status))
    except RelayError:  # One damaged worktree must not cost the whole review.
        return item
