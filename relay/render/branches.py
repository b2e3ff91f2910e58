"""Landing, pull requests and cleaning up."""

from __future__ import annotations

from typing import TYPE_CHECKING

from relay.render.handoff import failure_details, proof_line
from relay.render.words import bullets, clip, lines, titled

if TYPE_CHECKING:
    from relay.engines.branches.clean import Cleaned
    from relay.engines.branches.land import Landed
    from relay.engines.pull_requests.sync import PullRequests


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


def pull_requests(result: PullRequests) -> str:
    rows = [
        lines(
            f"{task.id} {task.standing}: {clip(task.title, 80)}",
            task.pull_request and f"  {task.pull_request}",
            task.reason and f"  {clip(task.reason, 400)}",
            task.problem and f"  Not up to date: {clip(task.problem, 800)}",
        )
        for task in result.tasks
    ]
    return lines(*bullets(rows, most=200)) or "No task is on its way to a pull request."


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
