"""Run some passing tests on altered code, in scratch checkouts, within one budget of time."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from relay.gate.candidate import Candidate
from relay.gate.conditions import Conditions, orders_for
from relay.gate.proof.probes import Probes, Trace
from relay.syntax.definitions import Definition
from relay.syntax.emptying import emptying
from relay.syntax.inserting import Insertion, with_insertions
from relay.syntax.reverting import reverted
from relay.syntax.source import Source, can_parse, parse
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
from relay.workspace import files
from relay.workspace.repo import LINK
from relay.workspace.stage import store_blobs

# Each of the runs repeats any build, so together they can outlast a short suite.
_LEAST_SECONDS = 120
_TIMES_AS_LONG_IS_A_HANG = 3
_LEAST_SECONDS_OF_A_HANG = 10
# How a test fails that reaches for something which is not there yet. It may assert nothing.
_MISSING_NAME = re.compile(
    r"ImportError|ModuleNotFound|NameError|NotImplemented|(?i:not (yet )?implemented)"
    r"|AttributeError: (?!'NoneType')|unexpected keyword|positional arguments? but"
    r"|is not (a function|a constructor|defined)|Cannot find module|does not provide an export"
    # A route is a name too.
    r"|(?<![\w.:])40[45](?![\w:]|\.\d)|NoReverseMatch|BuildError"
)
# The package alone, without the part of it that was asked for.
_MISSING_PACKAGE = re.compile(
    r"""(?:No module named|(?:Cannot find|Failed to load|Failed to resolve) \w+) ["']?"""
    r"((?:@[\w-]+/)?[\w-]+)"
)


class OutOfTime(Exception):
    """The budget is used up."""


class UnfitCheckout(Exception):
    """The tests that seemed to notice something fail on the work itself too."""

    def __init__(self, tests: Sequence[Outcome], log: str) -> None:
        super().__init__()
        self.tests = tests
        self.log = log


