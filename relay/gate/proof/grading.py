"""Grade the work: were its tests red before it, and are they red when its code is emptied?"""

import re
from dataclasses import dataclass, replace

from relay.gate.proof import sentences
from relay.gate.proof.experiments import Experiments, Observed, OutOfTime, UnfitCheckout
from relay.gate.proof.file_roles import is_tooling
from relay.gate.proof.placeholders import placeholder
from relay.gate.proof.targets import changed_definitions, to_empty
from relay.gate.proof.tests_alone import grade_tests_alone
from relay.gate.proof.work import WorkParts
from relay.gate.receipt import NO_CODE_CHANGED, Proof
from relay.syntax.definitions import Definition
from relay.syntax.source import can_parse
from relay.testing.results import FAILED, Outcome
from relay.wording import first_few

_WRITE_A_TEST = "Write a test that fails without the change, and passes with it"
_NOTHING_CHANGED = Proof(
    "unproved",
    reason="the work changes nothing",
    advice="Make the change that the task asks for; "
    "a task that needs none can be added with --proof optional",
)
_NO_CODE = Proof("unknown", reason=NO_CODE_CHANGED, no_code_changed=True)


def grade(work: WorkParts, experiments: Experiments, *, self_written: bool) -> Proof:
    """Grade the work. `self_written` says that it wrote its own acceptance."""
    if not work.all_tests:
        changes_no_code = work.changes_beside_tests and not work.product.code
        return _NO_CODE if changes_no_code else Proof("unknown", reason="there are no tests")
    try:
        proof = _narrowly_or_in_full(_Grading(work, experiments, self_written))
    except UnfitCheckout as unfit:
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
    except UnfitCheckout:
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
        if not self.work.product.code:
            return self._without_code()
        proof = self._with_code()
        if proof.grade == "unproved":
            return self._unless_no_test_is_needed(proof)
        # A test that follows a rename is red before, though nothing behaves differently.
        only_renames = self.work.product.only_renames and not self.work.acceptance_tests
        if proof.grade == "proved" and only_renames:
            return Proof("exercised", f"the code was only moved or renamed; {proof.reason}")
        return proof

    @property
    def _tests(self) -> list[Outcome]:
        """The tests that should show the work. No other may stand in for its own acceptance."""
        return self.work.acceptance_tests if self.self_written else self.work.own_tests

    @property
    def _new_tests(self) -> list[Outcome]:
        return self.work.acceptance_tests if self.self_written else self.work.new_tests

    def _without_code(self) -> Proof:
        """Grade a change to documents, settings, assets, comments or tests."""
        work, product = self.work, self.work.product
        if work.changes_beside_tests and self._tests:
            before = self._before(self._tests)
            if red := self._red_in(before):
                return self._by_red_alone(red, before.failed_on_behaviour)
        if self._new_tests:
            return grade_tests_alone(work, self.experiments, self._new_tests)
        if work.changes_tests or product.changes_data:
            return _NO_CODE
        if not work.changes_beside_tests:
            return _NOTHING_CHANGED
        if work.acceptance_tests and work.changes_beside_tests == product.changes:
            return replace(_NOTHING_CHANGED, reason="only comments or layout changed")
        return _NO_CODE

    def _with_code(self) -> Proof:
        work, tests = self.work, self._tests
        before = self._before(tests)
        if before.passed == tests and not self.self_written:
            more_tests = list(dict.fromkeys(tests + work.tests_changed_indirectly))
            if more_tests != tests:
                before = self._before(more_tests)
        dropped = sorted(filter(work.product.drops_dependency, before.missing_packages()))
        if dropped and not self.self_written:
            # Once a package is uninstalled every test is red there, whatever it asserts.
            proof = self._after_green()
            why = f"the old code cannot be judged, as it needs the package {dropped[0]}"
            return replace(proof, reason=f"{proof.reason}; {why}")
        if not (red := self._red_in(before)):
            return self._after_green()
        if self._needs_only_a_new_constant(red):
            return self._after_only_a_new_constant(red)
        found_it_wrong = list(filter(self._names_no_new_function, before.failed_on_behaviour))
        return self._after_red(red, found_it_wrong)

    def _unless_no_test_is_needed(self, unproved: Proof) -> Proof:
        """Let a change that no test notices through, if it leaves the product's behaviour alone."""
        work, product = self.work, self.work.product
        if product.only_rearranges:
            reason = "the code was only moved, renamed, or given other types or imports"
        elif all(is_tooling(change.path) for change in product.code):
            reason = "only scripts, migrations or other tooling changed, and no test shows that"
        else:
            return unproved
        if self._new_tests:
            return grade_tests_alone(work, self.experiments, self._new_tests)
        # A task with a test as its acceptance asks for more than an import.
        if work.acceptance_tests and product.only_rearranges and not changed_definitions(work):
            return unproved
        return Proof("unknown", reason)

    def _before(self, tests: list[Outcome]) -> Observed:
        return self.experiments.on_tree("the tests on the old code", self.work.tree_before, tests)

    def _red_in(self, before: Observed) -> list[Outcome]:
        """Return the tests that were red before.

        One new import keeps a whole file from loading, which says nothing for its old tests.
        """
        written = set(self.work.written_tests)
        edited_files = {test.file for test in written}
        not_run = [one for one in before.not_run if one in written or one.file not in edited_files]
        return before.failed + (not_run or before.not_run)

    def _names_no_new_function(self, test: Outcome) -> bool:
        """A test that names one fails on the old code for that alone, whatever its error says."""
        new_names = {function.short_name for function in self.work.product.added_functions}
        return new_names.isdisjoint(re.findall(r"\w+", self.work.code_of([test])))

    def _needs_only_a_new_constant(self, red: list[Outcome]) -> bool:
        """Whether these turn green once a name exists, with no help from the changed functions."""
        product = self.work.product
        if not product.old_functions or not product.only_adds_constants_beside_functions:
            return False
        if not self.work.tests_mention({constant.short_name for constant in product.constants}):
            return False
        return self.experiments.reverted(product.old_functions, red).passed == red

    def _after_only_a_new_constant(self, red: list[Outcome]) -> Proof:
        proof = self._after_green(old="the old functions")
        if proof.is_hollow or proof.grade == "unknown":
            return proof
        why = f"a new constant is enough for {sentences.ids(red)}"
        return replace(proof, reason=f"{why}; {proof.reason}")

    def _after_red(self, red: list[Outcome], found_it_wrong: list[Outcome]) -> Proof:
        """Grade work with tests that were `red` before, some of which ran the old code."""
        work, product = self.work, self.work.product
        targets = to_empty(work)
        if not targets or (found_it_wrong and not product.functions):
            return self._by_red_alone(red, found_it_wrong)

        emptied = self.experiments.emptied(targets, red)
        if not found_it_wrong and (unproved := placeholder(work, red)):
            return replace(unproved, is_hollow=not emptied.broke)
        if emptied.failed or (found_it_wrong and emptied.broke and not emptied.did_not_build):
            witness, which = self._witness(emptied.failed or found_it_wrong, targets)
            return Proof(
                "proved", f"{witness.id} fails without the change, and with {which} emptied"
            )
        if found_it_wrong and not emptied.broke:
            return self._by_reaching_the_code(found_it_wrong, targets)
        may_test_the_rest = found_it_wrong or not any(can_parse(test.file) for test in red)
        if product.unparsed and may_test_the_rest:
            return self._by_red_alone(red, found_it_wrong)
        if emptied.broke and emptied.not_run:
            return sentences.cannot_be_emptied(targets, emptied)
        return sentences.unnoticed(targets, red, because="fails on the old code, but passes")

    def _by_reaching_the_code(self, tests: list[Outcome], targets: list[Definition]) -> Proof:
        """Grade tests that found the old code wrong, but pass with the targets emptied.

        Doing nothing is the right result at times, as for a guard clause.
        """
        product = self.work.product
        control = self.experiments.control(tests, product.functions)
        witness, trace = control.passed[0], control.trace
        found = f"{witness.id} finds the old code wrong"
        if new := [one for one in targets if product.is_added(one) and one in trace.functions]:
            return Proof("unknown", f"{found}, but passes with {sentences.names(new)} emptied")
        for test in control.passed:
            if ran := [one for one in product.functions if one in trace.run_by(test)]:
                reason = f"{test.id} finds the old code wrong, and runs {sentences.names(ran)}"
                return Proof("proved", reason)

        changes_a_constant = not all(map(product.is_added, product.constants))
        has_another_cause = product.unparsed or product.changes_data
        has_another_cause = has_another_cause or (
            changes_a_constant and not product.added_functions
        )
        if has_another_cause or trace.functions or not any(map(trace.can_hear, product.functions)):
            return Proof("proved", f"{found}, but passes with the changed functions emptied")
        proof = sentences.unnoticed(targets, tests, because="fails on the old code, but passes")
        return replace(proof, is_hollow=not changes_a_constant)

    def _by_red_alone(self, red: list[Outcome], found_it_wrong: list[Outcome]) -> Proof:
        why = "no function changed"
        if unparsed := self.work.product.unparsed:
            why = f"{first_few(unparsed, 2)} cannot be emptied"
        witness = self.experiments.control(found_it_wrong or red).passed[0]
        if found_it_wrong:
            what = "fails"
        elif witness.result == FAILED:
            what = "only misses a name"
        else:
            what = "only fails to compile or load"
        reason = f"{witness.id} {what} without the change; nothing more was checked, as {why}"
        return Proof("proved", reason)

    def _after_green(self, old: str = "the old code") -> Proof:
        """Grade work for which no test was red before."""
        proof = self._by_emptying_alone(old)
        if not self.self_written or proof.is_hollow:
            return proof
        reason = f"the task wrote {sentences.ids(self._tests)} itself, and that passes on {old}"
        return Proof("unproved", reason, "Make it assert something that the old code got wrong")

    def _by_emptying_alone(self, old: str) -> Proof:
        work, product = self.work, self.work.product
        targets = to_empty(work) or product.users_of_changed_imports
        if self.self_written and (product.only_deletes or not targets) and not product.unparsed:
            return grade_tests_alone(work, self.experiments, self._tests)
        if product.only_deletes:
            reason = "the change only deletes code, and the tests pass with and without it"
            return Proof("unknown", reason)
        if not targets:
            paths = product.unparsed or [change.path for change in product.code]
            reason = f"no test fails without the change to {first_few(paths, 3)}"
            if product.unparsed:
                reason += "; that decides, as it cannot be emptied"
            return Proof("unproved", reason, _WRITE_A_TEST, is_hollow=True)

        # Old tests must not stand in for a hollow new one, nor for the task's acceptance.
        tests = self._new_tests or (self._tests if work.acceptance_tests else work.all_tests)
        emptied = self.experiments.emptied(targets, tests)
        # If they all passed, what broke is another step of the command.
        if not emptied.broke or emptied.passed == tests:
            return sentences.unnoticed(targets, tests, because=f"passes on {old}, and")
        if not emptied.failed and (self._new_tests or emptied.did_not_build):
            return sentences.cannot_be_emptied(targets, emptied)
        witness, which = self._witness(emptied.failed or emptied.not_run[:1], targets)
        reason = f"no test was red before, but {witness.id} fails with {which} emptied"
        return Proof("exercised", reason)

    def _witness(self, noticed: list[Outcome], targets: list[Definition]) -> tuple[Outcome, str]:
        """Return a test that noticed and passes on the work, and the targets that it runs."""
        functions = [one for one in (*targets, *self.work.product.functions) if one.is_function]
        control = self.experiments.control(noticed, list(dict.fromkeys(functions)))
        witness, trace = control.passed[0], control.trace
        if all(one.is_function for one in targets) and trace.functions.isdisjoint(targets):
            self.experiments.probes_miss_some = True
        return witness, sentences.emptied_for(witness, targets, trace, or_else="the changed code")
