"""What running tests gives."""

from dataclasses import dataclass
from typing import Any

from relay.documents.globs import is_under

PASSED, FAILED, SKIPPED = "passed", "failed", "skipped"
# A file that loaded and ran no test: a helper, or a test file that exited early.
EMPTY = "empty"


@dataclass(frozen=True)
class Outcome:
    """One test's result. With no `name`, a whole file failed to load or was skipped."""

    file: str
    name: str
    result: str
    detail: str = ""

    @property
    def id(self) -> str:
        return "::".join(filter(None, (self.file, self.name)))

    def matches(self, selector: str) -> bool:
        """Whether a file, a folder, a test id or a bare test name selects this test."""
        path, _, name = selector.partition("::")
        if is_under(self.file, path) and self.file:
            return not name or not self.name or _is_named(self.name, name)
        return _is_named(self.name, selector)


def _is_named(full: str, wanted: str) -> bool:
    full = f"::{full.replace(' > ', '::')}::"
    wanted = wanted.replace(" > ", "::")
    return any(f"::{wanted}{end}" in full for end in ("::", "[", "/"))


@dataclass(frozen=True)
class SuiteResult:
    """`problem` is set when the run itself went wrong, whatever the tests did."""

    suite: str
    tests: tuple[Outcome, ...] = ()
    has_report: bool = True
    problem: str = ""
    excerpt: str = ""
    log: str = ""

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "SuiteResult":
        return cls(**{**data, "tests": tuple(Outcome(**test) for test in data["tests"])})


def outcomes(results: "list[SuiteResult]", *wanted: str) -> list[Outcome]:
    """The tests of several suites; with `wanted`, only those with such a result."""
    wanted = wanted or (PASSED, FAILED, SKIPPED)
    return [test for result in results for test in result.tests if test.result in wanted]
