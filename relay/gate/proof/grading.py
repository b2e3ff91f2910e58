"""Grade the work, by what kind it is and by whether its tests were red before it."""

from dataclasses import replace

from relay.gate.proof import green_before, red_before, sentences
from relay.gate.proof.experiments import Experiments, Observed, OutOfTime, UnfitCheckout
from relay.gate.proof.file_roles import is_a_settings_module, is_tooling
from relay.gate.proof.targets import changed_definitions
from relay.gate.proof.tests_alone import grade_tests_alone
from relay.gate.proof.work import WorkParts
from relay.gate.receipt import NO_CODE_CHANGED, Proof
from relay.testing.results import Outcome

_NOTHING_CHANGED = Proof(
    "unproved",
    reason="the work changes nothing",
    advice="Make the change that the task asks for; "
    "a task that needs none can be added with --proof optional",
)
_NO_CODE = Proof("unknown", reason=NO_CODE_CHANGED, no_code_changed=True)


def grade(work: WorkParts, experiments: Experiments) -> Proof:
    if not work.all_tests:
        changes_no_code = work.changes_beside_tests and not work.product.code
        return _NO_CODE if changes_no_code else Proof("unknown", reason="there are no tests")
    try:
        proof = _narrowly_or_in_full(work, experiments)
    except UnfitCheckout as unfit:
        reason = (
            f"{sentences.ids(unfit.tests)} does not pass in a scratch checkout (see {unfit.log}); "
            "name any build in gate.setup, and any ignored files in gate.link"
        )
        return Proof("unknown", reason)
    except OutOfTime:
        reason = f"out of time after {experiments.budget:.3g} seconds; gate.proofSeconds gives more"
        return Proof("unknown", reason)
    if experiments.a_run_hung:
        return replace(proof, reason=f"{proof.reason}; a run that hung counted as failing")
    return proof


def _narrowly_or_in_full(work: WorkParts, experiments: Experiments) -> Proof:
    try:
        return _by_kind_of_work(work, experiments)
    except UnfitCheckout:
        # A test may need others to have run first.
        experiments.narrow = False
        experiments.a_run_hung = False
        return _by_kind_of_work(work, experiments)


def _by_kind_of_work(work: WorkParts, experiments: Experiments) -> Proof:
    if not work.product.code:
        return _without_code(work, experiments)
    proof = _with_code(work, experiments)
    if proof.grade == "unproved" and (reason := _why_no_test_is_needed(work)):
        if work.new_deciding_tests:
            return grade_tests_alone(work, experiments, work.new_deciding_tests)
        return Proof("unknown", reason)
    # A test that follows a rename is red before, though nothing behaves differently.
    if proof.grade == "proved" and work.product.only_renames and not work.acceptance_tests:
        return Proof("exercised", f"the code was only moved or renamed; {proof.reason}")
    return proof


def _without_code(work: WorkParts, experiments: Experiments) -> Proof:
    """Grade a change to documents, settings, assets, comments or tests."""
    if work.changes_beside_tests and work.deciding_tests:
        before = _on_the_old_code(work, experiments, work.deciding_tests)
        if red := _red_in(before, work):
            return red_before.by_red_alone(work, experiments, red, before.failed_on_behaviour)
    if work.new_deciding_tests:
        return grade_tests_alone(work, experiments, work.new_deciding_tests)
    if work.changes_tests or work.product.changes_data:
        return _NO_CODE
    if not work.changes_beside_tests:
        return _NOTHING_CHANGED
    if work.acceptance_tests and work.changes_beside_tests == work.product.changes:
        return replace(_NOTHING_CHANGED, reason="only comments or layout changed")
    return _NO_CODE


def _with_code(work: WorkParts, experiments: Experiments) -> Proof:
    tests = work.deciding_tests
    before = _on_the_old_code(work, experiments, tests)
    if before.passed == tests and not work.wrote_its_acceptance:
        more_tests = list(dict.fromkeys(tests + work.tests_changed_indirectly))
        if more_tests != tests:
            before = _on_the_old_code(work, experiments, more_tests)
    dropped = sorted(filter(work.product.drops_dependency, before.missing_packages()))
    if dropped and not work.wrote_its_acceptance:
        # Once a package is uninstalled every test is red there, whatever it asserts.
        proof = green_before.grade(work, experiments)
        why = f"the old code cannot be judged, as it needs the package {dropped[0]}"
        return replace(proof, reason=f"{proof.reason}; {why}")
    if not (red := _red_in(before, work)):
        return green_before.grade(work, experiments)
    if not _need_only_a_new_constant(red, work, experiments):
        return red_before.grade(work, experiments, red, before.failed_on_behaviour)
    proof = green_before.grade(work, experiments, old="the old functions")
    if proof.is_hollow or proof.grade == "unknown":
        return proof
    why = f"a new constant is enough for {sentences.ids(red)}"
    return replace(proof, reason=f"{why}; {proof.reason}")


def _why_no_test_is_needed(work: WorkParts) -> str:
    """Return why a change to code may go unnoticed by the tests, or "" if it may not."""
    product = work.product
    paths = [change.path for change in product.code]
    if product.only_rearranges:
        # A task with an old test as its acceptance asks for more than an import.
        has_an_old_acceptance = work.acceptance_tests and not work.new_deciding_tests
        if has_an_old_acceptance and not changed_definitions(work):
            return ""
        return "the code was only moved, renamed, or given other types or imports"
    if all(map(is_tooling, paths)):
        return "only scripts, migrations or other tooling changed, and no test shows that"
    if all(map(is_a_settings_module, paths)) and not product.functions:
        return "only settings changed, and no test shows that"
    return ""


def _on_the_old_code(work: WorkParts, experiments: Experiments, tests: list[Outcome]) -> Observed:
    return experiments.on_tree("the tests on the old code", work.tree_before, tests)


def _red_in(before: Observed, work: WorkParts) -> list[Outcome]:
    """Return the tests that were red before.

    One new import keeps a whole file from loading, which says nothing for its old tests.
    """
    written = set(work.written_tests)
    edited_files = {test.file for test in written}
    not_run = [one for one in before.not_run if one in written or one.file not in edited_files]
    return before.failed + (not_run or before.not_run)


def _need_only_a_new_constant(
    red: list[Outcome], work: WorkParts, experiments: Experiments
) -> bool:
    """Whether these turn green once a name exists, with no help from the changed functions."""
    product = work.product
    if not product.old_functions or not product.only_adds_constants_beside_functions:
        return False
    if not work.tests_mention({constant.short_name for constant in product.constants}):
        return False
    return experiments.reverted(product.old_functions, red).passed == red
