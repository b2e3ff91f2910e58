"""R1 to R13: functions from a view of the project to findings."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import cast

from relay.rules import (
    code_has_a_task,
    docs_front_matter,
    docs_keep_up,
    entry_files_match,
    formatted,
    log_agrees,
    no_secrets,
    not_diverging,
    readable_size,
    receipts,
    structure,
    timeless,
    top_level,
)
from relay.rules.finding import CannotCheck, Finding, Level, Subject


@dataclass(frozen=True)
class Rule:
    """A check with its id and its default level. A `slow` rule is left out of a fast check."""

    id: str
    level: Level
    check: Callable[[Subject], Iterable[Finding]]
    slow: bool = False

    @property
    def holds_when(self) -> str:
        """The rule in words, for users: the docstring of its `check`."""
        return self.check.__doc__ or ""


RULES = (
    Rule("R1", "error", entry_files_match.check),
    Rule("R2", "error", top_level.check),
    Rule("R3", "error", docs_front_matter.check),
    Rule("R4", "error", timeless.check),
    Rule("R5", "warn", code_has_a_task.check, slow=True),
    Rule("R6", "warn", docs_keep_up.check, slow=True),
    Rule("R7", "warn", not_diverging.check),
    Rule("R8", "warn", formatted.check, slow=True),
    Rule("R9", "error", log_agrees.check),
    Rule("R10", "warn", receipts.check),
    Rule("R11", "error", no_secrets.check),
    Rule("R12", "warn", readable_size.check),
    Rule("R13", "error", structure.check),
)


@dataclass(frozen=True)
class Check:
    """One rule's outcome: pass, warn, error or skip. `detail` and `fix` are its first finding's."""

    id: str
    result: str
    detail: str
    fix: str = ""
    findings: tuple[Finding, ...] = ()


def run_rules(subject: Subject, *, fast: bool = False) -> list[Check]:
    return [_run(rule, subject, fast=fast) for rule in RULES]


def _run(rule: Rule, subject: Subject, *, fast: bool) -> Check:
    setting = subject.project.manifest.rules.get(rule.id, rule.level)
    if setting == "off":
        return Check(id=rule.id, result="skip", detail="turned off in the manifest")
    if fast and rule.slow:
        return Check(id=rule.id, result="skip", detail="left out of a fast check")

    level = cast(Level, setting)
    try:
        findings = [
            replace(finding, level=finding.level or level) for finding in rule.check(subject)
        ]
    except CannotCheck as reason:
        return Check(id=rule.id, result="skip", detail=str(reason))
    if not findings:
        return Check(id=rule.id, result="pass", detail=rule.holds_when)

    # Errors first.
    findings.sort(key=lambda finding: finding.level != "error")
    first = findings[0]
    detail = str(first)
    if len(findings) > 1:
        detail += f" (and {len(findings) - 1} more)"
    return Check(
        id=rule.id, result=first.level, detail=detail, fix=first.fix, findings=tuple(findings)
    )
