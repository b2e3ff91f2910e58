"""The project at a glance."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from relay.render.review import criteria
from relay.render.words import bullets, clip, counted, lines, titled

if TYPE_CHECKING:
    from relay.engines.reports.board import Board
    from relay.engines.reports.doctor import Diagnosis
    from relay.engines.reports.status import Holding, Status


def status(result: Status) -> str:
    counts = ", ".join(f"{count:,} {state}" for state, count in result.standings.items() if count)
    return lines(
        f"# {clip(result.project, 60)}: {counts or 'no tasks'}",
        titled("\n## Needs a person", _attention(result)),
        _to_review(result),
        titled("\n## Claimed", bullets(map(_holding, result.claims), most=8)),
        titled("\n## Ready", _ready(result)),
        titled("\n## Recent handoffs", _handoffs(result)),
        criteria(result.criteria, heading="\n##", most=8),
        _rules(result),
    )


def board(result: Board) -> str:
    return f"The board is in {result.path}"


def diagnosis(result: Diagnosis) -> str:
    rows = []
    for check in result.checks:
        # "tests pass" would be untrue, since none is run.
        word = "found" if (check.id, check.result) == ("tests", "pass") else check.result
        rows.append(f"- {check.id} {word}: {check.detail}")
        if check.fix:
            rows.append(f"  Fix: {check.fix}")
    return lines(*rows)


def _attention(result: Status) -> list[str]:
    rows = []
    for item in result.attention:
        about = _words(item.task, item.standing or item.kind)
        rows.append(f"{about}: {clip(item.detail, 60)} (`{item.fix}`)")
    return bullets(rows, most=5)


def _to_review(result: Status) -> str:
    if not result.to_review:
        return ""
    words = [counted(result.to_review, "handoff")]
    if result.unproved:
        words.append(f"{result.unproved:,} unproved")
    if result.let_through:
        words.append(f"{result.let_through:,} with a hold let through")
    return f"\n## To review: {', '.join(words)} (`relay review`)"


def _ready(result: Status) -> list[str]:
    rows = [f"- {task.id} {clip(task.title, 80)}" for task in result.ready]
    if hidden := result.ready_count - len(rows):
        rows.append(f"- … and {hidden:,} more")
    return rows


def _handoffs(result: Status) -> list[str]:
    rows = []
    for handoff in result.handoffs:
        about = _words(handoff.task, handoff.outcome)
        rows.append(f"{handoff.when} {handoff.model}, {about}: {clip(handoff.summary, 50)}")
    return bullets(rows)


def _rules(result: Status) -> str:
    counts = Counter(check.result for check in result.checks)
    tally = ", ".join(f"{count} {outcome}" for outcome, count in counts.items())
    failing = []
    for check in result.checks:
        if check.findings:
            failing.append(f"{check.id} {check.result}: {clip(check.detail, 85)}")
    return lines(f"\n## Rules: {tally}", *bullets(failing, most=3))


def _holding(claim: Holding) -> str:
    parts = [f"{claim.model} for {_duration(claim.minutes_held)}"]
    if claim.minutes_left:
        parts.append(f"{_duration(claim.minutes_left)} left")
    else:
        parts.append("expired")
    if claim.place:
        parts.append(f"in {claim.place}")
    if claim.owns:
        parts.append(f"owns {' '.join(claim.owns)}")
    return f"{claim.task} {clip(claim.title, 40)}: {', '.join(parts)}"


def _duration(minutes: int) -> str:
    hours = minutes // 60
    if hours >= 48:
        return f"{hours // 24} days"
    if hours >= 1:
        return f"{hours} h {minutes % 60} min"
    return f"{minutes} min"


def _words(*words: str | None) -> str:
    return " ".join(filter(None, words))
