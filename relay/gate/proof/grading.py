"""Grade the work: were its tests red before it, and are they red when its code is emptied?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from relay.gate.proof.experiments import Experiments, Observed, OutOfTime
from relay.gate.proof.placeholders import placeholder
from relay.gate.proof.work import WorkParts
from relay.gate.receipt import Proof
from relay.syntax.definitions import Definition
from relay.syntax.source import can_parse
from relay.testing.results import FAILED, Outcome
from relay.wording import first_few

_WRITE_A_TEST = "Write a test that fails without the change, and passes with it"
_NO_PRODUCT_CHANGE = Proof(
    "unproved",
    reason="no product code changed",
    advice="Change the code that the task is about, with a test that fails without the change; "
    "a task that needs no code can be added with --proof optional",
)
_ONLY_DELETES = Proof(
    "unknown", reason="the change only deletes code, and the tests pass with and without it"
)


class _UnfitCheckout(Exception):
    """The tests that seemed to notice something fail on the work itself too."""


def grade(work: WorkParts, *, self_written: bool) -> Proof:
    """`self_written` says that the work wrote its own acceptance, which must then be red before."""
    if not work.all_tests:
        return Proof("unknown", reason="there are no tests")
    if work.product.is_empty:
        return _NO_PRODUCT_CHANGE
    experiments = Experiments(work.candidate)
    grading = _Grading(work, experiments, self_written)
    try:
        proof = _narrowly_or_in_full(grading)
    except _UnfitCheckout as unfit:
        reason = f"{unfit}; name any build in gate.setup, and any ignored files in gate.link"
        return Proof("unknown", reason)
    except OutOfTime:
        reason = f"out of time after {experiments.budget:.3g} seconds; gate.proofSeconds gives more"
        return Proof("unknown", reason)
    if experiments.a_run_hung:
        return replace(proof, reason=f"{proof.reason}; a run that hung counted as failing")
    return proof


def _narrowly_or_in_full(grading: "_Grading") -> Proof:
    try:
        return grading.proof()
    except _UnfitCheckout:
        # A test may need others to have run first.
        grading.experiments.narrow = False
        grading.experiments.a_run_hung = False
        return grading.proof()


@dataclass(frozen=True)
class _Grading:
    work: WorkParts
    experiments: Experiments
    self_written: bool

    def proof(self) -> Proof:
        work = self.work
        tests = list(dict.fromkeys(work.acceptance_tests + work.written_tests))
        if self.self_written:
            tests = work.acceptance_tests
        before = self._before(tests)
        if before.passed == tests and not self.self_written:
            more_tests = list(dict.fromkeys(tests + work.tests_changed_indirectly))
            if more_tests != tests:
                before = self._before(more_tests)
        dropped = sorted(filter(work.product.drops_dependency, before.missing_packages()))
        if dropped and not self.self_written:
            # Once a package is uninstalled every test is red there, whatever it asserts.
            proof = self._after_green(tests, passed_in_scratch=before.passed)
            why = f"the old code cannot be judged, as it needs the package {dropped[0]}"
            return replace(proof, reason=f"{proof.reason}; {why}")
        if red := self._red_in(before):
            if self._needs_only_a_new_constant(red):
                return self._after_only_a_new_constant(tests, red)
            return self._after_red(red, on_behaviour=before.failed_on_behaviour)
        if by_types := self._by_a_type_check(tests, passed_in_scratch=before.passed):
            return by_types
        if self.self_written:
            reason = f"the task wrote {_ids(tests)} itself, and that passes without the change"
            return Proof("unproved", reason, "Make it assert something that the old code got wrong")
        return self._after_green(tests, passed_in_scratch=before.passed)

    def _before(self, tests: list[Outcome]) -> Observed:
        return self.experiments.on_tree("the tests on the old code", self.work.tree_before, tests)

    def _red_in(self, before: Observed) -> list[Outcome]:
        """One new import keeps a whole file from loading, which says nothing for its old tests."""
        written = set(self.work.written_tests)
        edited_files = {test.file for test in written}
        not_run = [one for one in before.not_run if one in written or one.file not in edited_files]
        return before.failed + (not_run or before.not_run)

    def _needs_only_a_new_constant(self, red: list[Outcome]) -> bool:
        """Whether these turn green once a name exists, with no help from the changed functions."""
        product = self.work.product
        if not product.old_functions or not product.only_adds_constants_beside_functions:
            return False
        if not self.work.tests_mention({constant.short_name for constant in product.constants}):
            return False
        return self.experiments.reverted(product.old_functions, red).passed == red

    def _after_only_a_new_constant(self, tests: list[Outcome], red: list[Outcome]) -> Proof:
        functions = self.work.product.functions
        why = f"a new constant is enough for {_ids(red)}, without the change to {_names(functions)}"
        if self.self_written:
            advice = f"Make it assert something that {_place(functions[0])} got wrong before"
            return Proof("unproved", why, advice)
        proof = self._after_green(tests, passed_in_scratch=red, old="the old functions")
        if proof.grade != "exercised":
            return proof
        return Proof("exercised", f"{why}, though a test fails with that emptied")

    def _after_red(self, red: list[Outcome], on_behaviour: list[Outcome]) -> Proof:
        product = self.work.product
        targets = self._to_empty(only_added=not on_behaviour)
        # A type check that fails keeps every test after it from running.
        if not targets and all(test.result != FAILED for test in red):
            return self._by_a_type_check(red, passed_in_scratch=[]) or self._by_red_alone(red)
        if not targets or (on_behaviour and not product.functions):
            return self._by_red_alone(red)
        if not on_behaviour and (unproved := placeholder(self.work, red)):
            return unproved

        emptied = self.experiments.emptied(targets, red)
        if on_behaviour and not emptied.broke:
            # Doing nothing is the right result at times, as for a guard clause. Such a test has
            # told old from new already, so it is enough that it reaches the changed code.
            if not any(map(product.is_added, targets)):
                targets = [*product.functions, *product.constants]
            emptied = self.experiments.emptied(targets, on_behaviour, loudly=True)
        if emptied.failed or (on_behaviour and emptied.broke and not emptied.did_not_build):
            witness = self._passing_in_scratch(emptied.failed or on_behaviour)
            reason = f"{witness.id} fails without the change, and with {_names(targets)} emptied"
            return Proof("proved", reason)
        may_test_the_rest = on_behaviour or not any(can_parse(test.file) for test in red)
        if product.unparsed and may_test_the_rest:
            return self._by_red_alone(red)
        if emptied.broke and emptied.not_run:
            return _cannot_be_emptied(targets, emptied)
        return _unnoticed(targets, red, because="fails on the old code, but passes")

    def _by_red_alone(self, red: list[Outcome]) -> Proof:
        why = "no function changed"
        if unparsed := self.work.product.unparsed:
            why = f"{first_few(unparsed, 2)} cannot be emptied"
        witness = self._passing_in_scratch(red)
        verb = "fails" if any(test.result == FAILED for test in red) else "cannot run"
        return Proof("proved", f"{witness.id} {verb} without the change; that decides, as {why}")

    def _by_a_type_check(
        self, tests: list[Outcome], passed_in_scratch: list[Outcome]
    ) -> Proof | None:
        """A type check that is red before stands in for a test that is."""
        targets = self._to_empty(only_added=True)
        if targets and not self.work.changes_tests:
            return None
        if not (check := self.experiments.type_check_red_on(self.work.tree_before)):
            return None
        reason = f"`{check}` fails without the change"
        if not targets:
            return Proof("proved", f"{reason}; that decides, as no function changed")
        proof = self._after_green(tests, passed_in_scratch)
        if proof.grade != "exercised":
            return proof
        return Proof("proved", f"{reason}, and a test fails with {_names(targets)} emptied")

    def _after_green(
        self, own_tests: list[Outcome], passed_in_scratch: list[Outcome], old: str = "the old code"
    ) -> Proof:
        work = self.work
        if work.product.only_deletes:
            return _ONLY_DELETES
        targets = self._to_empty(only_added=True) or work.product.users_of_changed_imports
        if not targets:
            paths = work.product.unparsed or [change.path for change in work.product.changes]
            reason = f"no test fails without the change to {first_few(paths, 3)}"
            if work.product.unparsed:
                reason += "; that decides, as it cannot be emptied"
            return Proof("unproved", reason, _WRITE_A_TEST)

        # Old tests must not stand in for a hollow new one, nor for the task's acceptance.
        tests = work.new_tests or (own_tests if work.acceptance_tests else work.all_tests)
        emptied = self.experiments.emptied(targets, tests)
        # If they all passed, what broke is another step of the command.
        if not emptied.broke or emptied.passed == tests:
            return _unnoticed(targets, tests, because=f"passes on {old}, and")
        if not emptied.failed and (work.new_tests or emptied.did_not_build):
            return _cannot_be_emptied(targets, emptied)
        noticed = emptied.failed or emptied.not_run[:1]
        known_good = {test.id for test in passed_in_scratch}
        witness = next((test for test in noticed if test.id in known_good), None)
        witness = witness or self._passing_in_scratch(noticed)
        reason = f"no test was red before, but {witness.id} fails with {_names(targets)} emptied"
        return Proof("exercised", reason)

    def _to_empty(self, *, only_added: bool) -> list[Definition]:
        """With `only_added`, old functions must not be noticed in the place of new ones."""
        product = self.work.product
        definitions = product.functions
        # A declared class is mostly its fields, even if it also says how it is printed.
        if all(function.short_name in ("__repr__", "__str__") for function in definitions):
            definitions = [*definitions, *product.constants]
        added = list(filter(product.is_added, definitions))
        return added if only_added and added else definitions

    def _passing_in_scratch(self, tests: list[Outcome]) -> Outcome:
        control = self.experiments.control(tests)
        if not control.passed:
            raise _UnfitCheckout(
                f"{_ids(tests)} does not pass in a scratch checkout (see {control.log})"
            )
        return control.passed[0]


def _unnoticed(targets: list[Definition], tests: list[Outcome], because: str) -> Proof:
    verb = "calls" if targets[0].is_function else "depends on"
    which = _ids(tests) if len(tests) <= 3 else f"each of {len(tests)} tests"
    return Proof(
        "unproved",
        reason=f"{which} {because} with {_names(targets)} emptied",
        advice=f"Write a test that {verb} {_place(targets[0])} with no "
        "mock, and asserts an exact result that the old code did not give",
    )


def _cannot_be_emptied(targets: list[Definition], emptied: Observed) -> Proof:
    reason = f"with {_names(targets)} emptied the tests cannot start (see {emptied.log})"
    return Proof("unknown", reason=reason)


def _ids(tests: Sequence[Outcome]) -> str:
    return first_few([test.id for test in tests], 3)


def _place(definition: Definition) -> str:
    if definition.source.path in definition.label:
        return definition.label
    return f"{definition.label} in {definition.source.path}"


def _names(definitions: Sequence[Definition]) -> str:
    return first_few(list(dict.fromkeys(one.label for one in definitions)))
