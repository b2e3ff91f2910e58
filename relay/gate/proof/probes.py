"""Find out which of the product's functions run, and in which test."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from relay.syntax import probing
from relay.syntax.definitions import Definition
from relay.syntax.inserting import Insertion
from relay.syntax.source import Source
from relay.syntax.test_code import test_functions_in
from relay.testing.results import Outcome

# A test's file and its own name. The name is "" where the file computes it.
_Test = tuple[str, str]


@dataclass(frozen=True)
class Trace:
    """The functions that ran before any test began, and those that ran once each test had.

    Nothing marks a test's end, so it is also given its tear-down and the next one's set-up.
    """

    in_set_up: frozenset[Definition] = frozenset()
    by_test: dict[_Test, set[Definition]] = field(default_factory=dict)

    @property
    def was_heard(self) -> bool:
        """Whether probes work with this runner. If not, nothing follows from their silence."""
        return bool(self.by_test)

    @property
    def functions(self) -> frozenset[Definition]:
        return self.in_set_up.union(*self.by_test.values())

    def run_by(self, test: Outcome) -> frozenset[Definition]:
        """Return the functions that a test is known to have run."""
        return self.in_set_up.union(self.by_test.get((test.file, test.own_name), ()))

    def run_by_any_of(self, tests: Iterable[Outcome]) -> frozenset[Definition]:
        """Return the functions that some tests may have run, without their set-up."""
        return frozenset().union(*(self.by_test.get(self._key(test), ()) for test in tests))

    def saw_begin(self, test: Outcome) -> bool:
        return self._key(test) in self.by_test

    def _key(self, test: Outcome) -> _Test:
        named = test.file, test.own_name
        return named if named in self.by_test else (test.file, "")


class Probes:
    """The `insertions` that put a probe into some functions and into every test of some files."""

    def __init__(self, functions: Sequence[Definition], test_files: Iterable[Source]) -> None:
        self.insertions: dict[Source, list[Insertion]] = defaultdict(list)
        self._functions = {f"f{number}": one for number, one in enumerate(functions)}
        self._tests: dict[str, _Test] = {}
        for mark, function in self._functions.items():
            source = function.source
            self.insertions[source] += probing.probe(source, function.node, mark, is_test=False)
        for source in test_files:
            for name, node in test_functions_in(source):
                mark = f"t{len(self._tests)}"
                self._tests[mark] = source.path, name
                self.insertions[source] += probing.probe(source, node, mark, is_test=True)
        for source, insertions in self.insertions.items():
            insertions += probing.helper(source)

    def trace(self, rows: Iterable[str]) -> Trace:
        """Read the rows that the probes wrote."""
        in_set_up: set[Definition] = set()
        by_test: dict[_Test, set[Definition]] = {}
        for row in rows:
            test_mark, _, mark = row.partition(" ")
            test = self._tests.get(test_mark)
            ran = by_test.setdefault(test, set()) if test else in_set_up
            if mark in self._functions:
                ran.add(self._functions[mark])
        return Trace(frozenset(in_set_up), by_test)
