"""The tasks together with their claims: what is ready, and who holds what."""

from dataclasses import dataclass
from functools import cached_property

from relay.documents.tasks import CLAIMED, DONE, DROPPED, PRIORITIES, Task
from relay.errors import Refused
from relay.state.caller import Caller
from relay.state.claims import Claim, claim_from_mark, read_claims
from relay.state.edit import Edit
from relay.state.project import Project
from relay.state.work import all_work, work_path
from relay.workspace import files

STATUSES = ("open", "claimed", "blocked", "done", "dropped")
_FINISHED = "finished.json"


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
            and not work_path(project, task.id).exists()
            and task.id not in self.unmerged
        }
        claims = {**marked, **locks}.items()
        return {id: claim for id, claim in claims if id not in known or not known[id].finished}

    @cached_property
    def unmerged(self) -> dict[str, str]:
        """Tasks that look unfinished here, with the branch on which each was finished."""
        known = self.project.tasks.by_id
        records = (files.load_state(self.project.run_dir / _FINISHED) or {}).items()
        suspects = {id: one for id, one in records if id in known and not known[id].finished}
        if not suspects or (repo := self.project.repo) is None:
            return {}
        elsewhere = repo.refs("--no-merged=HEAD", "refs/heads") if repo.head() else {}
        return {
            id: branch for id, branch in suspects.items() if f"refs/heads/{branch}" in elsewhere
        }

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
        found = ((id, self.project.find_task(id)) for id in task.after)
        return [id for id, earlier in found if earlier is None or not earlier.finished]

    def is_ready(self, task: Task) -> bool:
        return self.status(task) == "open" and not self.waiting_for(task)

    def held_by(self, caller: Caller) -> list[Claim]:
        """The caller's claims, newest first."""
        mine = [claim for claim in self.claims.values() if claim.is_held_by(caller)]
        return sorted(mine, key=lambda claim: -claim.since)

    def lost_by(self, caller: Caller) -> dict[str, str]:
        """The tasks that were taken from the caller's session, with who took each."""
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


def record_finished(edit: Edit, task: str, branch: str) -> None:
    path = edit.run_dir / _FINISHED
    edit.store(path, {**(files.load_state(path) or {}), task: branch})
