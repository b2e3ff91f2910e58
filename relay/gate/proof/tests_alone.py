"""Grade new tests of code that did not change: do they notice when the code they run is emptied?"""

import posixpath
import re

from relay.gate.proof import sentences
from relay.gate.proof.experiments import Experiments
from relay.gate.proof.file_roles import is_code
from relay.gate.proof.probes import Trace
from relay.gate.proof.work import WorkParts
from relay.gate.receipt import Proof
from relay.syntax.definitions import Definition, definitions_in
from relay.syntax.source import can_parse, parse
from relay.testing.results import Outcome
from relay.wording import first_few

_ADVICE = "Call the project's code in the test, with no mock, and assert an exact result"


def grade_tests_alone(work: WorkParts, experiments: Experiments, tests: list[Outcome]) -> Proof:
    """Return `exercised` if one of the tests notices, and `unproved` if none does."""
    paths = [path for path in work.candidate.snapshot.files if work.is_product_file(path)]
    definitions = _definitions(work, paths, tests)
    if not definitions:
        return Proof("unknown", f"the code behind {sentences.ids(tests)} cannot be emptied")
    functions = [one for one in definitions if one.is_function]
    trace = experiments.control(tests, functions).trace if functions else Trace()
    if functions and not any(map(trace.can_hear, functions)):
        return Proof("unknown", f"relay could not trace the code behind {sentences.ids(tests)}")

    # What the set-up runs is left out at first, as even an empty test fails when that breaks.
    in_tests = trace.run_by_any_of(tests) - trace.in_set_up
    used = [one for one in definitions if one in trace.functions or not one.is_function]
    own_words = _words(work.code_of(tests))
    file_words = _words("\n".join(map(work.candidate.project.loose_text, _files(tests))))
    run_by_tests = [one for one in functions if one in in_tests]
    named_by_tests = [one for one in used if one.short_name in own_words and one not in in_tests]
    named_beside = [one for one in used if one.short_name in file_words - own_words]

    proof = Proof(
        "unproved",
        reason=f"{sentences.each(tests)} runs none of the project's code",
        advice=_ADVICE,
        is_hollow=True,
    )
    for targets in filter(None, (run_by_tests, named_by_tests, named_beside)):
        emptied = experiments.emptied(targets, tests, traced=True)
        if noticed := list(filter(emptied.trace.saw_begin, emptied.failed)):
            which = sentences.emptied_for(noticed[0], targets, trace, or_else="the code it runs")
            return Proof("exercised", f"{noticed[0].id} fails with {which} emptied")
        if emptied.passed == tests:
            reason = f"{sentences.each(tests)} passes with {sentences.names(targets)} emptied"
            if targets is not named_beside:
                proof = Proof("unproved", reason, _ADVICE, is_hollow=True)
        elif targets is not named_beside:
            return sentences.cannot_be_emptied(targets, emptied)
    if unparsed := [path for path in paths if _is_unparsed_and_named(path, file_words)]:
        return Proof("unknown", f"{first_few(unparsed, 2)} cannot be emptied")
    return proof


def _definitions(work: WorkParts, paths: list[str], tests: list[Outcome]) -> list[Definition]:
    """Return all that the product defines in the language of the tests."""
    languages = {file.endswith(".py") for file in _files(tests) if can_parse(file)}
    definitions = []
    for path in paths:
        if can_parse(path) and is_code(path) and path.endswith(".py") in languages:
            definitions += definitions_in(parse(path, work.candidate.project.raw(path) or b""))
    return definitions


def _is_unparsed_and_named(path: str, words: set[str]) -> bool:
    """Whether a file is code that relay cannot empty, such as a Vue component, and is named."""
    stem, ending = posixpath.splitext(posixpath.basename(path))
    return is_code(path) and not can_parse(path) and _words(stem + ending) <= words


def _files(tests: list[Outcome]) -> list[str]:
    return sorted({test.file for test in tests if test.file})


def _words(code: str) -> set[str]:
    return set(re.findall(r"\w+", code))
