"""Grade work whose tests were red before it: are they red when its code is emptied, too?"""

import re
from dataclasses import replace

from relay.gate.proof import sentences
from relay.gate.proof.experiments import Experiments
from relay.gate.proof.noticing import Witness, empty_the_work, find_witness
from relay.gate.proof.placeholders import placeholder
from relay.gate.proof.targets import has_a_route, to_empty
from relay.gate.proof.work import WorkParts
from relay.gate.receipt import Proof
from relay.syntax.definitions import Definition, returned_by
from relay.syntax.source import can_parse
from relay.testing.results import FAILED, Outcome
from relay.wording import first_few

# Each costs a run.
_MOST_EMPTIED_ALONE = 4


def grade(
    work: WorkParts, experiments: Experiments, red: list[Outcome], ran_old_code: list[Outcome]
) -> Proof:
    """Grade by the tests that were `red`, some of which got as far as running the old code."""
    found_it_wrong = [test for test in ran_old_code if not _names_a_new_function(test, work)]
    if not to_empty(work) or (found_it_wrong and not work.product.functions):
        return by_red_alone(work, experiments, red, found_it_wrong)

    targets, emptied = empty_the_work(work, experiments, to_empty(work), red)
    if not found_it_wrong and (unproved := placeholder(work, red)):
        return replace(unproved, is_hollow=not emptied.broke)
    stopped = [test for test in found_it_wrong if test in emptied.not_run]
    if emptied.failed or (stopped and emptied.broke and not emptied.did_not_build):
        witness = find_witness(work, experiments, emptied.failed or stopped, targets)
        without = f"{witness.test.id} fails without the change"
        if has_a_route(work) and (unchecked := _unchecked_result(experiments, witness, red)):
            return Proof("unknown", f"{without}, but passes with {unchecked.label} emptied")
        return Proof("proved", f"{without}, and with {witness.emptied} emptied")
    if found_it_wrong and not emptied.broke:
        return _by_reaching_the_code(work, experiments, found_it_wrong, targets)
    may_test_the_rest = found_it_wrong or not any(can_parse(test.file) for test in red)
    if work.product.unparsed and may_test_the_rest:
        return by_red_alone(work, experiments, red, found_it_wrong)
    if emptied.broke and emptied.not_run:
        return sentences.cannot_be_emptied(targets, emptied)
    return sentences.unnoticed(targets, red, because="fails on the old code, but passes")


def by_red_alone(
    work: WorkParts, experiments: Experiments, red: list[Outcome], found_it_wrong: list[Outcome]
) -> Proof:
    """Grade work in which nothing can be emptied."""
    why = "no function changed"
    if unparsed := work.product.unparsed:
        why = f"{first_few(unparsed, 2)} cannot be emptied"
    witness = experiments.control(found_it_wrong or red).passed[0]
    if found_it_wrong:
        what = "fails"
    elif witness.result == FAILED:
        what = "only misses a name"
    else:
        what = "only fails to compile or load"
    reason = f"{witness.id} {what} without the change; nothing more was checked, as {why}"
    return Proof("proved", reason)


def _names_a_new_function(test: Outcome, work: WorkParts) -> bool:
    """A test that names one fails on the old code for that alone, whatever its error says."""
    new_names = {function.short_name for function in work.product.added_functions}
    return not new_names.isdisjoint(re.findall(r"\w+", work.code_of([test])))


def _unchecked_result(
    experiments: Experiments, witness: Witness, tests: list[Outcome]
) -> Definition | None:
    """Return a function that the witness runs, and whose result none of the tests checks.

    Behind a route, one that only wraps the answer would otherwise vouch for those that make it.
    """
    if len(witness.ran) > 1:
        for function in list(filter(returned_by, witness.ran))[:_MOST_EMPTIED_ALONE]:
            if not experiments.emptied([function], tests).broke:
                return function
    return None


def _by_reaching_the_code(
    work: WorkParts, experiments: Experiments, tests: list[Outcome], targets: list[Definition]
) -> Proof:
    """Grade tests that found the old code wrong, but pass with the targets emptied.

    Doing nothing is the right result at times, as for a guard clause.
    """
    product = work.product
    control = experiments.control(tests, product.functions)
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
    has_another_cause = has_another_cause or (changes_a_constant and not product.added_functions)
    if has_another_cause or trace.functions or not any(map(trace.can_hear, product.functions)):
        return Proof("proved", f"{found}, but passes with the changed functions emptied")
    proof = sentences.unnoticed(targets, tests, because="fails on the old code, but passes")
    return replace(proof, is_hollow=not changes_a_constant)
