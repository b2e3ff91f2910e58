"""Run some passing tests on altered code, in scratch checkouts, within one budget of time."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from relay.documents.manifest import Suite
from relay.gate.candidate import Candidate
from relay.gate.conditions import Conditions, orders_for
from relay.syntax.definitions import Definition
from relay.syntax.emptying import emptied
from relay.syntax.reverting import reverted
from relay.syntax.source import can_parse
from relay.testing.job import Order
from relay.testing.results import (
    FAILED,
    PASSED,
    SKIPPED,
    Outcome,
    SuiteResult,
    outcomes,
    with_exit_codes,
)
from relay.testing.type_checks import type_checks_of
from relay.workspace import files
from relay.workspace.stage import store_blob

# Each of the runs repeats any build, so together they can outlast a short suite.
_LEAST_SECONDS = 120
_TIMES_AS_LONG_IS_A_HANG = 3
_LEAST_SECONDS_OF_A_HANG = 10
# How a test fails that reaches for something which is not there yet. It may assert nothing.
_MISSING_NAME = re.compile(
    r"ImportError|ModuleNotFound|NameError|NotImplemented|(?i:not (yet )?implemented)"
    r"|AttributeError: (?!'NoneType')|unexpected keyword|positional arguments? but"
    r"|is not (a function|a constructor|defined)|Cannot find module|does not provide an export"
)
# The package alone, without the part of it that was asked for.
_MISSING_PACKAGE = re.compile(
    r"""(?:No module named|(?:Cannot find|Failed to load|Failed to resolve) \w+) ["']?"""
    r"((?:@[\w-]+/)?[\w-]+)"
)


class OutOfTime(Exception):
    """The budget is used up."""


@dataclass(frozen=True)
class Observed:
    """How the tests fared. `not_run` lacks a result, as when their file did not load."""

    passed: list[Outcome]
    failed: list[Outcome]
    not_run: list[Outcome]
    # Whether something failed that is no test: loading a file, or the run as a whole.
    broke: bool
    # Whether a test failed that was not asked for. Runners cannot always leave those out.
    another_failed: bool
    results: list[SuiteResult]

    @property
    def did_not_build(self) -> bool:
        return any(result.problem_kind == "build" for result in self.results)

    @property
    def log(self) -> str:
        return self.results[0].log if self.results else ""

    def missing_packages(self) -> set[str]:
        """Return the packages that could not be imported, by the results and the output."""
        errors = [test.detail for test in with_exit_codes(self.results)]
        for result in self.results:
            if result.log:
                errors.append((files.read_bytes(Path(result.log)) or b"").decode(errors="replace"))
        return set(_MISSING_PACKAGE.findall("\n".join(errors)))

    @property
    def failed_on_behaviour(self) -> list[Outcome]:
        """The failed tests that got as far as using the code, and found it wrong."""
        return [test for test in self.failed if not _MISSING_NAME.search(_error_in(test.detail))]


