"""What a reviewer made of a task's work."""

from __future__ import annotations

from typing import TYPE_CHECKING

from relay.engines.reviewer.finding_words import label_of

if TYPE_CHECKING:
    from collections.abc import Callable

    from relay.documents.review_report import Finding, ReviewReport


def reviewers_lines(report: ReviewReport, text: Callable[[str], str] = str) -> list[str]:
    """Return the verdict, each thing that was asked beside its place, and the findings."""
    rows = [f"- Review: {text(report.in_words)}"]
    rows += [
        f"  - Asked: {text(one.quote)} → {text(one.where) or 'nowhere'}" for one in report.asked
    ]
    rows += [
        f"  - {label_of(one)}: {text(one.why)}{_evidence(one, text)}" for one in report.findings
    ]
    if report.opinion:
        rows.append(f"  - Opinion: {text(report.opinion)}")
    return rows


def _evidence(finding: Finding, text: Callable[[str], str]) -> str:
    if finding.quote:
        return f' ("{text(finding.quote)}")'
    return f" ({text(finding.evidence)})" if finding.evidence else ""
