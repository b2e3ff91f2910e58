"""The project at a glance."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from relay.render.words import bullets, clip, lines

if TYPE_CHECKING:
    from relay.engines.reports.board import Board
    from relay.engines.reports.doctor import Diagnosis
    from relay.engines.reports.status import Holding, Status


def status(result: Status) -> str:
    counts = ", ".join(f"{count:,} {state}" for state, count in result.counts.items() if count)
    attention = [
        f"{_words(one.task, one.kind)}: {clip(one.detail, 60)} (`{one.fix}`)"
        for one in result.attention
    ]
    ready = [f"- {task.id} {clip(task.title, 80)}" for task in result.ready]
    more = result.ready_count - len(ready)
    handoffs = [
        f"{one.when} {one.model}, {_words(one.task, one.outcome)}: {clip(one.summary, 50)}"
        for one in result.handoffs
    ]
    tally = ", ".join(
        f"{n} {word}" for word, n in Counter(one.result for one in result.checks).items()
    )
    failing = [
        f"{one.id} {one.result}: {clip(one.detail, 85)}" for one in result.checks if one.findings
    ]
    return lines(
        f"# {clip(result.project, 60)}: {counts or 'no tasks'}",
        *_section("Needs a person", bullets(attention, 5)),
        *_section("Claimed", bullets(map(_holding, result.claims), 8)),
        *_section("Ready", ready + [f"- … and {more:,} more"] * bool(more)),
        *_section("Recent handoffs", bullets(handoffs)),
        f"\n## Rules: {tally}",
        *bullets(failing, 3),
    )


def board(result: Board) -> str:
    return f"The board is in {result.path}"


def diagnosis(result: Diagnosis) -> str:
    return lines(
        *(
            f"- {check.id} {check.result}: {check.detail}"
            + (f"\n  Fix: {check.fix}" * bool(check.fix))
            for check in result.checks
        )
    )


def _words(*words: str | None) -> str:
    return " ".join(filter(None, words))


def _section(title: str, rows: list[str]) -> list[str]:
    return [f"\n## {title}", *rows] if rows else []


def _holding(one: Holding) -> str:
    lease = f"{_duration(one.minutes_left)} left" if one.minutes_left else "expired"
    parts = [
        f"{one.model} for {_duration(one.minutes_held)}",
        lease,
        one.place and f"in {one.place}",
    ]
    parts += [f"owns {' '.join(one.owns)}"] if one.owns else []
    return f"{one.task} {clip(one.title, 40)}: {', '.join(filter(None, parts))}"


def _duration(minutes: int) -> str:
    if minutes >= 48 * 60:
        return f"{minutes // (24 * 60)} days"
    return f"{minutes // 60} h {minutes % 60} min" if minutes >= 60 else f"{minutes} min"