@dataclass(frozen=True)
class Observed:
    """How the tests fared. `not_run` lacks a result, as when their file did not load."""

    passed: list[Outcome]
    failed: list[Outcome]
    not_run: list[Outcome]
    # Whether a test, a file or the whole run failed. Not if all that were asked for passed, since
    # what failed then is another test, or another step of the command.
    broke: bool
    # Whether a test failed that was not asked for. Runners cannot always leave those out.
    another_failed: bool
    results: list[SuiteResult]
    # Empty for a run with no probes.
    trace: Trace = field(default_factory=Trace)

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
        own_time = self._own_time = sum(result.seconds for result in candidate.test_results)
        setting = candidate.inherited_manifest.gate.proof_seconds
        self.budget = setting or max(own_time, _LEAST_SECONDS)
        self.narrow = True
        self.a_run_hung = False
        # Set once a test has noticed emptied code that, by the probes, it never ran.
        self.probes_miss_some = False
        # The functions that have been seen to run on the work itself.
        self.functions_run: set[Definition] = set()
        self._hangs_after = max(_TIMES_AS_LONG_IS_A_HANG * own_time, _LEAST_SECONDS_OF_A_HANG)
        self._has_timed_the_start = False
        self._spent = 0.0

    @property
    def has_time_for_every_test(self) -> bool:
        return self._spent + self._own_time < self.budget

    def on_tree(
        self, what: str, tree: str, tests: Sequence[Outcome], *, one_is_enough: bool = False
    ) -> Observed:
        """Run some tests on a tree. With `one_is_enough`, the run may stop at its first failure."""
        observed = self._observe(what, tree, tests, one_is_enough=one_is_enough)
        if not any(result.problem_kind == "time" for result in observed.results):
            return observed
        self.a_run_hung = True
        return replace(observed, failed=observed.failed + observed.not_run, not_run=[])

    def emptied(
        self, definitions: Sequence[Definition], tests: Sequence[Outcome], *, traced: bool = False
    ) -> Observed:
        """Run some tests on the work, with some of its definitions emptied.

        With `traced`, the result tells which of the tests got past their set-up.
        """
        probes = Probes([], self._files_of(tests) if traced else [])
        insertions = probes.insertions
        for definition in definitions:
            insertions[definition.source] += emptying(definition)
        what, tree = "the tests on emptied code", self._work_with_insertions(insertions)
        observed = self.on_tree(what, tree, tests, one_is_enough=True)
        if observed.another_failed and observed.not_run and not observed.failed:
            # That one stopped the run before the tests in question had their turn.
            observed = self.on_tree(what, tree, tests)
        return _with_trace(observed, probes)

    def reverted(
        self, old_versions: Mapping[Definition, Definition], tests: Sequence[Outcome]
    ) -> Observed:
        """Run some tests on the work, with some of its functions as they were before."""
        sources = {function.source for function in old_versions}
        tree = self._work_with({source.path: reverted(source, old_versions) for source in sources})
        return self.on_tree("the tests on the old functions", tree, tests, one_is_enough=True)

    def probed(self, functions: Sequence[Definition], tests: Sequence[Outcome]) -> Observed:
        """Run some tests on the work, and trace which of the functions they run."""
        probes = Probes(functions, self._files_of(tests))
        tree = self._work_with_insertions(probes.insertions)
        observed = _with_trace(self._observe("the tests, with probes", tree, tests), probes)
        self.functions_run |= observed.trace.functions
        return observed

    def control(self, tests: Sequence[Outcome], functions: Sequence[Definition] = ()) -> Observed:
        """Run some tests on the work itself, since one that fails here too shows nothing.

        The `functions` are traced if that disturbs no test. Raises UnfitCheckout if none passes.
        """
        if functions and (observed := self.probed(functions, tests)).passed == list(tests):
            return observed
        observed = self._observe("the tests, as a control", self._candidate.snapshot.tree, tests)
        if not observed.passed:
            raise UnfitCheckout(tests, observed.log)
        return observed

    def _observe(
        self, what: str, tree: str, tests: Sequence[Outcome], *, one_is_enough: bool = False
    ) -> Observed:
        orders = self._orders(tests, stop_early=one_is_enough)
        seconds = seconds_left = self._seconds_left()
        # A compiled language may need far longer for its first build in a scratch checkout.
        if self.narrow and all(can_parse(test.file) for test in tests):
            seconds = min(seconds, self._hangs_after)
        results = self._run(what, Conditions(tuple(orders), tree, seconds=seconds))
        if any(result.problem_kind == "time" for result in results):
            if seconds == seconds_left:
                raise OutOfTime
            if self._allow_for_a_slow_start(tests[0]):
                what = f"{what}, with more time"
                return self._observe(what, tree, tests, one_is_enough=one_is_enough)
        return _observed(tests, results, self._candidate.test_results)

    def _files_of(self, tests: Sequence[Outcome]) -> list[Source]:
        """Return the files that hold some tests, as far as they can be parsed."""
        project, paths = self._candidate.project, sorted({test.file for test in tests})
        sources = [parse(path, project.raw(path) or b"") for path in filter(can_parse, paths)]
        return [source for source in sources if source]

    def _work_with_insertions(self, insertions: Mapping[Source, list[Insertion]]) -> str:
        contents = {one.path: with_insertions(one, insertions[one]) for one in insertions}
        return self._work_with(contents)

    def _work_with(self, contents: Mapping[str, bytes]) -> str:
        """Return the work's tree, with other content in some of its files."""
        snapshot, stage = self._candidate.snapshot, self._candidate.snapshot.stage
        assert stage is not None
        existing, blobs = stage.entries_in(snapshot.tree), store_blobs(stage, [*contents.values()])
        entries = []
        for path, blob in zip(contents, blobs, strict=True):
            # A runner may report a test of a file that a build made, or that a link leads to.
            if path in existing and existing[path].mode != LINK:
                entries.append((existing[path].mode, blob, path))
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
        broke=len(passed) < len(tests) and (has_a_problem or bool(failures - tolerated)),
        another_failed=any(seen[one].name for one in failures - {test.id for test in tests}),
        results=results,
    )


def _with_trace(observed: Observed, probes: Probes) -> Observed:
    rows = [row for result in observed.results for row in result.probe_rows]
    return replace(observed, trace=probes.trace(rows))


def _error_in(detail: str) -> str:
    """Return a failure's error without the source and the line numbers of a Python traceback."""
    if marked_by_pytest := re.findall(r"(?m)^E .*", detail):
        return "\n".join(marked_by_pytest)
    return re.sub(r'(?m)^  File ".*(\n    .*)*', "", detail)
