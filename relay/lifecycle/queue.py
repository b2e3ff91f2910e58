"""All of a project's tasks, each with the facts that decide its standing."""

from __future__ import annotations

from collections.abc import Iterator

from relay.caching import cached_property
from relay.documents.review_report import ReviewReport
from relay.documents.tasks import CLAIMED, DONE, PRIORITIES, Task
from relay.errors import Refused
from relay.lifecycle import record
from relay.lifecycle.record import TaskRecord
from relay.lifecycle.stacking import finishing_handoff, may_be_built_on, outdated_tasks
from relay.lifecycle.standing import Facts, Standing, Unmerged, standing_of
from relay.state.caller import Caller
from relay.state.claims import Claim, claim_from_mark, read_claims
from relay.state.project import Project
from relay.state.run_records import Held, SharedWork
from relay.state.shared_claims import finished_elsewhere, remote_claims
from relay.state.shared_work import all_shared_work, is_this_clones, task_of

_NO_REVIEW = ReviewReport()


class Queue:
    """The tasks as one checkout sees them. Each kind of fact is read once, when first needed."""

    def __init__(self, project: Project) -> None:
        self.project = project

    def standing(self, task: Task) -> Standing:
        return standing_of(self.facts(task))

    def facts(self, task: Task) -> Facts:
        if task.finished:
            return Facts(task, held=self.held.get(task.id))
        return Facts(
            task,
            claim=self.live_claim(task.id),
            held=self.held.get(task.id),
            unmerged=self.unmerged.get(task.id),
            waiting_for=tuple(self.waiting_for(task)),
            left_by_a_run=self._left_by_runs.get(task.id, ""),
            parked_by_a_session=self._parked_by_sessions.get(task.id, ""),
            outdated_by=self.outdated.get(task.id, ()),
            shared=self.shared.get(task.id),
        )

    def as_asked(self, task: Task) -> Task:
        """Return a task with what people have answered, or asked to change, through the remote."""
        work = self.shared.get(task.id)
        if work is None or task.finished or (there := task_of(work)) is None:
            return task
        said = {label: there.field(label.lower()) for label in ("Answers", "Rejected")}
        said = {
            label: text for label, text in said.items() if text not in task.field(label.lower())
        }
        return task.with_fields(said, self.project.tasks.language)

    @cached_property
    def shared(self) -> dict[str, SharedWork]:
        """Each task's work on the remote, unless this clone has a newer finish."""
        found = {}
        for task, work in self._all_shared.items():
            if work.outcome == "done" and not self._awaits_a_merge(task):
                continue  # It was reopened or reverted since.
            tip = self._local_finishes.get(task)
            is_newer_here = tip is not None and tip != work.source
            if not (is_newer_here and is_this_clones(self.project, task, work)):
                found[task] = work
        return found

    @cached_property
    def _all_shared(self) -> dict[str, SharedWork]:
        return all_shared_work(self.project)

    def built_on(self, task: str) -> dict[str, str]:
        """Return the unlanded handoffs that a task's work began from, by their tasks."""
        if (work := self.shared.get(task)) and work.handoff:
            return work.built_on
        return TaskRecord(self.project, task).branch.built_on

    @cached_property
    def ready(self) -> list[Task]:
        """The tasks that a claim may take, parked ones too: by priority, then position."""
        return list(self.ready_one_by_one())

    def ready_one_by_one(self) -> Iterator[Task]:
        """Yield the tasks of `ready`, examining only as many as are asked for."""
        # Only these can be kept from a claim by a record. A standing for each task is slow.
        recorded = {*self.claims, *self.held, *self.unmerged, *self.shared}
        unfinished = [task for task in self.project.tasks if not task.finished]
        for task in sorted(unfinished, key=lambda task: PRIORITIES.index(task.priority)):
            if self.waiting_for(task):
                continue
            is_plain = task.id not in recorded and not task.field("blocked")
            if is_plain or self.standing(task).name in ("ready", "parked"):
                yield task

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
            # The agent of a held task has stopped, and an outdated hold no longer says so.
            has_lost_its_hold = task_id in self.outdated and TaskRecord(project, task_id).held
            if (known and known.finished) or has_lost_its_hold:
                del claims[task_id]
        return claims

    def live_claim(self, task: str) -> Claim | None:
        claim = self.claims.get(task)
        return claim if claim and not claim.expired else None

    def _trusts_mark_of(self, task: Task) -> bool:
        """Whether a `[~]` is another clone's claim. If this one began the task, its locks tell."""
        return TaskRecord(self.project, task.id).work is None and task.id not in self.unmerged

    def can_be_built_on(self, task_id: str) -> bool:
        """Whether a run may start another task from this one's work, although it has not landed."""
        task = self.project.tasks.by_id.get(task_id)
        if task is None or task.field("blocked") or self.review_of(task).stops_the_work:
            return False
        if (work := self.shared.get(task_id)) and work.handoff:
            return work.may_be_built_on and work.outcome != "done" and task_id not in self.outdated
        if held := self.held.get(task_id):
            return may_be_built_on(held)
        return task_id in self.unmerged and TaskRecord(self.project, task_id).finish is not None

    def review_of(self, task: Task) -> ReviewReport:
        """Return the report on the work that finishes a task, or that is being repaired."""
        if task.id in self._reviewed and (review := TaskRecord(self.project, task.id).review):
            handoff = finishing_handoff(self.project, task.id)
            if handoff == review.handoff or (not handoff and review.report.stops_the_work):
                return review.report
        if task.mark == DONE and (entry := self.project.finishing_entries.get(task.id)):
            return ReviewReport.of(entry)
        return _NO_REVIEW

    @cached_property
    def _reviewed(self) -> set[str]:
        return set(record.reviewed_tasks(self.project))

    @cached_property
    def outdated(self) -> dict[str, tuple[str, ...]]:
        """The tasks that must be done again, each with the fallen ones that it was built on."""
        return outdated_tasks(self.project)

    @cached_property
    def held(self) -> dict[str, Held]:
        """The handoffs that await a person, by their task or their session's name."""
        holds = record.all_held(self.project)
        return {held.name: held for held in holds if held.name not in self.outdated}

    @cached_property
    def unmerged(self) -> dict[str, Unmerged]:
        """The tasks that look unfinished here, and are finished on some other branch."""
        found = {}
        for task, branch in finished_elsewhere(self.project).items():
            if self._awaits_a_merge(task):
                found[task] = Unmerged(branch, is_in_review=True)
        for task, tip in self._local_finishes.items():
            found[task] = self._finished_here(task, tip)
        return found

    @cached_property
    def _local_finishes(self) -> dict[str, str]:
        """The last commit of each branch here that finishes a task, and is not merged."""
        finishes = record.all_finishes(self.project)
        branches = {
            task: one.branch for task, one in finishes.items() if self._awaits_a_merge(task)
        }
        # Nearly always there are none, and git need not be started.
        if not branches or (repo := self.project.repo) is None or repo.head() is None:
            return {}
        tips = {task: self._not_merged.get(f"refs/heads/{name}") for task, name in branches.items()}
        return {task: tip for task, tip in tips.items() if tip}

    @cached_property
    def _not_merged(self) -> dict[str, str]:
        return self.project.require_repo().refs("--no-merged=HEAD", "refs/heads", "refs/remotes")

    def _finished_here(self, task: str, tip: str) -> Unmerged:
        project, task_record = self.project, TaskRecord(self.project, task)
        branch = task_record.finish.branch if task_record.finish else ""
        for_a_request = project.uses_pull_requests(task)
        pushed = self._not_merged.get(f"refs/remotes/{project.manifest.remote}/{branch}")
        report = self.review_of(project.task(task))
        return Unmerged(
            branch,
            is_in_review=for_a_request and pushed == tip,
            push_to=project.manifest.remote if for_a_request else "",
            is_pushed_by_relay=bool(project.pull_request_base(task)),
            needs_approval=task_record.branch.needs_approval,
            stopped_by=report if report.stops_the_work else None,
        )

    def _awaits_a_merge(self, task_id: str) -> bool:
        """Whether a task's finish has yet to reach this log. If it has, it was since reopened."""
        task = self.project.tasks.by_id.get(task_id)
        if task is None or task.finished or task_id in self.outdated:
            return False
        handoff = TaskRecord(self.project, task_id).branch.finished_by
        shared = self._all_shared.get(task_id, SharedWork())
        if shared.done_at and handoff in ("", shared.handoff):  # A revert leaves no log entry.
            return not self.project.require_repo().contains("HEAD", shared.done_at)
        for entry in self.project.entries:
            if entry.finishes(task_id) and handoff in ("", entry.handoff_id):
                return False
        return True

    @cached_property
    def _left_by_runs(self) -> dict[str, str]:
        reasons = {}
        for task in record.attempted_tasks(self.project):
            attempts, claim = TaskRecord(self.project, task).attempts, self.claims.get(task)
            if attempts is None or task in self.outdated:
                continue
            # A run that was killed could give no reason, and has left its claim to expire.
            was_killed = claim is not None and claim.session == attempts.session
            reasons[task] = "the run was cut short" if was_killed else attempts.reason
        return reasons

    @cached_property
    def _parked_by_sessions(self) -> dict[str, str]:
        records = (TaskRecord(self.project, task) for task in record.begun_tasks(self.project))
        return {one.name: work.parked for one in records if (work := one.work)}

    def waiting_for(self, task: Task) -> list[str]:
        """Return the tasks in its `After` line that are unfinished, or do not exist.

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

    def lacking(self, task: Task) -> list[str]:
        """Return the tasks that it waits for, less those whose work its branch was built on."""
        waiting = self.waiting_for(task)
        if not waiting or task.id in self.outdated:
            return waiting
        built_on = TaskRecord(self.project, task.id).branch.built_on
        return [earlier for earlier in waiting if earlier not in built_on]

    def unavailable_to(self, task: Task) -> list[str]:
        """Return the tasks that it lacks, and whose work a run cannot start it from either."""
        return [earlier for earlier in self.lacking(task) if not self.can_be_built_on(earlier)]

    def claims_of(self, caller: Caller) -> list[Claim]:
        """Return the caller's claims, newest first, less held ones if it has taken another."""
        mine = [claim for claim in self.claims.values() if claim.is_held_by(caller)]
        mine = [claim for claim in mine if claim.task not in self.held] or mine
        return sorted(mine, key=lambda claim: -claim.since)

    def lost_by(self, caller: Caller) -> dict[str, str]:
        """Return the tasks that were taken from the caller's session, with who took each."""
        if not caller.session:
            return {}
        lost = {}
        for work in record.all_work(self.project):
            if taker := work.ousted.get(caller.session):
                lost[str(work.task)] = taker
        return lost

    def require_may_close(self, task: str, caller: Caller) -> None:
        """Refuse to drop or split a task that another has claimed, unless that gives way.

        The agent of a held task has stopped, and a run leaves a task that a person closes.
        """
        claim, attempts = self.live_claim(task), TaskRecord(self.project, task).attempts
        is_a_runs = claim and attempts and claim.session == attempts.session
        if task not in self.held and not is_a_runs:
            self.require_not_held_by_others(task, caller)

    def require_not_held_by_others(self, task: str | None, caller: Caller) -> None:
        """Refuse a caller if another has claimed the task; or has taken its only one from it."""
        for lost_task, taker in self.lost_by(caller).items():
            if lost_task == task or (task is None and not self.claims_of(caller)):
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
