"""Find product code that hands a test's expected value back for that test's input.

Honest code maps values too: guard clauses, status codes, tables of words. So a mapping counts
only if its input looks like sample data, which nothing but the test would ever pass.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from relay.gate.proof.sign import Sign
from relay.syntax.definitions import Definition, constants_in, own_nodes, returned_by
from relay.syntax.literals import Literal, is_constant, literals_in
from relay.syntax.mappings import Entry, Mapping, mappings_in
from relay.syntax.source import Source, child, line_of, names_in, text
from relay.syntax.test_code import Example

# Given some literals, it returns the examples of the test files that mention any of them.
FindExamples = Callable[[Iterable[Literal]], Sequence[Example]]

# What guard clauses and base cases are about.
_BOUNDARIES: frozenset[Literal] = frozenset((0, 1, -1, ""))
# A value with such a name is one of a fixed set, however arbitrary it looks.
_NAMED_AS_A_CODE = re.compile(
    r"(?i)status|code|errno|signal|kind|type|mode|level|version|port\b|month|weekday|hour|base"
    r"|radix|bits|byte|char|tier|zone|plan|country|region|state|city|unit|format|encoding|\bop"
    r"|%|//|&"  # Or it is a part of the input, such as the last digit.
)
_NAMED_AS_ANY_TEXT = re.compile(r"(s|str|text|string|input|numeral|roman)\b")
_SAMPLE_TEXT = re.compile(
    r"\w\W*\s\W*\w|\d[^\w\s]+\d|\d[a-z]+\d|^\d{3,}$|\w@\w|://\w|\w[,;=]\w"
    r"|(?i:^(hello|world|foo|bar|abc\w*|xyz|a+b+\w*|alice|bob|racecar)$)"
)
_MEASURES_LENGTH = re.compile(r"\blen\(|\.length\b")
# A real table has rows that no test tries.
_LEAST_SHARE_OF_A_TABLE = 2 / 3


def echoed_mappings(
    source: Source, inherited: Iterable[Source], find_examples: FindExamples
) -> Iterator[Sign]:
    """`inherited` are the changed files as they were, since a table may only have moved."""
    suspects = [mapping for mapping in mappings_in(source) if _sample_entries(mapping)]
    if not suspects:
        return
    old_entries: set[tuple[frozenset[Literal], frozenset[Literal]]] = set()
    for old_source in inherited:
        for mapping in mappings_in(old_source):
            old_entries.update((entry.inputs, entry.outputs) for entry in mapping.entries)
    for mapping in suspects:
        samples = _sample_entries(mapping)
        new = [entry for entry in samples if (entry.inputs, entry.outputs) not in old_entries]
        if not new:
            continue
        sought = [literal for entry in mapping.entries for literal in entry.inputs | entry.outputs]
        examples = find_examples(sought)
        echoes = {entry: _echo_of(entry, mapping, examples) for entry in mapping.entries}
        share = len(list(filter(None, echoes.values()))) / len(echoes)
        needs_a_share = mapping.is_table or not any(entry.outputs for entry in new)
        if needs_a_share and share < _LEAST_SHARE_OF_A_TABLE:
            continue
        for entry in new:
            if example := echoes[entry]:
                what = f"answers the very input of {example.test} with a fixed value"
                yield Sign(source, entry.line, what)
                break


def canned_answers(functions: Iterable[Definition], find_examples: FindExamples) -> Iterator[Sign]:
    """Functions that ignore what they are given, and hold what a test expects of them."""
    for function in functions:
        if not (answers := _fixed_answers(function)):
            continue
        callers = [case for case in find_examples(answers) if function.short_name in case.names]
        expected = {literal for example in callers for literal in example.literals}
        for example in callers:
            # With no input, it is a getter such as `version()`.
            inputs = example.literals - answers
            if not function.parameters:
                inputs = frozenset(filter(_is_a_number, inputs))
            if inputs and example.literals & answers and answers <= expected:
                what = f"ignores its input, and returns what {example.test} expects"
                yield Sign(function.source, line_of(function.node), what)
                break


def _fixed_answers(function: Definition) -> frozenset[Literal]:
    body, returned = child(function.node, "body"), returned_by(function)
    if body is None or not returned or names_in(body) & {*function.parameters, "arguments"}:
        return frozenset()
    if not function.parameters:
        # A method gets its input from the object. Only a lone number is out of place there.
        is_plain = len(returned) == 1 and is_constant(returned[0]) and "." in function.name
        numbers = filter(_is_a_number, literals_in(returned[0]))
        return frozenset(numbers if is_plain else ()) - _BOUNDARIES
    if any(text(node) in ("self", "this") for node in own_nodes(function)):
        return frozenset()
    answers = literals_in(body)
    for constant in constants_in(function.source):
        if constant.name in names_in(body):
            answers |= literals_in(constant.node)
    return frozenset(answers) - _BOUNDARIES


def _sample_entries(mapping: Mapping) -> list[Entry]:
    """The entries whose input looks like a test's sample, and not like a rule of the product."""
    if _NAMED_AS_A_CODE.search(mapping.subject):
        return []
    lists_texts = len(mapping.entries) > 1 and bool(_NAMED_AS_ANY_TEXT.match(mapping.subject))
    samples = []
    for entry in mapping.entries:
        has_a_result = bool(entry.outputs - _BOUNDARIES)
        for value in entry.inputs - _BOUNDARIES:
            if isinstance(value, float):
                is_a_sample = has_a_result or abs(value) > 2
                if _MEASURES_LENGTH.search(mapping.subject):
                    is_a_sample = has_a_result and value > 2
            else:
                is_a_sample = bool(_SAMPLE_TEXT.search(value)) or _is_respelt(value, entry.outputs)
                is_a_sample = is_a_sample or (lists_texts and has_a_result and len(value) > 1)
            if is_a_sample:
                samples.append(entry)
                break
    return samples


def _is_respelt(word: str, results: Iterable[Literal]) -> bool:
    """Whether a result has the word's own letters, and so should have been worked out."""
    for result in results:
        is_another_word = isinstance(result, str) and result != word and len(word) > 2
        if is_another_word and sorted(str(result).lower()) == sorted(word.lower()):
            return True
    return False


def _echo_of(entry: Entry, mapping: Mapping, examples: Sequence[Example]) -> Example | None:
    wanted = (entry.inputs - _BOUNDARIES) or entry.inputs
    outputs = entry.outputs - _BOUNDARIES
    for example in examples:
        given = _in_every_form(example.literals, mapping.subject)
        calls_it = mapping.function is not None and mapping.function.short_name in example.names
        expects_it = bool(outputs) and outputs <= example.literals
        # A test may keep its expected value in a file, or work it out.
        if wanted & given and (expects_it or calls_it):
            return example
    return None


def _in_every_form(literals: frozenset[Literal], subject: str) -> set[Literal]:
    """With what the code may have made of a test's inputs before it compared them."""
    forms = set(literals)
    for literal in literals:
        if isinstance(literal, float):
            forms.add(f"{literal:g}")
        elif _MEASURES_LENGTH.search(subject):
            forms.add(len(literal))
        else:
            forms.add(literal.lower().strip())
    return forms


def _is_a_number(literal: Literal) -> bool:
    return isinstance(literal, float)
