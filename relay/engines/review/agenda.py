"""What `relay review --each` goes through: one case for each task, and what may be decided."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Literal

from relay.documents.log import LogEntry
from relay.documents.tasks import Task
from relay.engines.history.branch_logs import BranchLogs
from relay.engines.review.changes import with_changes
from relay.engines.review.items import (
    Item,
    Sourced,
    awaiting_a_person,
    handed_over,
    handed_over_on_any_branch,
    superseded,
    unseen,
    weakness,
)
from relay.engines.tasks.answer import question_of
from relay.engines.tasks.shared_tasks import with_shared_tasks
from relay.engines.tasks.views import TaskView
from relay.lifecycle import actions
from relay.lifecycle.actions import Action
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import TaskRecord
from relay.state import shared_claims
from relay.state.project import Project, Root, open_project
from relay.state.run_records import Held

Choice = Literal["approve", "change", "reject", "answer"]


@dataclass(frozen=True)
class Case:
    """All that a person is shown for one decision: what awaits them first, then what is new."""

    # What it is known by in a later pass.
    key: str
    task: TaskView | None
    # Their `actions` are only those that no choice stands for.
    items: tuple[Item, ...]
    choices: tuple[Choice, ...]
    # The tasks whose unlanded work it began from.
    built_on: tuple[str, ...]
    entries: tuple[LogEntry, ...]
    held: Held | None
    # What `newest_work` gave when it was shown.
    work: tuple[str, ...]

    @property
    def task_id(self) -> str | None:
        return self.task.id if self.task else None

    @property
    def name(self) -> str:
        return self.items[0].task or "The work with no task"

    @property
    def awaits(self) -> bool:
        return self.items[0].awaits is not None


class Agenda:
    """The cases in order. A fresh clone may have thousands, so each is read when it is shown."""

    def __init__(self, root: Root, task: str | None = None) -> None:
        self.root = open_project(root).main_root
        self.notices = tuple(shared_claims.refresh(Project(self.root)))
        self._project = with_shared_tasks(Project(self.root))
        self._queue = Queue(self._project)
        self._logs = BranchLogs(self._project)
        self._groups = self._awaiting_and_new()
        self.only_task = self._project.task(task).id if task else None
        if self.only_task:
            self._groups = [group for group in self._groups if _key(group[0]) == self.only_task]
        self._cases: dict[int, Case] = {}

    def __len__(self) -> int:
        return len(self._groups)

    def __getitem__(self, position: int) -> Case:
        if position not in self._cases:
            self._cases[position] = self._case(self._groups[position])
        return self._cases[position]

    def position_of(self, key: str) -> int | None:
        return next((at for at, group in enumerate(self._groups) if _key(group[0]) == key), None)

    def _awaiting_and_new(self) -> list[list[Sourced]]:
        """Return what awaits a person, each task after those it was built on; then what is new."""
        project, fallen = self._project, superseded(self._project)
        groups = []
        new: defaultdict[str | LogEntry, list[LogEntry]] = defaultdict(list)
        for entry in unseen(project):
            new[entry.task or entry].append(entry)
        awaiting = awaiting_a_person(self._queue)
        for first in sorted(awaiting, key=lambda one: len(self._built_on(one.item))):
            earlier = []
            if task := first.item.task:
                new.pop(task, None)
                entries = unseen(project, self._logs.entries_about(task))
                earlier = [entry for entry in entries if entry != first.entry]
            others = handed_over_on_any_branch(self._queue, self._logs, earlier, fallen)
            groups.append([first, *others])
        oldest_first = reversed(new.values())
        for entries in sorted(oldest_first, key=lambda entries: weakness(entries[0])):
            groups.append(handed_over(self._queue, entries, fallen))
        return groups

    def _built_on(self, item: Item) -> tuple[str, ...]:
        if not (item.task and item.awaits):
            return ()
        return tuple(TaskRecord(self._project, item.task).branch.built_on)

    def _case(self, group: list[Sourced]) -> Case:
        first = group[0]
        task = self._project.find_task(first.item.task or "")
        items = with_changes(self._project, group, wants_diff=lambda _: True)
        choices = self._choices(task, first.item)
        built_on = self._built_on(first.item)
        covered = {*_actions_behind_the_keys(first.item.task), *map(actions.look_at, built_on)}
        return Case(
            key=_key(first),
            task=TaskView.of(task, self._queue) if task else None,
            items=tuple(
                replace(item, actions=tuple(one for one in item.actions if one not in covered))
                for item in items
            ),
            choices=choices,
            built_on=built_on,
            entries=tuple(one.entry for one in group if one.entry),
            held=first.held,
            work=newest_work(self._project, first.item.task, first.held),
        )

    def _choices(self, task: Task | None, item: Item) -> tuple[Choice, ...]:
        choices: list[Choice] = []
        if not item.awaits or item.awaits == "diverging" or self._may_land(item):
            choices.append("approve")
        if actions.reject(item.task) in item.actions:
            choices += ("change", "reject")
        if task and item.awaits and question_of(self._queue, task):
            choices.append("answer")
        return tuple(choices)

    def _may_land(self, item: Item) -> bool:
        """Whether an approval takes it further. A pull request is approved by its merge."""
        if actions.approve(item.task) in item.actions:
            return True
        is_for_a_request = self._project.uses_pull_requests(item.task)
        return item.standing == "unlanded" and not is_for_a_request


def _key(first: Sourced) -> str:
    """Return a case's task or, for work with none, the name of its hold or its log entry."""
    source = first.held or first.entry
    return first.item.task or (source.name if source else first.item.outcome)


def newest_work(project: Project, name: str | None, held: Held | None) -> tuple[str, ...]:
    """Return what tells a task's hold, newest handoff and question from any other."""
    entry = BranchLogs(project).newest_entry(name) if name else None
    task = project.find_task(name or "")
    question = task.field("blocked") if task else ""
    return (held.tree if held else "", entry.handoff_id if entry else "", question)


def _actions_behind_the_keys(task: str | None) -> set[Action]:
    covered = {actions.approve(task), actions.reject(task)}
    if task:
        covered |= {actions.land(task), actions.answer(task), actions.unblock(task)}
    return covered
