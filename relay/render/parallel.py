"""Landing and cleaning up."""

from __future__ import annotations

from typing import TYPE_CHECKING

from relay.render.handoff import failure_details, proof_line
from relay.render.words import bullets, lines, titled

if TYPE_CHECKING:
    from relay.engines.branches.clean import Cleaned
    from relay.engines.branches.land import Landed


def landed(result: Landed) -> str:
    if result.commit:
        headline = f"{result.task} has landed on {result.base}, now at {result.commit[:7]}."
        return lines(
            headline, result.receipt and f"- Gate: {result.receipt}", proof_line(result.evidence)
        )
    headline = (
        f"{result.status.capitalize()} once merged into {result.base}, so nothing has changed."
    )
    return lines(
        headline, f"- {result.message}", result.failure and failure_details(result.failure)
    )


def cleaned(result: Cleaned) -> str:
    if not result.removable:
        heading = "Nothing to remove."
    elif result.confirmed:
        heading = "Removed:"
    else:
        heading = "`relay clean --confirm` would remove:"
    kept = [f"{name}: {reason}" for name, reason in result.kept.items()]
    return lines(
        heading, *bullets(result.removable, most=50), titled("Kept:", bullets(kept, most=50))
    )
