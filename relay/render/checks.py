"""The rules' results: as text, as GitHub annotations, and as a job summary."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from relay.render.handoff import failure_details
from relay.render.words import bullets, counted, lines

if TYPE_CHECKING:
    from relay.engines.reports.gate_report import Trial
    from relay.engines.reports.verify import RuleListing, Verification
    from relay.rules import Check

_FINDINGS_SHOWN = 5


def verification(result: Verification) -> str:
    counts = Counter(check.result for check in result.checks)
    tally = (
        f"{counts['pass']} passed, {counted(counts['warn'], 'warning')}, "
        f"{counted(counts['error'], 'error')}, {counts['skip']} skipped"
    )
    verdict = "Green" if result.ok else result.status.capitalize()
    return lines(
        *map(check_lines, result.checks), result.gate and _trial(result.gate), f"{verdict}: {tally}"
    )


def check_lines(check: Check) -> str:
    if not check.findings:
        return f"- {check.id} {check.result}: {check.detail}"
    shown = check.findings[:_FINDINGS_SHOWN]
    hidden = len(check.findings) - len(shown)
    return lines(
        *(f"- {check.id} {one.level}: {one}\n  Fix: {one.fix}" for one in shown),
        hidden and f"  … and {hidden} more: `relay verify --json`",
    )


def rule_listing(result: RuleListing) -> str:
    return lines(*(f"- {rule.id} ({rule.level}): {rule.holds_when}" for rule in result.rules))


def github_annotations(result: Verification) -> str:
    """Workflow commands that put each finding on its line in a pull request."""
    found = [
        _annotation(
            one.level, check.id, f"{one.message}. {one.fix}", result.prefix + one.file, one.line
        )
        for check in result.checks
        for one in check.findings[:50]
    ]
    if result.gate:
        failure = result.gate.failure
        found += [
            _annotation("error", "gate", reason) for reason in (failure.reasons if failure else ())
        ]
        for hold in result.gate.holds:
            file = result.prefix + hold.paths[0] if hold.paths else ""
            found.append(_annotation("warn", "needs review", hold.reason, file))
    return lines(*found)


def _trial(trial: Trial) -> str:
    if trial.failure:
        reasons = bullets(trial.failure.reasons)
        return lines("Gate: red", *reasons, failure_details(trial.failure))
    holds = bullets(hold.reason for hold in trial.holds)
    tasks = f" for {', '.join(trial.tasks[:10])}" if trial.tasks else ""
    return lines(f"Gate{tasks}: {trial.receipt}", holds and "For a person to review:", *holds)


def _annotation(level: str, title: str, message: str, file: str = "", line: int = 1) -> str:
    place = f"file={_escaped(file, ':,')},line={line}," if file else ""
    kind = "error" if level == "error" else "warning"
    return f"::{kind} {place}title=relay {title}::{_escaped(message)}"


def _escaped(text: str, more: str = "") -> str:
    for character in f"%\r\n{more}":
        text = text.replace(character, f"%{ord(character):02X}")
    return text
