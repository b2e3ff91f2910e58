"""Landing and cleaning up."""

from __future__ import annotations

from typing import TYPE_CHECKING

from relay.render.handoff import failure_details
from relay.render.words import bullets, lines

if TYPE_CHECKING:
    from relay.engines.branches.clean import Cleaned
    from relay.engines.branches.land import Landed


def landed(result: Landed) -> str:
    if result.commit:
        headline = f"{result.task} has landed on {result.base}, now at {result.commit[:7]}."
        return lines(headline, result.receipt and f"- Gate: {result.receipt}")
    headline = (
        f"{result.status.capitalize()} once merged into {result.base}, so nothing has changed."
    )
    return lines(
        headline, f"- {result.message}", result.failure and failure_details(result.failure)
    )


def cleaned(result: Cleaned) -> str:
    heading = "Removed:" if result.confirmed else "`relay clean --confirm` would remove:"
    kept = bullets((f"{name}: {reason}" for name, reason in result.kept.items()), 50)
    removable = bullets(result.removable, 50)
    return lines(
        heading if removable else "Nothing to remove.", *removable, kept and "Kept:", *kept
    )
