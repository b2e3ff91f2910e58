"""Where a task stands. `standing_of` alone decides that, and every view shows its answer."""

from typing import Literal, NamedTuple, get_args

from relay.documents.review_report import ReviewReport
from relay.documents.tasks import DONE, DROPPED, Task
from relay.lifecycle import actions
from relay.lifecycle.actions import Action
from relay.state.claims import Claim
from relay.state.run_records import Held, SharedWork
from relay.wording import first_few

StandingName = Literal[
    "ready",
    "waiting",
    "claimed",
    "held",
    "blocked",
    "parked",
    "unlanded",
    "in-review",
    "done",
    "dropped",
]
STANDINGS: tuple[StandingName, ...] = get_args(StandingName)

# The coarser `status` that JSON gives beside the standing.
TaskStatus = Literal["open", "claimed", "blocked", "done", "dropped"]
STATUSES: tuple[TaskStatus, ...] = get_args(TaskStatus)


class Unmerged(NamedTuple):
    """A finish on a branch that is not merged here."""

    branch: str
    # Whether it is up to others now: it was pushed for a pull request, or is another clone's.
    is_in_review: bool = False
    # With `pullRequests`, the remote to push it to; and whether `--pr` has left that to relay.
    push_to: str = ""
    is_pushed_by_relay: bool = False
    # Whether the gate has held its landing.
    needs_approval: bool = False
    # The reviewer's report, if its findings keep the work from landing.
    stopped_by: ReviewReport | None = None

    def how_to_merge(self, task: str) -> Action:
        if self.is_in_review:
            return actions.pull(self.branch)
        if self.is_pushed_by_relay:
            return actions.open_pull_request(task)
        if self.push_to:
            return actions.push(self.push_to, self.branch)
        return actions.approve(task) if self.needs_approval else actions.land(task)


class Facts(NamedTuple):
    """All that a task's standing depends on. `Queue.facts` gathers them."""

    task: Task
    # Its claim, if the lease is still running.
    claim: Claim | None = None
    held: Held | None = None
    unmerged: Unmerged | None = None
    # The unfinished tasks that it comes after.
    waiting_for: tuple[str, ...] = ()
    # Why a run left it, and the summary with which a session parked it.
    left_by_a_run: str = ""
    parked_by_a_session: str = ""
    # The tasks that it was built on, and which have since been rejected or changed.
    outdated_by: tuple[str, ...] = ()
    # Its work on the remote, unless this clone has something newer.
    shared: SharedWork | None = None

    @property
    def status(self) -> TaskStatus:
        if self.task.mark == DROPPED:
            return "dropped"
        if self.task.mark == DONE or self.unmerged:
            return "done"
        if self.claim:
            return "claimed"
        return "blocked" if self.blocked else "open"

    @property
    def blocked(self) -> str:
        """Why it is blocked: in TASKS.md, or by a run that shares its work."""
        shared = self.shared.reason if self.shared and self.shared.outcome == "blocked" else ""
        return self.task.field("blocked") or shared


class Standing(NamedTuple):
    """A task's standing, the reasons for it, and what can be done, the likeliest action first."""

    name: StandingName
    reasons: tuple[str, ...] = ()
    actions: tuple[Action, ...] = ()
    awaits_a_person: bool = False

    @property
    def reason(self) -> str:
        return "; ".join(self.reasons)


