"""The values that are stored in `.relay/run/`. Their fields are the keys of the JSON files."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from relay.documents.review_report import ReviewReport

_MOST_CLOCK_SKEW_MINUTES = 5
# How the name begins that a checkout gives to work with no task.
SESSION_PREFIX = "session-"

# What a hold is about, where that matters to more than the person who reads its reason.
HoldKind = Literal["secret", "old tests", "sign-off", "other"]


def task_named(name: str) -> str | None:
    """Return the task that a record's name stands for, or None if it is a session's."""
    return None if name.startswith(SESSION_PREFIX) else name


@dataclass(frozen=True)
class Note:
    """What an agent wrote down during its work, for the next one and for the log."""

    when: str
    model: str
    text: str
    dead_end: bool = False
    # Set for a risk that a withdrawn handoff named, which the next one names again.
    is_risk: bool = False

    def for_entry_of(self, model: str) -> str:
        """Return its text for a log entry, naming its author if the entry is another's."""
        from relay.documents.log import credited

        return credited(self.text, author=self.model, in_entry_of=model)


@dataclass(frozen=True)
class Work:
    """How a task's work began or, with no task, a session's. It outlives claims and sessions."""

    task: str | None = None
    started: float = 0
    checkout: str = ""
    # The commit whose tests the work inherits.
    baseline: str | None = None
    base_branch: str | None = None
    # The task's acceptance line as it stood at the first claim.
    acceptance: str | None = None
    # The fingerprints of the files that were already changed.
    dirty: dict[str, str] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    # For each session that lost the claim, who took it.
    ousted: dict[str, str] = field(default_factory=dict)
    takeovers: tuple[str, ...] = ()
    title: str = ""
    # Like the acceptance, as it stood at the first claim.
    proof_is_optional: bool = False
    # Where moving the work to a newer base left conflict markers, and where it lost one side.
    conflicts: tuple[str, ...] = ()
    one_sided_conflicts: tuple[str, ...] = ()
    # The coding tools' transcripts of the last few conversations that worked on it, newest last.
    transcripts: tuple[str, ...] = ()
    # The summary of the handoff that parked it, until the next claim.
    parked: str = ""


@dataclass(frozen=True)
class Held:
    """A handoff that waits for a person: all that is needed to show it and to complete it."""

    # The task, or the session if there is none.
    name: str
    handoff: dict[str, Any]
    model: str
    session: str
    checkout: str
    tree: str
    reasons: list[str]
    diff: str = ""
    # The reasons that a person has already accepted for this tree.
    approved: list[str] = field(default_factory=list)
    # The ref that holds the work, once it has been parked.
    parked: str = ""
    # The fingerprints of the files that it is about. Format 1 has none.
    files: dict[str, str] | None = None
    # The new path of each of them that was moved, by its old one.
    moves: dict[str, str] = field(default_factory=dict)
    # The commit that has the work. There is none without git, or for a secret.
    snapshot: str = ""
    has_secret: bool = False
    # The files that have one. Release 0.2.0 does not name them.
    files_with_secrets: tuple[str, ...] | None = None
    # The work's baseline, and the branch that it was done on.
    base: str = ""
    branch: str = ""
    # What an approval would cover, each named by `verdict.subject`.
    subjects: list[str] = field(default_factory=list)
    when: str = ""
    receipt: str = ""
    proof_reason: str = ""
    # Whether the task was ticked by hand before the gate was asked.
    was_ticked: bool = False
    # The id that its log entry will have, and what its holds are about. Release 0.2.0 has neither.
    handoff_id: str = ""
    kinds: tuple[HoldKind, ...] = ()
    # The tasks that the agent added or changed in a shared checkout, as they were and as they are.
    tasks_before: str = ""
    tasks_after: str = ""
    # The tasks that it added in a worktree, which an approval would bring into the queue.
    queued: list[str] = field(default_factory=list)

    @property
    def task(self) -> str | None:
        return task_named(self.name)

    @property
    def is_a_saved_finish(self) -> bool:
        """Whether it finishes its task, and has a commit. One with a secret has none."""
        return bool(self.snapshot and self.handoff.get("done"))


class ApprovedChange(NamedTuple):
    """A hold that a person has approved: its subjects, and a digest of the edits shown for it."""

    by: str
    subjects: tuple[str, ...]
    edits: str


class Branch(NamedTuple):
    """What is known of the branch on which a task is done."""

    # The commit at which relay made it. All that follows is the task's own.
    start: str = ""
    # The tasks whose unlanded work `start` has, each with the id of that handoff.
    built_on: dict[str, str] = {}  # noqa: RUF012
    # The id of the handoff that finished the task, and the acceptance that it was claimed with.
    finished_by: str = ""
    acceptance: str | None = None
    # Set when a finish no longer counts, although the branch may still say that the task is done.
    is_withdrawn: bool = False
    # Set when the gate has held its landing.
    needs_approval: bool = False
    # A commit with the work of its last branch, until the next claim has carried that over.
    to_carry_over: str = ""
    # These outlast a move to a newer base.
    approved: tuple[ApprovedChange, ...] = ()
    # Its tip when it landed, and the commit of the base that has those changes.
    landed: str = ""
    landed_as: str = ""


