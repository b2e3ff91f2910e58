"""Fail on an error of the rules R1 to R13, if the work is to blame for it."""

from dataclasses import replace

from relay.documents.globs import is_under
from relay.gate.candidate import Candidate
from relay.gate.receipt import Receipt
from relay.gate.verdict import CheckResult, Failure
from relay.rules import RULES, run_rules, top_level
from relay.rules.finding import Subject
from relay.state import layout, survey

# R7 stops new claims. It must not stop the handoff that would end the run of failures.
_NOT_AT_THE_GATE = ("R7",)
_MOST_REASONS = 10


def check(candidate: Candidate, receipt: Receipt) -> CheckResult:
    snapshot = candidate.snapshot
    changed = tuple(candidate.baseline.changed) if candidate.baseline else None
    subject = Subject(
        project=candidate.project,
        checkout=None if snapshot.is_merge else candidate.checkout,
        snapshot_files=tuple(snapshot.files),
        changed=changed,
        runs_the_tests=True,
    )
    # The slow rules only warn by default, and a warning cannot stop a handoff.
    levels = candidate.project.manifest.rules
    needs_slow_rules = any(rule.slow and levels.get(rule.id) == "error" for rule in RULES)
    reasons, fixes = [], []
    for result in run_rules(subject, fast=not needs_slow_rules):
        if result.id in _NOT_AT_THE_GATE:
            continue
        for finding in result.findings:
            if finding.level == "error" and _is_caused_by(changed, result.id, finding.file):
                reasons.append(f"{result.id} {finding}")
                fixes.append(finding.fix)
    if not reasons:
        listed = (*receipt.listed, *_new_unlisted_entries(candidate))
        return CheckResult(receipt=replace(receipt, listed=listed))
    fix = " ".join(dict.fromkeys(fixes[:_MOST_REASONS]))
    return CheckResult(failure=Failure(reasons=tuple(reasons[:_MOST_REASONS]), fix=fix))


def _new_unlisted_entries(candidate: Candidate) -> list[str]:
    """Return what the work adds at the top that R2 accepts, though no list names it."""
    baseline, allowed = candidate.baseline, candidate.project.manifest.allowed_top_level
    if baseline is None or allowed is None:
        return []
    names = survey.top_level(change.path for change in baseline.changes if change.added)
    return [name for name in top_level.not_allowed(names, allowed) if not baseline.has(name)]


def _is_caused_by(changed: tuple[str, ...] | None, rule: str, file: str) -> bool:
    if changed is None:  # Without git, nobody can tell.
        return True
    # R1 finds fault with an entry file when its template or the manifest has changed.
    if rule == "R1" and any(layout.is_setting(path) for path in changed):
        return True
    return any(is_under(path, file) for path in changed)
