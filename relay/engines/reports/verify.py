"""Check the rules, and on request run the gate without committing."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from relay.engines.reports import ci_base
from relay.engines.result import Result
from relay.rules import RULES, Check, run_rules
from relay.rules.finding import Subject
from relay.state.caller import Caller, is_started_by_a_run
from relay.state.deadline import Waiting
from relay.state.project import Project, Root, find_root, open_project

if TYPE_CHECKING:
    from relay.engines.reports.gate_report import Trial
    from relay.gate.receipt import Evidence


@dataclass(frozen=True)
class Verification(Result):
    """What `verify` found. `prefix` is the project's path in its repository, for annotations."""

    checks: tuple[Check, ...]
    gate: "Trial | None" = None
    prefix: str = ""
    evidence: "Evidence | None" = None


@dataclass(frozen=True)
class RuleView:
    id: str
    level: str
    holds_when: str


@dataclass(frozen=True)
class RuleListing(Result):
    rules: tuple[RuleView, ...]


def verify(
    root: Root,
    *,
    fast: bool = False,
    gate: bool = False,
    base: str | None = None,
    strict: bool = False,
    model: str | None = None,
    session: str | None = None,
    waiting: Waiting | None = None,
) -> Verification:
    """Check the rules and, with `gate`, the work since `base`. In CI, the event gives a base."""
    project = open_project(root)
    caller = Caller(project, model, session)
    start, changed = None, None
    if base is not None:
        start = ci_base.named_base(project, base)
    elif gate:
        start = _base_in_ci(project, caller)
    if start:
        listing = project.require_repo().fields("diff", "--name-only", "--relative", "-z", start)
        changed = tuple(listing)
    subject = replace(Subject.on_disk(project, changed=changed), runs_the_tests=gate)
    checks = run_rules(subject, fast=fast)
    result = Verification(checks=tuple(checks), prefix=project.repo.prefix if project.repo else "")
    if gate:
        trial = _run_gate(project, start, caller, waiting or Waiting())
        result = replace(result, gate=trial, evidence=trial.evidence)
    return _with_status(result, strict)


def _base_in_ci(project: Project, caller: Caller) -> str | None:
    """Return the base of the job's event; None outside CI, and for an agent that works in CI."""
    if not ci_base.event_name() or is_started_by_a_run():
        return None
    try:
        return ci_base.base_of_the_event(project)
    except ci_base.EventWithoutBase:
        from relay.lifecycle.queue import Queue

        if Queue(project).claims_of(caller):
            return None  # Its claim has recorded where the work began.
        raise


def _run_gate(project: Project, start: str | None, caller: Caller, waiting: Waiting) -> "Trial":
    # Imported here, so that checking only the rules stays quick.
    from relay.engines.reports import gate_report
    from relay.engines.session.through_the_runner import ask_the_runner

    if start:
        return gate_report.judge_branch(project, start, waiting)
    trial = ask_the_runner(caller, None, waiting, gate_report.Trial)
    return trial or gate_report.judge_session(project, caller, waiting)


def list_rules(root: Root) -> RuleListing:
    """The rules, at the levels that the project sets if there is a project."""
    levels = open_project(root).manifest.rules if find_root(root) else {}
    views = []
    for rule in RULES:
        level = levels.get(rule.id, rule.level)
        views.append(RuleView(id=rule.id, level=level, holds_when=rule.holds_when))
    return RuleListing(rules=tuple(views))


def _with_status(result: Verification, strict: bool) -> Verification:
    errors = [check for check in result.checks if check.result == "error"]
    if result.gate and (failure := result.gate.failure):
        return replace(result, status="red", message="; ".join(failure.reasons), fix=failure.fix)
    if errors:
        message = "; ".join(f"{check.id} {check.detail}" for check in errors)
        return replace(result, status="red", message=message, fix=errors[0].fix)
    if strict and result.gate and result.gate.holds:
        message = "; ".join(hold.reason for hold in result.gate.holds)
        return replace(result, status="held", message=message, fix="Have a person review this.")
    return result
