"""Describe a task's change to someone who has never heard of relay.

All words that are not relay's own pass through `inert`, so that they stay text.
"""

from collections.abc import Iterable, Iterator

from relay.checkouts.dependency_changes import dependency_changes
from relay.documents import inert
from relay.documents.review_report import ReviewReport
from relay.documents.tasks import Task
from relay.engines.review.items import Item, item_of
from relay.engines.reviewer.finding_words import label_of
from relay.engines.tasks.importing.issue_keys import issue_number
from relay.forge.base import Proposal
from relay.state import layout, shared_work
from relay.state.known_secrets import known_secrets
from relay.state.project import Project
from relay.state.run_records import SharedWork
from relay.wording import first_few

# GitHub takes 256 characters in a title, and 65,536 in a body.
_LONGEST_TITLE = 200
_LONGEST_TEXT = 2000
_LONGEST_DETAILS = 55_000
_MOST_ROWS = 30
_PROOFS = {
    "proved": "A test fails without this change, and passes with it.",
    "exercised": "Tests run the changed code, but none is known to fail without this change.",
    "unproved": "No test shows that this change works.",
    "unknown": "It is not known whether any test shows that this change works.",
}
_INHERITED = (
    '"Inherited" tests are the tests as they were before this change. Please check that the task '
    "really asks for them to change."
)
_HOW_TO_ANSWER = f"""\
---
A coding agent wrote this change, and the tool `relay` tested it and opened this pull request. \
The file in `{layout.PENDING}/` marks the task as done, and is to be merged with the rest.

- **To have it changed**, submit a review with your comments. An agent takes them up in the next \
run, and updates this pull request. You may also push to the branch: your commits stay.
- **To have it done anew**, write why in a comment and close this pull request."""


def proposal_for(main: Project, task: Task, work: SharedWork, target: str) -> Proposal:
    """Return the pull request for a task's pushed work, as a draft unless that is ready."""
    entry = main.at(work.head).finishing_entries.get(task.id)
    item = item_of(main, entry) if entry else Item(task.id, "done")
    added = dependency_changes(main.require_repo(), work.start, work.head).added
    details = [
        _section("What changed", [_summary(item)]),
        _section("What was asked", _what_was_asked(task, item.reviewer)),
        _section("What ran", _bullets(_what_ran(item, has_acceptance=bool(task.acceptance)))),
        _section("Second opinion", _second_opinion(item.reviewer)),
        _section("Risks that the author names", _bullets(map(_text, item.risks))),
        _section("New dependencies", _bullets(map(inert.code, added))),
    ]
    while sum(map(len, details)) > _LONGEST_DETAILS:
        details[details.index(max(details, key=len))] = ""
    parts = [_why_a_draft(work, item), _stacked_on(main, work, target), _issue(task, work, target)]
    body = "\n\n".join(filter(None, (*parts, *details, _HOW_TO_ANSWER)))
    return Proposal(
        title=inert.without_references(task.headline)[:_LONGEST_TITLE].strip() or task.id,
        body=known_secrets(main).hide(body),
        base=target,
        is_draft=work.outcome != "finished",
    )


def closing_line(issue: int) -> str:
    """Return the words that have a forge close an issue when their pull request is merged."""
    return f"Closes #{issue}"


def _why_a_draft(work: SharedWork, item: Item) -> str:
    if work.outcome == "finished":
        return ""
    if work.outcome != "held" or not work.handoff:
        is_stuck = work.outcome in ("blocked", "held")
        lead = "The agent needs a person" if is_stuck else "An agent is to work on this again"
        return f"**Not ready. {lead}:** {_text(work.reason or 'its question was answered')}"
    reasons = _bullets(map(_text, item.let_through or (work.reason,)))
    if "inherited" in reasons[0]:
        reasons.append(_INHERITED)
    return "\n\n".join(
        (
            "**This is a draft, since a person must decide on the following.**",
            *reasons,
            "If you agree, mark it as ready and merge it. That is the approval.",
        )
    )


