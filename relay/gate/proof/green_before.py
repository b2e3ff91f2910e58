"""Grade work for which no test was red before: does one notice when its code is emptied?"""

from relay.gate.proof import sentences
from relay.gate.proof.experiments import Experiments
from relay.gate.proof.noticing import empty_the_work, find_witness
from relay.gate.proof.targets import to_empty
from relay.gate.proof.tests_alone import grade_tests_alone
from relay.gate.proof.work import WorkParts
from relay.gate.receipt import Proof
from relay.syntax.definitions import Definition
from relay.testing.results import Outcome
from relay.wording import first_few

_WRITE_A_TEST = "Write a test that fails without the change, and passes with it"


def grade(work: WorkParts, experiments: Experiments, old: str = "the old code") -> Proof:
    """`old` names what the tests passed on."""
    proof = _by_emptying(work, experiments, old)
    if not work.wrote_its_acceptance or proof.is_hollow:
        return proof
    # Beside the removal of dead code, a test has nothing to be red about.
    if work.product.only_deletes and proof.grade == "exercised":
        return proof
    acceptance = sentences.ids(work.acceptance_tests)
    if set(work.acceptance_tests) <= set(work.written_tests):
        reason = f"the task wrote {acceptance} itself, and that passes on {old}"
    else:
        reason = f"with the task's changes to the tests, {acceptance} passes on {old}"
    return Proof("unproved", reason, "Make it assert something that the old code got wrong")


def _by_emptying(work: WorkParts, experiments: Experiments, old: str) -> Proof:
    product, new_tests = work.product, work.new_deciding_tests
    targets = to_empty(work) or product.users_of_changed_imports
    has_nothing_to_empty = product.only_deletes or (work.wrote_its_acceptance and not targets)
    if new_tests and has_nothing_to_empty and not product.unparsed:
        return grade_tests_alone(work, experiments, new_tests)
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
    if work.acceptance_tests:
        return _by_tests(work, experiments, targets, new_tests or work.deciding_tests, old)
    if new_tests:
        proof = _by_tests(work, experiments, targets, new_tests, old)
        if proof.grade != "unproved" or not _test_other_code(work, experiments, new_tests):
            return proof
    return _by_tests(work, experiments, targets, work.all_tests, old)


def _test_other_code(work: WorkParts, experiments: Experiments, tests: list[Outcome]) -> bool:
    """Whether new tests that miss the change are sound ones of something else."""
    if work.product.added_functions:
        return False
    return grade_tests_alone(work, experiments, tests).grade == "exercised"


def _by_tests(
    work: WorkParts,
    experiments: Experiments,
    targets: list[Definition],
    tests: list[Outcome],
    old: str,
) -> Proof:
    targets, emptied = empty_the_work(work, experiments, targets, tests)
    if not emptied.broke:
        return sentences.unnoticed(targets, tests, because=f"passes on {old}, and")
    if not emptied.failed and (tests == work.new_deciding_tests or emptied.did_not_build):
        return sentences.cannot_be_emptied(targets, emptied)
    witness = find_witness(work, experiments, emptied.failed or emptied.not_run[:1], targets)
    reason = f"no test was red before, but {witness.test.id} fails with {witness.emptied} emptied"
    return Proof("exercised", reason)