class AgreedQueue(NamedTuple):
    """The text of the tasks, and SPEC.md's criteria, less what an agent at work has changed."""

    tasks: str
    criteria: tuple[str, ...]


class Allowance(NamedTuple):
    """The tests that a person has allowed a task to change."""

    by: str
    globs: tuple[str, ...]


class Attempts(NamedTuple):
    """How far `relay run` has got with a task, so that a later run can carry on."""

    session: str = ""
    # The attempts that count against the task, and who made the newest one.
    charged: int = 0
    agent: str = ""
    # Why the last of them did not finish it.
    failure: str = ""
    # A commit whose work is still to be put into a new worktree.
    to_carry_over: str = ""
    # Why the run left the task parked, or finished and unable to land.
    reason: str = ""
    # An agent's finish that only the machine stopped, for the next run to hand over.
    handoff: dict[str, Any] | None = None
    # Set when the reviewer has sent the work back, so that the next attempt is not charged.
    is_free: bool = False


@dataclass(frozen=True, kw_only=True)
class Review:
    """The newest review of a task: of the handoff with this id, whose work is `start` to `end`."""

    handoff: str = ""
    start: str = ""
    end: str = ""
    report: ReviewReport
    # The text of each test that showed a finding, by its path, as the reviewer wrote it.
    tests: dict[str, str] = field(default_factory=dict)
    # Whether the task has had its one repair.
    was_sent_back: bool = False


class Runner(NamedTuple):
    """A `relay run` that may still be alive. With no `tasks`, it works the whole queue."""

    pid: int
    started_as: str
    tasks: tuple[str, ...] = ()


class Conversation(NamedTuple):
    """One conversation in a coding tool. `id` is the tool's own, and empty if it does not tell."""

    tool: str
    id: str
    # Which running copy of the tool has it, if that has one conversation at a time.
    process: str = ""
    transcript: str = ""
    # Whether the process may have had another before it.
    follows_another: bool = False

    @property
    def label(self) -> str:
        """What a claim holds as its `tool`."""
        return f"{self.tool}:{self.id}"

    def is_same(self, other: "Conversation") -> bool:
        return (self.label, self.process) == (other.label, other.process)


class IdCounter(NamedTuple):
    """The last task id given out, and what was searched for higher ones."""

    last: int = 0
    # A digest of all branches' tips, to tell when they must be searched again.
    refs: str = ""
    scanned: tuple[str, ...] = ()


class LastFailure(NamedTuple):
    """The tests that failed in the last red run, and the tree on which they did."""

    tree: str
    failing: str


SharedOutcome = Literal["parked", "blocked", "held", "finished", "sent back", "merged", "done"]


class SharedWork(NamedTuple):
    """A task's work as the remote has it: all that another clone needs in order to carry on."""

    # The task's text, with what people have since answered or asked to have changed.
    task: str = ""
    outcome: SharedOutcome = "parked"
    reason: str = ""
    # New whenever the work passes into other hands. What a clone has of another turn is stale.
    turn: str = ""
    # The branch that its pull request is for; empty if it is not to get one.
    base: str = ""
    # A commit with unfinished work, as `saved_work/carry_over.py` makes them, or a parcel of one.
    unfinished: str = ""
    # The remote branch of its pull request, where its own work begins, and what relay last pushed.
    branch: str = ""
    start: str = ""
    head: str = ""
    has_others_commits: bool = False
    # The handoff on that branch, for as long as it stands, and the local commit that had it.
    handoff: str = ""
    source: str = ""
    built_on: dict[str, str] = {}  # noqa: RUF012
    may_be_built_on: bool = False
    # Its pull request, and a digest of what relay last wrote there.
    number: int = 0
    url: str = ""
    described_as: str = ""
    reviews_read: tuple[int, ...] = ()
    # The number of its last pull request that is over.
    last_number: int = 0
    # The task into whose pull request this one's was merged.
    merged_into: str = ""
    # A commit of the base that has the task as done.
    done_at: str = ""
    # All these fields as they were when its pull request was closed, in case that is reopened.
    before_closing: dict[str, Any] = {}  # noqa: RUF012

    @property
    def is_offered(self) -> bool:
        """Whether its branch has a finish that only awaits a merge."""
        return bool(self.handoff) and self.outcome in ("finished", "held")


class Turn(NamedTuple):
    """The `SharedWork.turn` and `base` with which this clone took a task up."""

    id: str = ""
    base: str = ""
    # The commit of its pull request that the work here began from.
    head: str = ""


class SharedRef(NamedTuple):
    """A ref on the team's remote, as last fetched."""

    commit: str
    state: dict[str, Any]
    # When this clone first saw that commit, by its own clock.
    seen: float

    def number(self, key: str) -> float:
        value = self.state.get(key)
        if isinstance(value, int | float) and math.isfinite(value):
            return value
        return 0

    @property
    def renewed(self) -> float:
        # A clock that runs behind gets some grace; one that runs ahead gains nothing.
        grace = min(_MOST_CLOCK_SKEW_MINUTES, self.number("ttlMinutes")) * 60
        return min(self.number("renewed") + grace, self.seen)
