"""The screens of `relay review --each`, and what came of a person's decisions."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from relay import render
from relay.engines.result import Result
from relay.render.review import in_full
from relay.render.tasks import details
from relay.render.words import clip, counted, indented, lines
from relay.wording import first_few

if TYPE_CHECKING:
    from collections.abc import Sequence

    from relay.engines.review.agenda import Case, Choice
    from relay.engines.review.decisions import Decision
    from relay.engines.review.pending_decisions import PendingDecision

_LABELS: dict[Choice, str] = {
    "approve": "approve",
    "change": "ask for changes",
    "reject": "reject",
    "answer": "answer",
}


def label(case: Case, choice: Choice) -> str:
    if choice == "approve" and not case.awaits:
        return "approve (mark as seen)"
    return _LABELS[choice]


def case(
    case: Case, number: int, count: int, going_back: Sequence[str], earlier: Decision | None
) -> str:
    """Return what was asked, and then each handoff with its findings and its diff."""
    kind = "awaits you" if case.awaits else "is new"
    title = f"{case.name} {indented(case.items[0].title)}".strip()
    # Its first item gives the reasons too.
    asked = details(replace(case.task, reason="", blocked="")) if case.task else []
    return lines(
        f"\n\n# {number} of {count:,} {kind}: {title}",
        *asked,
        going_back
        and f"Note: It was built on {first_few(going_back)}, which you send back, so it goes back "
        "to an agent too.",
        earlier and f"Note: You have chosen to {_in_words(earlier)}",
        *map(in_full, case.items),
    )


def decided(decisions: Sequence[Decision]) -> str:
    return lines("\n\n# Your decisions", *map(_row, decisions))


def made_earlier(decisions: Sequence[Decision]) -> str:
    return lines("# Your earlier decisions, which were not carried out", *map(_row, decisions))


def outdated(pending: PendingDecision) -> str:
    """Say that a stored decision is dropped, with its words in full so that they are not lost."""
    words = f": {indented(pending.words)}" if pending.words else "."
    return (
        f"Note: {pending.name} has changed since your earlier choice, which is dropped. It was to "
        f"{_LABELS[pending.choice]}{words}"
    )


def outcome(decision: Decision, result: Result) -> str:
    heading = f"\n## {decision.case.name}: {label(decision.case, decision.choice)}"
    return lines(heading, render.as_text(result) or "It is marked as seen.")


def summary(count: int, decided: int, settled: int) -> str:
    text = f"\nSettled {settled:,} of {count:,}."
    if undecided := count - decided:
        text += f" {undecided:,} left for later."
    return f"{text} `relay run` carries on from here." if settled else text


def not_carried_out(decisions: Sequence[Decision]) -> Result:
    """Name the decisions that failed or were interrupted, each with its command."""
    commands = [f"  {one.command}" for one in decisions if one.command]
    return Result(
        status="refused",
        message=f"Not carried out: {first_few([one.case.name for one in decisions], 20)}.",
        fix=lines("Run `relay review --each` again, or these:", *commands),
    )


def _row(decision: Decision) -> str:
    return f"- {decision.case.name}: {_in_words(decision)}"


def _in_words(decision: Decision) -> str:
    words = f": {clip(decision.words, 200)}" if decision.words else ""
    if decision.choice == "approve" and decision.lines_unread:
        words = f", with {counted(decision.lines_unread, 'line')} unread"
    return label(decision.case, decision.choice) + words
