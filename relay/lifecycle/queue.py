"""The tasks together with their claims: what is ready, and who has claimed what."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

from relay.caching import cached_property
from relay.documents.tasks import CLAIMED, DONE, DROPPED, PRIORITIES, Task
from relay.errors import Refused
from relay.state.caller import Caller
from relay.state.claims import Claim, claim_from_mark, read_claims
from relay.state.held import all_held
from relay.state.project import Project
from relay.state.shared_claims import finished_elsewhere, remote_claims

if TYPE_CHECKING:
    from relay.state.edit import Edit

TaskStatus = Literal["open", "claimed", "blocked", "done", "dropped"]
STATUSES: tuple[TaskStatus, ...] = get_args(TaskStatus)


@dataclass(frozen=True)
class Queue:
    """A task's status depends on more than its box: on claims, branches and other tasks."""

    project: Project

    @cached_property
    def claims(self) -> dict[str, Claim]:
        """The claims on unfinished tasks, expired ones too."""
        project = self.project
        locks = read_claims(project)
        claims = {}
        for task in project.tasks:
            if task.mark == CLAIMED and task.id not in locks and self._trusts_mark_of(task):
                claims[task.id] = claim_from_mark(task, project)
        claims.update(locks)
        for task_id, shared in remote_claims(project).items():
            # The remote has the last word, except on this clone's own claims.
            own = locks.get(task_id)
            if own is None or (own.session != shared.session and not shared.expired):
                claims[task_id] = shared
        for task_id in list(claims):
            known = project.tasks.by_id.get(task_id)
            if known and known.finished:
                del claims[task_id]
        return claims

    def _trusts_mark_of(self, task: Task) -> bool:
        """A `[~]` may be another clone's claim. Where this one has had the task, its locks tell."""
        return not self.project.run_state.work(task.id).exists() and task.id not in self.unmerged

    @cached_property
    def unmerged(self) -> dict[str, str]:
        """Tasks that look unfinished here, with the branch on which each was finished."""
        found = self._still_open(finished_elsewhere(self.project))
        found.update(self._finished_on_local_branches())
        if found:
            # If the log says done and the box does not, it was merged and then reopened.
            for entry in self.project.entries:
                if entry.task and entry.outcome == "done":
                    found.pop(entry.task, None)
        return found

    def _finished_on_local_branches(self) -> dict[str, str]:
        recorded = {task_id: branch for task_id, (branch, _) in finished_on(self.project).items()}
        # Nearly always there are none, and git need not be started.
        if not (branches := self._still_open(recorded)):
            return {}
        if (repo := self.project.repo) is None or repo.head() is None:
            return {}
        not_merged = repo.refs("--no-merged=HEAD", "refs/heads")
        return {task: name for task, name in branches.items() if f"refs/heads/{name}" in not_merged}

    def _still_open(self, branches: dict[str, str]) -> dict[str, str]:
        still_open = {}
        for task_id, branch in branches.items():
            task = self.project.tasks.by_id.get(task_id)
            if task and not task.finished:
                still_open[task_id] = branch
        return still_open

    @cached_property
    def held(self) -> set[str]:
        """The tasks whose handoff awaits a person."""
        return {held.name for held in all_held(self.project)}

    @cached_property
    def ready(self) -> list[Task]:
        """By priority, then position."""
        ready = filter(self.is_ready, self.project.tasks)
        return sorted(ready, key=lambda task: PRIORITIES.index(task.priority))

    def live_claim(self, task: str) -> Claim | None:
        claim = self.claims.get(task)
        return claim if claim and not claim.expired else None

    def status(self, task: Task) -> TaskStatus:
        if task.mark == DROPPED:
            return "dropped"
        if task.mark == DONE or task.id in self.unmerged:
            return "done"
        if self.live_claim(task.id):
            return "claimed"
        return "blocked" if task.field("blocked") else "open"

    def waiting_for(self, task: Task) -> list[str]:
        """The tasks in its `After` line that are unfinished, or do not exist.

        One that was split stands for its parts: another branch may have named it meanwhile.
        """
        waiting = []
        needed = list(task.after)
        for task_id in needed:
            earlier = self.project.find_task(task_id)
            if earlier is None or not earlier.finished:
                waiting.append(task_id)
            else:
                needed += [part for part in earlier.parts if part not in needed]
        return waiting

    def is_ready(self, task: Task) -> bool:
        if task.finished or task.id in self.held:
            return False
        return self.status(task) == "open" and not self.waiting_for(task)

    def held_by(self, caller: Caller) -> list[Claim]:
        """The caller's claims, newest first, less held tasks if it has gone on to another."""
        mine = [claim for claim in self.claims.values() if claim.is_held_by(caller)]
        mine = [claim for claim in mine if claim.task not in self.held] or mine
        return sorted(mine, key=lambda claim: -claim.since)

    def lost_by(self, caller: Caller) -> dict[str, str]:
        """The tasks that were taken from the caller's session, with who took each."""
        from relay.state.work import all_work

        if not caller.session:
            return {}
        lost = {}
        for work in all_work(self.project):
            if taker := work.ousted.get(caller.session):
                lost[str(work.task)] = taker
        return lost

    def require_not_held_by_others(self, task: str | None, caller: Caller) -> None:
        """With no task, refuse a caller who has lost the only one that it had."""
        for lost_task, taker in self.lost_by(caller).items():
            if lost_task == task or (task is None and not self.held_by(caller)):
                raise Refused(
                    f"Your claim on {lost_task} was taken over by {taker}.",
                    "Stop work on it. Run `relay claim` for another task.",
                )
        if task and (claim := self.live_claim(task)) and not claim.is_held_by(caller):
            raise held_by_another(claim, caller)


def held_by_another(claim: Claim, caller: Caller) -> Refused:
    place = ""
    if claim.checkout not in ("", str(caller.project.root)):
        place = f" in {claim.checkout}"
    way_in = "--resume" if claim.model == caller.model else "--takeover"
    return Refused(
        f"{claim.task} is claimed by {claim.model}{place} "
        f"for {claim.minutes_left:.0f} more minutes.",
        "Run `relay claim` for another task. If this claim is yours, pass its --session or "
        f"--model; if that agent has stopped, run `relay claim {claim.task} {way_in}`.",
    )


def finished_on(project: Project) -> dict[str, tuple[str, str]]:
    """For each task finished in this clone: the branch, and the base branch of its claim."""
    stored = project.run_state.finished.read() or {}
    return {task: (names[0], names[1]) for task, names in stored.items() if len(names) == 2}


def record_finished(edit: Edit, task: str, branches: tuple[str, str] | None) -> None:
    """With no `branches`, forget that it was."""
    finished = edit.run_state.finished.read() or {}
    if branches:
        edit.store(edit.run_state.finished, {**finished, task: list(branches)})
    elif finished.pop(task, None):
        edit.store(edit.run_state.finished, finished)
