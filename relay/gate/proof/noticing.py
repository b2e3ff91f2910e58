"""Empty the work's code, and find a test that notices."""

from dataclasses import dataclass

from relay.gate.proof import sentences
from relay.gate.proof.experiments import Experiments, Observed
from relay.gate.proof.targets import beyond_set_up
from relay.gate.proof.work import WorkParts
from relay.syntax.definitions import Definition, callbacks_in
from relay.testing.results import Outcome


@dataclass(frozen=True)
class Witness:
    """A test that passes on the work, and noticed the emptied code."""

    test: Outcome
    # The emptied functions that it runs.
    ran: list[Definition]
    # How a sentence names what it noticed.
    emptied: str


def empty_the_work(
    work: WorkParts, experiments: Experiments, targets: list[Definition], tests: list[Outcome]
) -> tuple[list[Definition], Observed]:
    """Run the tests with the targets emptied. Return what was emptied in the end, and the result.

    A function of the set-up, such as one that registers routes, must not vouch for what it sets
    up. So if one was emptied, the tests run again with it whole and the rest emptied.
    """
    emptied = experiments.emptied(targets, tests)
    noticed = emptied.failed or emptied.not_run[:1]
    is_in_functions = any(one.is_function for one in targets)
    if not (emptied.broke and noticed and is_in_functions) or emptied.did_not_build:
        return targets, emptied
    trace = _control(work, experiments, noticed, targets).trace
    if trace.in_set_up.isdisjoint(targets):
        return targets, emptied
    rest = beyond_set_up(work, targets, trace.in_set_up)
    # A test that runs nothing more may well assert on what its set-up made.
    if not rest or (emptied.failed and trace.functions.isdisjoint(rest)):
        return targets, emptied
    return rest, experiments.emptied(rest, tests)


def find_witness(
    work: WorkParts, experiments: Experiments, noticed: list[Outcome], targets: list[Definition]
) -> Witness:
    """Run the tests that noticed on the work itself, and return the first that passes there."""
    control = _control(work, experiments, noticed, targets)
    test, trace = control.passed[0], control.trace
    if all(one.is_function for one in targets) and trace.functions.isdisjoint(targets):
        experiments.probes_miss_some = True
    return Witness(
        test,
        ran=[one for one in targets if one in trace.run_by(test)],
        emptied=sentences.emptied_for(test, targets, trace, or_else="the changed code"),
    )


def _control(
    work: WorkParts, experiments: Experiments, tests: list[Outcome], targets: list[Definition]
) -> Observed:
    """Run some tests on the work, with probes. To ask for the same run again costs nothing."""
    functions = [one for one in (*work.product.functions, *targets) if one.is_function]
    for function in work.product.functions:
        functions += callbacks_in(function)
    return experiments.control(tests, list(dict.fromkeys(functions)))
