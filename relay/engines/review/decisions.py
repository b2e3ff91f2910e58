"""Carry out what a person decided in `relay review --each`, once they have decided it all."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from relay.engines import arguments, failures
from relay.engines.history.branch_logs import BranchLogs
from relay.engines.result import Result
from relay.engines.review.agenda import Case, Choice, newest_work
from relay.engines.review.approve import Review, approve, approve_divergence
from relay.engines.review.reject import reject
from relay.engines.review.review import mark_as_seen
from relay.engines.tasks.answer import answer
from relay.engines.tasks.shared_tasks import with_shared_tasks
from relay.errors import Refused
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import TaskRecord
from relay.state.deadline import Waiting
from relay.state.known_secrets import require_no_known_secret
from relay.state.project import Project

Confirm = Callable[[Review], bool]


@dataclass(frozen=True)
class Decision:
    """A person's choice on a case. `words` are their reason or their answer."""

    case: Case
    choice: Choice
    words: str = ""
    # How much of the case they had not paged to.
    lines_unread: int = 0

    @property
    def command(self) -> str:
        """The command that does the same, so that typed words outlast a failure."""
        task = [self.case.task_id] if self.case.task_id else []
        if self.choice == "approve":
            return shlex.join(["relay", "approve", *task]) if self.case.awaits else ""
        if self.choice == "answer":
            return shlex.join(["relay", "answer", *task, "--", self.words])
        keep_code = ["--keep-code"] if self.choice == "change" else []
        return shlex.join(["relay", "reject", *task, *keep_code, "--why", self.words])


@dataclass
class _AlreadyGiven:
    """Says yes for the person to a question that has nothing in it which they were not shown."""

    case: Case
    has_met_something_new: bool = field(default=False, init=False)

    def __call__(self, asked: Review) -> bool:
        first = self.case.items[0]
        reasons = "\n".join((*first.why, *(f"Risk: {risk}" for risk in first.risks)))
        diff = "".join(item.diff for item in self.case.items)
        was_shown = (
            all(reason in reasons for reason in asked.reasons)
            and _changed_lines(asked.diff) <= _changed_lines(diff)
            and set(asked.reviewer.findings) <= set(first.reviewer.findings)
        )
        self.has_met_something_new |= not was_shown
        return was_shown


def checked_words(root: Path, words: str) -> str:
    """Refuse a reason or an answer that could not be stored, while it can still be changed."""
    words = arguments.text("That text", words)
    arguments.require_own_words("That text", words)
    require_no_known_secret(Project(root), "That text", words)
    return words


def carry_out(
    root: Path, decisions: Sequence[Decision], *, ask: Confirm, waiting: Waiting
) -> Iterator[tuple[Decision, Result]]:
    """Yield what comes of each decision. One that fails stops no other.

    If the gate finds more to accept than was shown, `ask` puts that to the person, after all else.
    """
    to_ask_about: list[Decision] = []
    for decision in _in_a_safe_order(root, decisions):
        confirm = _AlreadyGiven(decision.case)
        if any(one.case.task_id in decision.case.built_on for one in to_ask_about):
            to_ask_about.append(decision)
            continue
        result = _attempt(root, decision, confirm, waiting, must_be_as_shown=True)
        if confirm.has_met_something_new:
            to_ask_about.append(decision)
        else:
            yield decision, result
    for decision in to_ask_about:
        yield decision, _attempt(root, decision, ask, waiting, must_be_as_shown=False)


def _in_a_safe_order(root: Path, decisions: Sequence[Decision]) -> list[Decision]:
    """Put first what takes no tests, so that typed words are stored at once.

    Landed work is then taken back, newest first. Approvals come last, and so are tested without it.
    """
    age = {entry.name: position for position, entry in enumerate(Project(root).entries)}

    def place(decision: Decision) -> tuple[int, int]:
        case = decision.case
        if decision.choice == "reject" and not case.awaits:
            return 1, age.get(case.entries[0].name, 0)
        if decision.choice == "approve" and case.awaits:
            return 2, len(case.built_on)
        return 0, -len(case.built_on)

    return sorted(decisions, key=place)


def _attempt(
    root: Path, decision: Decision, confirm: Confirm, waiting: Waiting, *, must_be_as_shown: bool
) -> Result:
    try:
        if must_be_as_shown and (decision.case.awaits or decision.choice != "approve"):
            _require_as_shown(root, decision.case)
        result = _carry_out_one(root, decision, confirm, waiting)
        if result.ok:
            _mark_as_seen(root, decision.case)
    except Exception as error:
        return failures.report(error, command=["relay", "review", "--each"], root=str(root))
    return result


def _require_as_shown(root: Path, case: Case) -> None:
    project = with_shared_tasks(Project(root))
    name = case.held.name if case.held else case.task_id
    held = TaskRecord(project, name).held if name else None
    if newest_work(project, case.items[0].task, held) != case.work:
        raise Refused(f"{case.name} has changed since it was shown.", "Review it again.")


def _carry_out_one(root: Path, decision: Decision, confirm: Confirm, waiting: Waiting) -> Result:
    case, task = decision.case, decision.case.task_id
    if case.held and task is None:  # Only its checkout tells which session is meant.
        root = Path(case.held.checkout)
    if decision.choice == "answer":
        assert task is not None
        return answer(root, task, decision.words)
    if decision.choice != "approve":
        keep_code = decision.choice == "change"
        return reject(root, task, why=decision.words, keep_code=keep_code, waiting=waiting)
    if case.items[0].awaits == "diverging":
        return approve_divergence(Project(root), None, lambda _: True)
    if not case.awaits or _has_landed(root, task):
        return Result()
    return approve(root, task, confirm=confirm, land=True, waiting=waiting)


def _has_landed(root: Path, task: str | None) -> bool:
    """Whether a run has meanwhile done what the approval would."""
    queue = Queue(Project(root))
    return task is not None and queue.standing(queue.project.task(task)).name == "done"


def _mark_as_seen(root: Path, case: Case) -> None:
    """Mark the handoffs that were shown, and the one that its approval has just logged."""
    project, entries = Project(root), list(case.entries)
    if case.held and case.held.handoff_id:
        logged = (
            BranchLogs(project).entries_about(case.task_id) if case.task_id else project.entries
        )
        entries += [entry for entry in logged if entry.handoff_id == case.held.handoff_id]
    mark_as_seen(project, entries)


def _changed_lines(diff: str) -> set[str]:
    return {line for line in diff.split("\n") if line.startswith(("+", "-"))}
