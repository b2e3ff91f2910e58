"""The results of tests and of suites."""

from dataclasses import dataclass
from typing import Final, Literal

from relay.documents.globs import is_under

TestResult = Literal["passed", "failed", "skipped", "empty"]

PASSED: Final = "passed"
FAILED: Final = "failed"
SKIPPED: Final = "skipped"
# A file that loaded and ran no test: a helper, or a test file that exited early.
EMPTY: Final = "empty"

# The problems of a run that are not always the work's fault. Any other has the kind "".
ProblemKind = Literal[
    "", "build", "not-started", "time", "unheard", "no-report", "no-tests", "coverage"
]
RAN_NO_TESTS = "ran no tests"


@dataclass(frozen=True)
class Outcome:
    """One test's result. With no `name`, a whole file failed to load or was skipped."""

    file: str
    name: str
    result: TestResult
    detail: str = ""

    @property
    def id(self) -> str:
        if self.file and self.name:
            return f"{self.file}::{self.name}"
        return self.file or self.name

    @property
    def own_name(self) -> str:
        """The name that the test's own definition gives it, without groups or parameters."""
        if self.file.endswith(".py"):
            return self.name.partition("[")[0].rpartition("::")[2]
        return self.name.rpartition(" > ")[2].rpartition("::")[2]

    def matches(self, selector: str) -> bool:
        """Whether a file, a folder, a test id or a bare test name selects this test."""
        path, _, name = selector.partition("::")
        if not self.file or not is_under(self.file, path):
            return _is_named(self.name, selector)
        if not name or not self.name:
            return True
        return _is_named(self.name, name)


def _is_named(full_name: str, wanted: str) -> bool:
    """Whether `wanted` is one or more whole parts of a test's name."""
    # JavaScript joins the parts with " > ".
    full_name = f"::{full_name.replace(' > ', '::')}::"
    wanted = wanted.replace(" > ", "::")
    # A part also ends at pytest's parameters, and at Go's subtests.
    return any(f"::{wanted}{end}" in full_name for end in ("::", "[", "/"))


@dataclass(frozen=True)
class SuiteResult:
    """One suite's run. `problem` is set when the run itself went wrong, whatever the tests did.

    It is worded for people; code goes by `problem_kind`. With `cut_short`, a failure may have kept
    a later step of the command from running. `probe_rows` are what any probes in the code wrote.
    """

    suite: str
    tests: tuple[Outcome, ...] = ()
    has_report: bool = True
    problem: str = ""
    excerpt: str = ""
    log: str = ""
    cut_short: bool = False
    seconds: float = 0
    problem_kind: ProblemKind = ""
    probe_rows: tuple[str, ...] = ()

    def has_problem_other_than(self, *kinds: ProblemKind) -> bool:
        return bool(self.problem) and self.problem_kind not in kinds


def outcomes(results: list[SuiteResult], *wanted: TestResult) -> list[Outcome]:
    """The tests of several suites; with `wanted`, only those with such a result."""
    wanted = wanted or (PASSED, FAILED, SKIPPED)
    tests = []
    for result in results:
        tests += [test for test in result.tests if test.result in wanted]
    return tests


def with_exit_codes(results: list[SuiteResult]) -> list[Outcome]:
    """The tests of several suites. One that has only an exit code counts as a single test."""
    tests = outcomes(results)
    for result in results:
        if not result.has_report:
            verdict: TestResult = FAILED if result.problem else PASSED
            tests.append(Outcome(file="", name=result.suite, result=verdict, detail=result.excerpt))
    return tests


def met_a_taken_port(results: list[SuiteResult]) -> bool:
    """Whether a suite says that it could not listen, in the words of the system or of Node."""
    said = [test.detail for test in outcomes(results, FAILED)] + [one.excerpt for one in results]
    return any("EADDRINUSE" in text or "address already in use" in text.lower() for text in said)