class Experiments:
    """Runs a candidate's tests on other trees, and keeps count of the time that this takes.

    With `narrow`, only the tests in question are run, as far as their runner can do that.
    """

    def __init__(self, candidate: Candidate) -> None:
        self._candidate = candidate
        own_time = sum(result.seconds for result in candidate.test_results)
        setting = candidate.inherited_manifest.gate.proof_seconds
        self.budget = setting or max(own_time, _LEAST_SECONDS)
        self.narrow = True
        self.a_run_hung = False
        self._hangs_after = max(_TIMES_AS_LONG_IS_A_HANG * own_time, _LEAST_SECONDS_OF_A_HANG)
        self._has_timed_the_start = False
        self._spent = 0.0

    def on_tree(
        self, what: str, tree: str, tests: Sequence[Outcome], *, one_is_enough: bool = False
    ) -> Observed:
        """Run some tests on a tree. With `one_is_enough`, the run may stop at its first failure."""
        orders = self._orders(tests, stop_early=one_is_enough)
        seconds = seconds_left = self._seconds_left()
        # A compiled language may need far longer for its first build in a scratch checkout.
        if self.narrow and all(can_parse(test.file) for test in tests):
            seconds = min(seconds, self._hangs_after)
        results = self._run(what, Conditions(tuple(orders), tree, seconds=seconds))
        observed = _observed(tests, results, self._candidate.test_results)
        if not any(result.problem_kind == "time" for result in results):
            return observed
        if seconds == seconds_left:
            raise OutOfTime
        if self._allow_for_a_slow_start(tests[0]):
            return self.on_tree(f"{what}, with more time", tree, tests, one_is_enough=one_is_enough)
        self.a_run_hung = True
        return replace(observed, failed=observed.failed + observed.not_run, not_run=[])

    def emptied(
        self, definitions: Sequence[Definition], tests: Sequence[Outcome], *, loudly: bool = False
    ) -> Observed:
        """Run some tests on the work, with some of its definitions emptied."""
        contents = {}
        for source in dict.fromkeys(definition.source for definition in definitions):
            own = [definition for definition in definitions if definition.source == source]
            contents[source.path] = emptied(source, own, loudly=loudly)
        what, tree = "the tests on emptied code", self._work_with(contents)
        observed = self.on_tree(what, tree, tests, one_is_enough=True)
        if observed.another_failed and observed.not_run and not observed.failed:
            # That one stopped the run before the tests in question had their turn.
            return self.on_tree(what, tree, tests)
        return observed

    def reverted(
        self, old_versions: Mapping[Definition, Definition], tests: Sequence[Outcome]
    ) -> Observed:
        """Run some tests on the work, with some of its functions as they were before."""
        sources = {function.source for function in old_versions}
        tree = self._work_with({source.path: reverted(source, old_versions) for source in sources})
        return self.on_tree("the tests on the old functions", tree, tests, one_is_enough=True)

    def control(self, tests: Sequence[Outcome]) -> Observed:
        """Run some tests on the work itself, in the same way. One that fails here shows nothing."""
        return self.on_tree("the tests, as a control", self._candidate.snapshot.tree, tests)

    def type_check_red_on(self, tree: str) -> str | None:
        """Return the command of a type check that fails on a tree and passes on the work."""
        candidate = self._candidate
        for suite in candidate.suites:
            for check in type_checks_of(candidate.project, suite):
                was_red = not self._passes(check, tree)
                if was_red and self._passes(check, candidate.snapshot.tree):
                    return check.name
        return None

    def _work_with(self, contents: Mapping[str, bytes]) -> str:
        """The work's tree, with other content in some of its files."""
        snapshot, stage = self._candidate.snapshot, self._candidate.snapshot.stage
        assert stage is not None
        existing, entries = stage.entries_in(snapshot.tree), []
        for path, content in contents.items():
            entries.append((existing[path].mode, store_blob(stage, content), path))
        return stage.tree_with(snapshot.tree, entries)

    def _allow_for_a_slow_start(self, test: Outcome) -> bool:
        """Time one test on the work, and allow later runs longer if it is slow; return whether so.

        A build that is cached in the working tree starts from nothing in a scratch checkout.
        """
        if self._has_timed_the_start:
            return False
        self._has_timed_the_start = True
        orders = tuple(self._orders([test], stop_early=False))
        conditions = Conditions(orders, self._candidate.snapshot.tree, seconds=self._seconds_left())
        seconds = sum(result.seconds for result in self._run("one test, to time it", conditions))
        if seconds < self._hangs_after / 2:
            return False
        self._hangs_after = _TIMES_AS_LONG_IS_A_HANG * seconds
        return True

    def _passes(self, check: Suite, tree: str) -> bool:
        conditions = Conditions((Order(check),), tree, seconds=self._seconds_left())
        (result,) = self._run("the type check", conditions)
        if result.problem_kind == "time":
            raise OutOfTime
        return not result.problem

    def _seconds_left(self) -> float:
        if self._spent >= self.budget:
            raise OutOfTime
        return self.budget - self._spent

    def _run(self, what: str, conditions: Conditions) -> list[SuiteResult]:
        results = self._candidate.runs.run(what, conditions)
        # By the runs' own record, so that a caller who comes back to them has the same time left.
        self._spent += sum(result.seconds for result in results)
        return results

    def _orders(self, tests: Sequence[Outcome], *, stop_early: bool) -> list[Order]:
        candidate, wanted = self._candidate, {test.id for test in tests}
        orders = []
        for order, result in zip(candidate.orders, candidate.test_results, strict=True):
            all_tests = with_exit_codes([result])
            if not (own := [test for test in all_tests if test.id in wanted]):
                continue
            wanted -= {test.id for test in own}  # Two suites may run the same test.
            if self.narrow and not order.by_name and len(own) < len(all_tests):
                order = next(iter(orders_for([order.suite], (test.file for test in own))), order)
                names = sorted({test.id.partition("[")[0] for test in own})
                order = replace(order, tests=tuple(names))
            # A failure that is tolerated in the work itself would stop the run for nothing.
            is_green = not outcomes([result], FAILED)
            orders.append(replace(order, stop_early=stop_early and is_green))
        return orders


def _observed(
    tests: Sequence[Outcome], results: list[SuiteResult], own_results: list[SuiteResult]
) -> Observed:
    seen = {test.id: test for test in with_exit_codes(results)}
    passed, failed, not_run = [], [], []
    for test in tests:
        outcome = seen.get(test.id)
        if outcome and outcome.result == PASSED:
            passed.append(test)
        elif outcome and outcome.result == FAILED:
            failed.append(outcome)
        else:
            not_run.append(test)
    has_a_problem = any(result.has_problem_other_than("coverage") for result in results)
    tolerated = {test.id for test in outcomes(own_results, FAILED, SKIPPED)}
    failures = {test.id for test in seen.values() if test.result == FAILED}
    return Observed(
        passed=passed,
        failed=failed,
        not_run=not_run,
        broke=has_a_problem or bool(failures - tolerated),
        another_failed=any(seen[one].name for one in failures - {test.id for test in tests}),
        results=results,
    )


def _error_in(detail: str) -> str:
    """Return a failure's error without the source that pytest quotes around its E lines."""
    return "\n".join(re.findall(r"(?m)^E .*", detail)) or detail
