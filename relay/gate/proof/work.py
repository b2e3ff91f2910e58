"""Take a piece of work apart: its change to the product, and the tests that came with it."""

from collections.abc import Sequence
from dataclasses import dataclass

from relay.caching import cached_property
from relay.gate.baseline import Baseline
from relay.gate.candidate import Candidate
from relay.gate.inherited.tree import Restoration, restore
from relay.gate.proof.file_roles import is_documentation
from relay.gate.proof.product import ProductChange
from relay.gate.protected_files import protection_after_the_run
from relay.state import layout
from relay.syntax.source import can_parse, names_in, parse, reads_the_same, text
from relay.syntax.test_code import changes_more_than_tests, test_names, tests_in, untouched_tests
from relay.testing import suites
from relay.testing.file_kinds import SETTINGS, SUPPORT, TEST, Protection, is_in_a_dependency
from relay.testing.results import PASSED, Outcome, with_exit_codes
from relay.workspace.repo import Change


@dataclass(frozen=True)
class WorkParts:
    """`start` is the code before the work, which may span several handoffs."""

    candidate: Candidate
    start: Baseline
    # As the receipt has it, which need not mean that the acceptance names a test.
    acceptance_is_self_written: bool

    @cached_property
    def tree_before(self) -> str:
        """The old product with the new tests: the inherited run's tree, the other way round."""
        start = self.start
        backwards = Baseline(start.stage, commit=start.snapshot_tree, snapshot_tree=start.commit)
        return restore(backwards, self._protection).tree

    @cached_property
    def changes_beside_tests(self) -> list[Change]:
        """All that the work changed, less its tests and the files that relay keeps up itself."""
        project = self.candidate.project
        changes = self.start.stage.changes(self.tree_before, self.start.snapshot_tree)
        by_hand = (layout.SPEC, layout.START)
        return [one for one in changes if one.path in by_hand or not project.is_document(one.path)]

    @cached_property
    def product(self) -> ProductChange:
        changes = []
        for change in self.changes_beside_tests:
            if not layout.is_setting(change.path) and not is_documentation(change.path):
                changes.append(change)
        return ProductChange(self.start.stage, changes)

    def is_product_file(self, path: str) -> bool:
        """Whether a file, changed or not, is the project's own, and no test or document."""
        is_a_test = self._protection.kind(path) in (TEST, SUPPORT, SETTINGS)
        is_a_test = is_a_test or path in self.candidate.files_with_tests
        return not (is_a_test or is_documentation(path) or is_in_a_dependency(path))

    @cached_property
    def all_tests(self) -> list[Outcome]:
        """Those that pass now. A suite that names no tests counts as one."""
        tests = with_exit_codes(self.candidate.test_results)
        return [test for test in tests if test.result == PASSED]

    @cached_property
    def acceptance_tests(self) -> list[Outcome]:
        found = []
        for goal in self.candidate.goals:
            selector, command = goal.acceptance.selector, goal.acceptance.command
            if command:
                found += [test for test in self.all_tests if test.id == command]
            elif selector:
                named = [test for test in self.all_tests if test.matches(selector)]
                found += named or self._tests_of_unknown_file(goal.acceptance.path)
        return found

    @cached_property
    def written_tests(self) -> list[Outcome]:
        """Those that the work added or changed; all of a file, where that cannot be told."""
        found = []
        for change in self._changed_test_files:
            in_the_file = [test for test in self.all_tests if test.file == change.path]
            found += self._touched(change, in_the_file) or self._tests_of_unknown_file(change.path)
        return list(dict.fromkeys(found))

    @property
    def own_tests(self) -> list[Outcome]:
        """The acceptance, and the tests that the work added or changed."""
        return list(dict.fromkeys(self.acceptance_tests + self.written_tests))

    @cached_property
    def new_tests(self) -> list[Outcome]:
        """Those of the written tests that plainly were not there before, in any file."""
        moved: set[str] = set()
        for change in self._restoration.tests:
            if change.deleted and (old := self.start.sources(change)[0]):
                moved |= test_names(old)
        new = new_among(self.start, self.written_tests)
        return [test for test in new if test.own_name not in moved]

    @property
    def wrote_its_acceptance(self) -> bool:
        return self.acceptance_is_self_written and bool(self.acceptance_tests)

    @property
    def deciding_tests(self) -> list[Outcome]:
        """Those that should show the work. No other may stand in for its own acceptance."""
        return self.acceptance_tests if self.wrote_its_acceptance else self.own_tests

    @property
    def new_deciding_tests(self) -> list[Outcome]:
        return self.acceptance_tests if self.wrote_its_acceptance else self.new_tests

    @property
    def changes_tests(self) -> bool:
        return bool(self._restoration.paths)

    def tests_mention(self, names: set[str]) -> bool:
        """Whether a test file that the work wrote or edited has one of these in its code."""
        changes = (*self._restoration.tests, *self._restoration.rest)
        sources = [self.start.sources(change)[1] for change in changes]
        return any(names & names_in(source.root) for source in sources if source)

    def code_of(self, tests: Sequence[Outcome]) -> str:
        """Return the code of some tests; all of a file, where a name is not written out there."""
        pieces: list[str] = []
        for file in sorted({test.file for test in tests if test.file}):
            if source := parse(file, self.candidate.project.raw(file) or b""):
                names = {test.own_name for test in tests if test.file == file}
                nodes = [node for name, node in tests_in(source) if name in names]
                pieces += map(text, nodes if names <= test_names(source) else [source.root])
        return "\n".join(pieces)

    @property
    def tests_changed_indirectly(self) -> list[Outcome]:
        """Those that may use data or set-up which changed, in their own file or a shared one."""
        if self._changes_shared_test_files:
            return self.all_tests
        files = set()
        for change in self._changed_test_files:
            old, new = self.start.sources(change)
            if old and new and changes_more_than_tests(old, new):
                files.add(change.path)
        return [test for test in self.all_tests if test.file in files]

    @property
    def _changes_shared_test_files(self) -> bool:
        for change in (*self._restoration.tests, *self._restoration.rest):
            holds_no_tests = change.path not in self.candidate.files_with_tests
            is_shared = change in self._restoration.tests and holds_no_tests
            if is_shared or self._protection.kind(change.path) in (SUPPORT, SETTINGS):
                return True
        return False

    @cached_property
    def _protection(self) -> Protection:
        return protection_after_the_run(self.candidate, self.start)

    @cached_property
    def _restoration(self) -> Restoration:
        return restore(self.start, self._protection)

    @property
    def _changed_test_files(self) -> list[Change]:
        with_tests = {test.file for test in self.all_tests}
        changed = []
        for change in self.start.changes:
            # A source file with tests inside counts if those changed, or if all of it is new.
            has_new_tests = change.added or change in self._restoration.rest
            if change in self._restoration.tests or (change.path in with_tests and has_new_tests):
                changed.append(change)
        return [change for change in changed if not change.deleted]

    def _touched(self, change: Change, tests: list[Outcome]) -> list[Outcome]:
        old, new = self.start.sources(change)
        if old is None or new is None:
            return tests
        if reads_the_same(old.root, new.root):
            return [test for test in tests if suites.is_inline_test(test)]
        untouched = untouched_tests(old, new)
        return [test for test in tests if test.own_name not in untouched] or tests

    def _tests_of_unknown_file(self, path: str) -> list[Outcome]:
        """The tests that may lie in a file, of the suites that do not say where theirs lie."""
        found = []
        for order, result in zip(self.candidate.orders, self.candidate.test_results, strict=True):
            if suites.owns(order.suite, path):
                tests = with_exit_codes([result])
                found += [test for test in tests if not test.file and test.result == PASSED]
        return found


def new_among(start: Baseline, tests: list[Outcome]) -> list[Outcome]:
    """The tests that the work plainly wrote."""
    new = []
    for file in sorted({test.file for test in tests} & start.changed):
        in_the_file = [test for test in tests if test.file == file]
        names = _new_names(start, file, {test.own_name for test in in_the_file})
        new += [test for test in in_the_file if test.own_name in names]
    return new


def _new_names(start: Baseline, file: str, names: set[str]) -> set[str]:
    if (old_text := start.project.raw(file)) is None:
        return names
    if not can_parse(file):
        return {name for name in names if name.isidentifier() and name.encode() not in old_text}
    old = parse(file, old_text)
    new = parse(file, start.stage.show(start.snapshot_tree, file) or b"")
    if old is None or new is None:
        return set()
    return test_names(new) - test_names(old)
