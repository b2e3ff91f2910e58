"""The end of a session."""

from __future__ import annotations

from typing import TYPE_CHECKING

from relay.render.reviewer import reviewers_lines
from relay.render.words import bullets, clip, indented, lines, titled
from relay.wording import fenced, first_few, grade_in_words, with_moves

if TYPE_CHECKING:
    from relay.engines.review.approve import Approved, Review
    from relay.engines.session.handoff import Ended
    from relay.gate.receipt import Evidence
    from relay.gate.verdict import Failure

_DIFF_SHOWN = 4000
_OUTPUT_SHOWN = 2500


def ended(result: Ended) -> str:
    if result.failure:
        return lines(
            f"Red. {_nothing_committed(result)}",
            *bullets(result.failure.reasons),
            failure_details(result.failure),
            _left_out(result),
        )
    if result.holds:
        return _held(result)
    if result.outcome == "approved":
        return "Approved." + (f" Commit {result.commit[:7]}." if result.commit else "")
    return lines(
        result.message or _headline(result),
        result.receipt and f"- Gate: {result.receipt}",
        "" if result.evidence and result.evidence.advice else proof_line(result.evidence),
        result.next_task and f"- Next: {result.next_task}",
        _left_out(result),
    )


def approved(result: Approved) -> str:
    parts = []
    for one in result.tasks:
        parts.append(ended(one) if one.ok else f"{one.task} is not approved. {one.message}")
        parts += [f"- {notice}" for notice in one.notices]
    return lines(*parts)


def proof_line(evidence: Evidence | None) -> str:
    if evidence is None or evidence.proof is None or not evidence.reason:
        return ""
    grade = grade_in_words(evidence.proof).capitalize()
    return f"- {grade}: {evidence.reason}. {evidence.advice}".rstrip()


def failure_details(failure: Failure) -> str:
    tests = [clip(test, 200) for test in failure.tests]
    return lines(
        titled("Failing tests:", bullets(tests, most=10)),
        failure.excerpt and fenced(failure.excerpt[-_OUTPUT_SHOWN:]),
        failure.log and f"Full output: {failure.log}",
    )


def review(asked: Review) -> str:
    files = first_few(with_moves(asked.files, asked.moves), 20)
    return lines(
        asked.summary and f"The agent's summary: {indented(asked.summary)}",
        *bullets(asked.reasons, most=100),
        *(reviewers_lines(asked.reviewer) if asked.reviewer.agent else ()),
        asked.diff and fenced(asked.diff, "diff"),
        asked.queued and f"It adds to the queue: {first_few(asked.queued, 20)}.",
        files and f"It changes {files}. `{asked.command_for_all}` shows the whole diff.",
    )


def _headline(result: Ended) -> str:
    if result.task:
        headline = f"{result.task} is {result.outcome or 'handed over unfinished'}."
    else:
        headline = "The session is logged."
    if result.landed_on and result.commit:
        headline += f" It has landed on {result.landed_on}, now at {result.commit[:7]}."
    elif result.commit:
        headline += f" Commit {result.commit[:7]}."
    evidence = result.evidence
    if evidence and evidence.advice:
        headline += f" But it is unproved: {evidence.reason}. {evidence.advice}."
        headline += f" To do so, first run `relay task edit {result.task} --reopen`."
    return headline


def _held(result: Ended) -> str:
    diff = result.diff
    if len(diff) > _DIFF_SHOWN:
        diff = f"{diff[:_DIFF_SHOWN]}\n… `relay approve` shows it all"
    return lines(
        f"Held for a person. {_nothing_committed(result)}",
        *bullets(result.holds),
        diff and fenced(diff, "diff"),
    )


def _nothing_committed(result: Ended) -> str:
    if result.task:
        return f"{result.task} is not done, and nothing was committed."
    return "Nothing was committed."


def _left_out(result: Ended) -> str:
    files = [f"{path} ({why})" for path, why in (result.left_out or {}).items()]
    title = "Left out of the commit (--all takes in earlier and test-made files):"
    return titled(title, bullets(files, most=10))