def _stacked_on(main: Project, work: SharedWork, target: str) -> str:
    for below in shared_work.all_shared_work(main).values():
        if below.branch == target != work.base:
            first = f"#{below.number}" if below.number else inert.code(target)
            return (
                f"This builds on {first}, and shows only what it adds. Merge that first; this one "
                f"is then moved onto {inert.code(work.base)}."
            )
    return ""


def _issue(task: Task, work: SharedWork, target: str) -> str:
    """Return the line that names the task's issue, if it has one."""
    if not (number := issue_number(task)):
        return ""
    # Gitea obeys a closing keyword whichever branch the pull request is merged into.
    return closing_line(number) if target == work.base else f"For #{number}"


def _summary(item: Item) -> str:
    paragraphs = (_text(one) for one in item.summary.split("\n\n") if one.strip())
    return "\n\n".join((*paragraphs, f"Written by the agent {inert.code(item.model)}."))


def _what_was_asked(task: Task, report: ReviewReport) -> list[str]:
    parts = [_text(task.title)]
    if not issue_number(task):  # An issue's text is a click away.
        parts.append(_text(task.field("notes")))
    if task.acceptance:
        parts.append(f"Acceptance: {inert.code(task.acceptance[:_LONGEST_TEXT])}")
    rows = [
        f"| {_text(one.quote)} | {inert.code(one.where) if one.where else '**Nowhere**'} |"
        for one in report.asked[:_MOST_ROWS]
    ]
    if rows:
        parts.append("\n".join(("| Asked | Where it is done |", "|---|---|", *rows)))
    return parts


def _what_ran(item: Item, *, has_acceptance: bool) -> Iterator[str]:
    for sentence in item.evidence.split("; "):
        if has_acceptance or "acceptance" not in sentence:
            yield _text(sentence[:1].upper() + sentence[1:])
    if item.no_code_changed:
        yield "No code changed."
    elif item.proof:
        yield f"{_PROOFS[item.proof]} {_text(item.reason and f'({item.reason})')}"
    yield from map(_text, item.facts)
    yield from (f"The author says of the missing test: {_text(why)}" for why in item.why)
    if item.approved_by and item.let_through and item.receipt.endswith(item.approved_by):
        yield f"Approved by {_text(item.approved_by)}: {_text(first_few(item.let_through, 10))}"
    elif item.let_through and not item.approved_by:
        yield f"Worth a look: {_text(first_few(item.let_through, 10))}"


def _second_opinion(report: ReviewReport) -> list[str]:
    if report.agent is None:
        return ["No second agent has reviewed this."]
    verdict = "accepted it once it was repaired" if report.verdict == "repaired" else "accepted it"
    if report.open_findings:
        verdict = "objects to it"
    rows = []
    for finding in report.findings:
        evidence = f" ({inert.code(finding.evidence[:300])})" if finding.evidence else ""
        rows.append(f"{label_of(finding)}: {_text(finding.why)}{evidence}")
    if report.opinion:
        rows.append(f"On the changed tests: {_text(report.opinion)}")
    lead = f"The agent {inert.code(report.agent)} checked this against the task, and {verdict}."
    return [lead, *_bullets(rows)]


def _section(heading: str, parts: Iterable[str]) -> str:
    text = "\n\n".join(filter(None, parts))
    return f"### {heading}\n\n{text}" if text else ""


def _bullets(rows: Iterable[str]) -> list[str]:
    """Return a list as one part of a section, or no part if it is empty."""
    lines = [f"- {row.strip()}" for row in rows if row.strip()]
    if len(lines) > _MOST_ROWS:
        lines[_MOST_ROWS:] = [f"- … and {len(lines) - _MOST_ROWS} more"]
    return ["\n".join(lines)] if lines else []


def _text(words: str) -> str:
    return inert.inline(words if len(words) <= _LONGEST_TEXT else f"{words[:_LONGEST_TEXT]}…")
