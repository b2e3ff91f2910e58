"""Decisions, notes and what is recalled of them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from relay.render.words import clip, lines

if TYPE_CHECKING:
    from relay.engines.decide import Decided
    from relay.engines.note import Noted


def decided(result: Decided) -> str:
    return lines(
        f"Recorded in DECISIONS.md: {clip(result.title, 200)}",
        result.superseded and f"It supersedes: {clip(result.superseded, 200)}",
    )


def noted(result: Noted) -> str:
    what = "the dead end" if result.dead_end else "it"
    return lines(
        f"Noted {what} for {result.task or 'this session'}; briefings and the handoff show it.",
        result.snapshot and f"The uncommitted work is saved in {result.snapshot}.",
    )
