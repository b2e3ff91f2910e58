"""The rules' results: as text, and as the log of a GitHub job."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from relay.render import as_text, printable
from relay.render.handoff import failure_details, proof_line
from relay.render.words import bullets, counted, lines, titled

if TYPE_CHECKING:
    from relay.engines.reports.gate_report import Trial
    from relay.engines.reports.verify import RuleListing, Verification
    from relay.engines.setup.allow import Allowed
    from relay.rules import Check

_FINDINGS_SHOWN = 5
_FINDINGS_ANNOTATED = 50


def verification(result: Verification) -> str:
    counts = Counter(check.result for check in result.checks)
    tally = (
        f"{counts['pass']} passed, {counted(counts['warn'], 'warning')}, "
        f"{counted(counts['error'], 'error')}, {counts['skip']} skipped"
    )
    verdict = "Green" if result.ok else result.status.capitalize()
    rows = [_check(check) for check in result.checks]
    if result.gate:
        rows.append(_gate(result.gate))
    return lines(*rows, f"{verdict}: {tally}")


def rule_listing(result: RuleListing) -> str:
    return "\n".join(f"- {rule.id} ({rule.level}): {rule.holds_when}" for rule in result.rules)


def allowed(result: Allowed) -> str:
    rows = [f"Added {name} to allowedTopLevel." for name in result.top_level]
    rows += [f"Added {pattern} to docsIgnore." for pattern in result.docs]
    return lines(*rows) or "That is allowed already."


def github_log(result: Verification) -> str:
    """The usual text, after workflow commands that put each finding on its line in a diff."""
    rows = _annotations(result)
    for line in as_text(result).split("\n"):
        # Test output must not be able to issue workflow commands of its own.
        if line.lstrip().startswith("::"):
            line = f"| {line}"
        rows.append(line)
    return printable("\n".join(rows).lstrip())


def _check(check: Check) -> str:
    if not check.findings:
        return f"- {check.id} {check.result}: {check.detail}"
    rows = []
    for finding in check.findings[:_FINDINGS_SHOWN]:
        rows.append(f"- {check.id} {finding.level}: {finding}\n  Fix: {finding.fix}")
    if hidden := len(check.findings) - len(rows):
        rows.append(f"  … and {hidden} more: `relay verify --json`")
    return lines(*rows)


def _gate(gate: Trial) -> str:
    if gate.failure:
        return lines("Gate: red", *bullets(gate.failure.reasons), failure_details(gate.failure))
    title = "Gate"
    if gate.tasks:
        title += f" for {', '.join(gate.tasks[:10])}"
    holds = bullets(hold.reason for hold in gate.holds)
    return lines(
        f"{title}: {gate.receipt}",
        proof_line(gate.evidence),
        titled("For a person to review:", holds),
    )


def _annotations(result: Verification) -> list[str]:
    annotations = []
    for check in result.checks:
        for finding in check.findings[:_FINDINGS_ANNOTATED]:
            message = f"{finding.message}. {finding.fix}"
            file = result.prefix + finding.file
            annotations.append(_annotation(finding.level, check.id, message, file, finding.line))
    if not result.gate:
        return annotations
    if result.gate.failure:
        for reason in result.gate.failure.reasons:
            annotations.append(_annotation("error", "gate", reason))
    for hold in result.gate.holds:
        file = result.prefix + hold.paths[0] if hold.paths else ""
        annotations.append(_annotation("warn", "needs review", hold.reason, file, hold.line))
    evidence = result.gate.evidence
    if evidence and evidence.proof and not result.gate.failure:
        level = "warn" if evidence.advice else "notice"
        message = proof_line(evidence).removeprefix("- ")
        annotations.append(_annotation(level, "proof", message))
    return annotations


def _annotation(level: str, title: str, message: str, file: str = "", line: int = 1) -> str:
    kind = "warning" if level == "warn" else level
    place = ""
    if file:
        place = f"file={_escaped(file, also=':,')},line={line},"
    return f"::{kind} {place}title=relay {title}::{_escaped(message)}"


def _escaped(text: str, also: str = "") -> str:
    """Return text percent-encoded, as workflow commands require. "%" must come first."""
    for character in f"%\r\n{also}":
        text = text.replace(character, f"%{ord(character):02X}")
    return text
