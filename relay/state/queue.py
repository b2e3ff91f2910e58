"""The tasks together with their claims: what is ready, and who holds what."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from relay.documents.tasks import CLAIMED, DONE, DROPPED, PRIORITIES, Task
from relay.errors import Refused
from relay.state.caller import Caller
from relay.state.claims import Claim, claim_from_mark, read_claims
from relay.state.project import Project
from relay.state.shared_claims import finished_elsewhere, remote_claims

if TYPE_CHECKING:
    from relay.state.edit import Edit

STATUSES = ("open", "claimed", "blocked", "done", "dropped")


@dataclass(frozen=True)
class Queue:
    project: Project

    @cached_property
    def claims(self) -> dict[str, Claim]:
        """The claims on unfinished tasks, expired ones too."""
        project, known = self.project, self.project.tasks.by_id
        locks = read_claims(project)
        marked = {
            task.id: claim_from_mark(task, project)
            for task in project.tasks
            if task.mark == CLAIMED
            and task.id not in locks
            # Where this clone has worked on the task, the lock files are the truth.
            and not project.run_state.work(task.id).exists()
            and task.id not in self.unmerged
        }
        # The remote has the last word, except on this clone's own claims.
        shared = {
            id: claim
            for id, claim in remote_claims(project).items()
            if id not in locks or (locks[id].session != claim.session and not claim.expired)
        }
        claims = {**marked, **locks, **shared}.items()
        return {id: claim for id, claim in claims if id not in known or not known[id].finished}

    @cached_property
    def unmerged(self) -> dict[str, str]:
        """Tasks that look unfinished here, with the branch on which each was finished."""
        project, known = self.project, self.project.tasks.by_id

        def is_open(id: str) -> bool:
            return id in known and not known[id].finished

        found = {id: branch for id, branch in finished_elsewhere(project).items() if is_open(id)}
        local = {id: branch for id, (branch, _) in finished_on(project).items() if is_open(id)}
        if local and (repo := project.repo) and repo.head():
            ahead = repo.refs("--no-merged=HEAD", "refs/heads")
            found.update(
                {id: branch for id, branch in local.items() if f"refs/heads/{branch}" in ahead}
            )
        if found:
            # The log says done and the box does not: it was merged, and then reopened.
            reopened = {entry.task for entry in project.entries if entry.outcome == "done"}
            found = {id: branch for id, branch in found.items() if id not in reopened}
        return found

    @cached_property
    def ready(self) -> list[Task]:
        """By priority, then position."""
        ready = filter(self.is_ready, self.project.tasks)
        return sorted(ready, key=lambda task: PRIORITIES.index(task.priority))

    def live_claim(self, task: str) -> Claim | None:
        claim = self.claims.get(task)
        return claim if claim and not claim.expired else None

    def status(self, task: Task) -> str:
        if task.mark == DROPPED:
            return "dropped"
        if task.mark == DONE or task.id in self.unmerged:
            return "done"
        if self.live_claim(task.id):
            return "claimed"
        return "blocked" if task.field("blocked") else "open"

    def waiting_for(self, task: Task) -> list[str]:
        find = self.project.find_task
        return [id for id in task.after if not ((earlier := find(id)) and earlier.finished)]

    def is_ready(self, task: Task) -> bool:
        return not task.finished and self.status(task) == "open" and not self.waiting_for(task)

    def held_by(self, caller: Caller) -> list[Claim]:
        """The caller's claims, newest first."""
        mine = [claim for claim in self.claims.values() if claim.is_held_by(caller)]
        return sorted(mine, key=lambda claim: -claim.since)

    def lost_by(self, caller: Caller) -> dict[str, str]:
        """The tasks that were taken from the caller's session, with who took each."""
        from relay.state.work import all_work

        records = all_work(self.project) if caller.session else []
        return {
            str(w.task): w.ousted[caller.session] for w in records if caller.session in w.ousted
        }

    def require_not_held_by_others(self, task: str | None, caller: Caller) -> None:
        """With no task, refuse a caller who has lost the only one that it had."""
        for id, taker in self.lost_by(caller).items():
            if id == task or (task is None and not self.held_by(caller)):
                raise Refused(
                    f"Your claim on {id} was taken over by {taker}.",
                    "Stop work on it. Run `relay claim` for another task.",
                )
        if task and (claim := self.live_claim(task)) and not claim.is_held_by(caller):
            raise held_by_another(claim, caller)


def held_by_another(claim: Claim, caller: Caller) -> Refused:
    elsewhere = claim.checkout not in ("", str(caller.project.root))
    place = f" in {claim.checkout}" if elsewhere else ""
    way_in = "--resume" if claim.model == caller.model else "--takeover"
    return Refused(
        f"{claim.task} is held by {claim.model}{place} for {claim.minutes_left:.0f} more minutes.",
        "Run `relay claim` for another task. If this claim is yours, pass its --session or "
        f"--model; if its holder has stopped, run `relay claim {claim.task} {way_in}`.",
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
