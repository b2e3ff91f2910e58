"""What the gate learned of a branch, for someone who is about to merge it."""

import shlex
from collections import Counter
from dataclasses import dataclass

from relay.checkouts.dependency_changes import dependency_changes
from relay.gate.candidate import Candidate
from relay.gate.policy import Policy
from relay.gate.verdict import Verdict
from relay.testing.file_kinds import SUPPORT, TEST
from relay.testing.results import FAILED, PASSED, SKIPPED


@dataclass(frozen=True)
class SuiteRun:
    """One test command that ran. `problem` says what went wrong, apart from failing tests."""

    command: str
    passed: int
    failed: int
    skipped: int
    problem: str


@dataclass(frozen=True)
class BranchFacts:
    """What ran and what changed on a branch. `base` is empty if no commit came before it."""

    base: str
    files_changed: int
    ran: tuple[SuiteRun, ...]
    checks_passed: tuple[str, ...]
    # Failing tests that were let through, as known failures or as flaky.
    tolerated: tuple[str, ...]
    flaky: tuple[str, ...]
    tests_added: tuple[str, ...]
    tests_edited: tuple[str, ...]
    tests_deleted: tuple[str, ...]
    new_dependencies: tuple[str, ...]
    # The reasons of the holds that nobody has approved, and of those that someone has.
    for_a_person: tuple[str, ...]
    approved: tuple[str, ...]


def facts_of(candidate: Candidate, policy: Policy, verdict: Verdict) -> BranchFacts:
    baseline, receipt = candidate.baseline, verdict.receipt
    assert baseline is not None
    tests = [
        change
        for change in sorted(baseline.changes)
        if candidate.protection.kind(change.path) in (TEST, SUPPORT)
        or change.path in receipt.tests_changed
    ]
    dependencies = dependency_changes(baseline.stage, baseline.commit, baseline.snapshot_tree)
    return BranchFacts(
        base="" if baseline.commit == baseline.stage.empty_tree else baseline.commit,
        files_changed=len(baseline.changed),
        ran=_suites_run(candidate),
        checks_passed=receipt.checks,
        tolerated=receipt.tolerated,
        flaky=receipt.flaky,
        tests_added=tuple(one.path for one in tests if one.added),
        tests_edited=tuple(one.path for one in tests if not one.added and not one.deleted),
        tests_deleted=tuple(one.path for one in tests if one.deleted),
        new_dependencies=dependencies.added,
        for_a_person=tuple(hold.reason for hold in verdict.holds if not policy.is_approved(hold)),
        approved=tuple(hold.reason for hold in verdict.holds if policy.is_approved(hold)),
    )


def _suites_run(candidate: Candidate) -> tuple[SuiteRun, ...]:
    if not candidate.was_tested:
        return ()
    runs = []
    for order, result in zip(candidate.orders, candidate.test_results, strict=False):
        counts = Counter(test.result for test in result.tests)
        command = shlex.join(order.suite.command)
        runs.append(
            SuiteRun(command, counts[PASSED], counts[FAILED], counts[SKIPPED], result.problem)
        )
    return tuple(runs)