def standing_of(facts: Facts) -> Standing:
    """Decide where a task stands. The first case that applies is the answer."""
    task, shared = facts.task, facts.shared
    if task.mark == DROPPED:
        return Standing("dropped")
    if facts.held:
        has_a_request = bool(shared and shared.is_offered and shared.url)
        return standing_of_a_hold(facts.held, has_a_request=has_a_request)
    if task.mark == DONE:
        return Standing("done", actions=(actions.reject(task.id),))
    if facts.claim and not facts.unmerged:
        return Standing("claimed", (f"claimed by {facts.claim.model}",))
    if facts.blocked:
        choices = (actions.answer(task.id), actions.unblock(task.id))
        return Standing("blocked", (facts.blocked,), choices, awaits_a_person=True)
    if shared and (standing := _on_the_remote(task.id, shared)):
        return standing
    if facts.unmerged:
        return _finished_on_a_branch(facts, facts.unmerged)
    if facts.left_by_a_run:
        choices = (actions.carry_on(task.id), actions.take_yourself(task.id))
        return Standing("parked", (facts.left_by_a_run,), choices, awaits_a_person=True)
    if facts.waiting_for:
        return Standing("waiting", (f"waits for {first_few(facts.waiting_for)}", *_redo(facts)))
    if facts.parked_by_a_session:
        return Standing("parked", (facts.parked_by_a_session,), (actions.claim(task.id),))
    return Standing("ready", _redo(facts), (actions.claim(task.id),))


def standing_of_a_hold(held: Held, *, has_a_request: bool = False) -> Standing:
    """Return the standing of a held handoff, which need not have a task."""
    choices = [actions.approve(held.task), actions.reject(held.task)]
    if has_a_request:
        choices.insert(0, actions.read_back())
    return Standing("held", tuple(held.reasons), tuple(choices), awaits_a_person=True)


def _on_the_remote(task: str, work: SharedWork) -> Standing | None:
    """Return the standing that a task's shared work gives it; None if an agent may take it."""
    review = actions.read_back() if work.url else actions.open_pull_request(task)
    if work.outcome in ("merged", "done"):
        where = f"the pull request of {work.merged_into}" if work.merged_into else work.base
        return Standing("in-review", (f"merged into {where}",), (actions.pull(work.branch),))
    if work.outcome == "finished":
        reason = f"finished in {work.url}" if work.url else f"finished on {work.branch}"
        return Standing("in-review", (reason,), (review, actions.reject(task)), True)
    if work.outcome == "held":
        choices = (review, actions.reject(task)) if work.handoff else (actions.reject(task),)
        return Standing("held", (work.reason,), choices, awaits_a_person=True)
    if work.outcome == "parked":
        carry_on = actions.carry_on_for_a_pull_request() if work.base else actions.carry_on(task)
        return Standing("parked", (work.reason,), (carry_on, actions.take_yourself(task)), True)
    return None


def _finished_on_a_branch(facts: Facts, unmerged: Unmerged) -> Standing:
    task = facts.task.id
    if unmerged.stopped_by:
        return _stopped_by_its_reviewer(task, unmerged.stopped_by)
    reasons, steps = [f"finished on {unmerged.branch}"], [unmerged.how_to_merge(task)]
    if facts.left_by_a_run:
        reasons.append(f"the last run left it: {facts.left_by_a_run}")
        steps.append(actions.carry_on(task))
    if facts.waiting_for:
        reasons.append(f"it lands after {first_few(facts.waiting_for)}")
        steps = [actions.look_at(facts.waiting_for[0])]
    name: StandingName = "in-review" if unmerged.is_in_review else "unlanded"
    return Standing(name, tuple(reasons), (*steps, actions.reject(task)), awaits_a_person=True)


def _stopped_by_its_reviewer(task: str, report: ReviewReport) -> Standing:
    reasons, choices = (report.objection,), (actions.approve(task), actions.reject(task))
    if report.is_sent_back:  # The run stopped before an agent could repair it.
        return Standing(
            "unlanded", reasons, (actions.carry_on(task), *choices), awaits_a_person=True
        )
    return Standing("held", reasons, choices, awaits_a_person=True)


def _redo(facts: Facts) -> tuple[str, ...]:
    if not facts.outdated_by:
        return (facts.shared.reason,) if facts.shared and facts.shared.reason else ()
    return (f"it was built on work of {first_few(facts.outdated_by)} that no longer stands",)
