"""The end of a session."""

from __future__ import annotations

from typing import TYPE_CHECKING

from relay.render.words import bullets, clip, fenced, indented, lines

if TYPE_CHECKING:
    from relay.engines.session.approve import Review
    from relay.engines.session.handoff import Ended
    from relay.gate.verdict import Failure

_DIFF_SHOWN = 4000


def ended(result: Ended) -> str:
    unchanged = f"{result.task} is not done, and nothing" if result.task else "Nothing"
    if result.failure:
        reasons = bullets(result.failure.reasons)
        headline = f"Red. {unchanged} was committed."
        return lines(headline, *reasons, failure_details(result.failure), _left_out(result))
    if result.holds:
        cut = len(result.diff) > _DIFF_SHOWN
        diff = result.diff[:_DIFF_SHOWN] + ("\n… `relay approve` shows it all" if cut else "")
        headline = f"Held for a person. {unchanged} was committed."
        return lines(headline, *bullets(result.holds), diff and fenced(diff, "diff"))
    if result.outcome == "approved":
        return "Approved."
    about = f"{result.task} is {result.outcome or 'handed over unfinished'}"
    commit = f" Commit {result.commit[:7]}." if result.commit else ""
    return lines(
        result.message or f"{about if result.task else 'The session is logged'}.{commit}",
        result.receipt and f"- Gate: {result.receipt}",
        result.next_task and f"- Next: {result.next_task}",
        _left_out(result),
    )


def failure_details(failure: Failure) -> str:
    tests = bullets((clip(test, 200) for test in failure.tests), 10)
    return lines(
        tests and "Failing tests:",
        *tests,
        failure.excerpt and fenced(failure.excerpt[-2500:]),
        failure.log and f"Full output: {failure.log}",
    )


def review(asked: Review) -> str:
    return lines(
        asked.summary and f"The agent's summary: {indented(asked.summary)}",
        *bullets(asked.reasons, 100),
        asked.diff and fenced(asked.diff, "diff"),
    )


def _left_out(result: Ended) -> str:
    files = bullets((f"{path} ({why})" for path, why in (result.left_out or {}).items()), 10)
    return lines(
        files and "Left out of the commit (--all takes in earlier and test-made files):", *files
    )
