"""Put a reviewer's findings into words, for agents and for people."""

from collections.abc import Iterable

from relay.documents.review_report import Finding


def rows_for_a_prompt(findings: Iterable[Finding]) -> str:
    """Return a list with each finding's kind, evidence and reason."""
    return "\n".join(f"- {one.kind} ({one.evidence}): {one.why}" for one in findings)


def label_of(finding: Finding) -> str:
    """Return the words that stand before a finding's reason where a person reads it."""
    return f"Was {finding.kind}, now mended" if finding.mended else finding.kind.capitalize()
