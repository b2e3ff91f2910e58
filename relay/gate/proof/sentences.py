"""The parts of a grade's reason that name tests and functions."""

from collections.abc import Sequence

from relay.gate.proof.experiments import Observed
from relay.gate.proof.probes import Trace
from relay.gate.receipt import Proof
from relay.syntax.definitions import Definition
from relay.testing.results import Outcome
from relay.wording import first_few

_TESTS_NAMED = 3


def ids(tests: Sequence[Outcome]) -> str:
    return first_few([test.id for test in tests], _TESTS_NAMED)


def each(tests: Sequence[Outcome]) -> str:
    """Name some tests as the subject of a verb in the singular."""
    if len(tests) == 1:
        return ids(tests)
    return f"each of {ids(tests)}" if len(tests) <= _TESTS_NAMED else f"each of {len(tests)} tests"


def names(definitions: Sequence[Definition]) -> str:
    return first_few(list(dict.fromkeys(one.label for one in definitions)))


def place(definition: Definition) -> str:
    if definition.is_anonymous:
        return definition.label
    return f"{definition.label} in {definition.source.path}"


def emptied_for(test: Outcome, targets: Sequence[Definition], trace: Trace, or_else: str) -> str:
    """Name the targets that a test ran. No probe tells of constants, so those are all named."""
    functions = trace.run_by(test)
    ran = [one for one in targets if one in functions or not one.is_function]
    # A lone target is what the test noticed, whether or not its probe was heard.
    return names(targets if len(targets) == 1 else ran) or or_else


def unnoticed(targets: Sequence[Definition], tests: Sequence[Outcome], because: str) -> Proof:
    """Return the grade of tests that pass although the targets are emptied."""
    verb = "calls" if targets[0].is_function else "depends on"
    return Proof(
        "unproved",
        reason=f"{each(tests)} {because} with {names(targets)} emptied",
        advice=f"Write a test that {verb} {place(targets[0])} with no "
        "mock, and asserts an exact result that the old code did not give",
        is_hollow=True,
    )


def cannot_be_emptied(targets: Sequence[Definition], emptied: Observed) -> Proof:
    reason = f"with {names(targets)} emptied the tests cannot start (see {emptied.log})"
    return Proof("unknown", reason=reason)
