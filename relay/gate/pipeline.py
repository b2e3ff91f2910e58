"""Steps 4 to 6 of the gate, in order. Nothing here changes the project."""

from relay.documents.acceptance import Acceptance
from relay.documents.globs import is_under
from relay.gate import baseline_results
from relay.gate.candidate import Case
from relay.gate.checks import tests
from relay.gate.checks.inherited_tests import inherited_holds
from relay.gate.checks.settings import own_file_holds
from relay.gate.verdict import Failure, Hold, Verdict
from relay.rules import run_rules
from relay.rules.finding import Subject
from relay.state import layout
from relay.testing.results import SuiteResult


def broken_rules(case: Case) -> Failure | None:
    """Errors of the rules, unless they concern only files that this session did not change."""
    changed = tuple(case.baseline.changed) if case.baseline else None
    subject = Subject(case.project, case.project, tuple(case.snapshot.files), changed)
    # The slow rules only warn by default, and a warning cannot stop a handoff.
    strict = any(case.project.manifest.rules.get(id) == "error" for id in ("R5", "R6", "R8"))

    def concerns_session(rule: str, file: str) -> bool:
        return changed is None or any(
            is_under(path, file) or (rule == "R1" and layout.is_setting(path)) for path in changed
        )

    errors = [
        (check.id, finding)
        for check in run_rules(subject, fast=not strict)
        for finding in check.findings
        if check.id != "R7"
        and finding.level == "error"
        and concerns_session(check.id, finding.file)
    ]
    if not errors:
        return None
    return Failure(tuple(f"{id} {finding}" for id, finding in errors[:10]), errors[0][1].fix)


def judge_tests(case: Case, *, always: bool = False) -> tuple[Verdict, list[SuiteResult]]:
    """Run the tests and the inherited tests; with `always`, even if no code has changed."""
    evidence, baseline = case.evidence, case.baseline
    if baseline:
        evidence.tree, evidence.base = case.snapshot.code_tree, baseline.commit
    if (
        baseline
        and not (always or case.goals)
        and all(map(case.project.is_document, baseline.changed))
    ):
        evidence.untested = "nothing to test: only protocol files changed"
        return Verdict(evidence), []
    results = tests.run_tests(case)
    if failure := tests.failure_of(case, results):
        case.bench.forget()
        return Verdict(evidence, failure), results
    if baseline is None:
        return Verdict(evidence, holds=_changed_acceptances(case)), results
    jobs_so_far = len(case.bench.used)
    holds = inherited_holds(case, baseline, results)
    if holds:
        case.bench.forget(after=jobs_so_far)
    holds += own_file_holds(case.project, baseline, evidence)
    baseline_results.record(case, results)
    return Verdict(evidence, holds=(*holds, *_changed_acceptances(case))), results


def _changed_acceptances(case: Case) -> tuple[Hold, ...]:
    return tuple(
        Hold(
            f"The acceptance of {goal.task} changed from {goal.original.text[:200]!r} "
            f"to {goal.acceptance.text[:200]!r}",
            disproves=(goal.task,) if _may_hide_a_failure(case, goal.original) else (),
        )
        for goal in case.goals
        if goal.original.text and goal.original != goal.acceptance
    )


def _may_hide_a_failure(case: Case, replaced: Acceptance) -> bool:
    """The suites are green, so a replaced test can fail only where failure is tolerated."""
    tolerated = [id.partition("::")[0] for id in case.evidence.tolerated]
    return bool(replaced.command) or any(is_under(file, replaced.path) for file in tolerated)
