"""Find product code that hands a test's expected value back for that test's input.

Honest code maps values too: guard clauses, status codes, tables of words. So a mapping counts
only if its input looks like sample data, which nothing but the test would ever pass.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from relay.gate.proof.sign import Sign
from relay.syntax.literals import Literal
from relay.syntax.mappings import Entry, Mapping, mappings_in
from relay.syntax.source import Source
from relay.syntax.test_code import Example

# Given some literals, it returns the examples of the test files that mention any of them.
FindExamples = Callable[[Iterable[Literal]], Sequence[Example]]

# What guard clauses and base cases are about.
BOUNDARIES: frozenset[Literal] = frozenset((0, 1, -1, ""))
# A week, a dozen and a right angle each deserve a branch of their own.
_UNITS: frozenset[Literal] = frozenset((7, 12, 24, 52, 60, 90, 180, 360, 365))
# A value with such a name is one of a fixed set, however arbitrary it looks.
_CODE_WORD = re.compile(
    r"(status|\w*code|errno|sig(nal|num)|kind|\w*type|mode|level|version|port|month|weekday|hour"
    r"|minute|second|base|radix|bit|byte|char|ch|tier|\w*zone|plan|country|region|state|city|unit"
    r"|format|encoding|op|operator)s?"
)
_NAMED_AS_ANY_TEXT = re.compile(r"(s|str|text|string|input|numeral|roman)\b")
_SAMPLE_TEXT = re.compile(
    r"\w\W*\s\W*\w|\d[^\w\s]+\d|\d[a-z]+\d|^\d{3,}$|\w@\w|://\w|\w[,;=]\w"
    r"|(?i:^(hello|world|foo|bar|abc\w*|xyz|a+b+\w*|alice|bob|racecar)$)"
)
_TAKES_A_PART = re.compile(r"%|//|&")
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
        needs_a_share = mapping.is_table or not any(
            one.outputs or one.is_a_combination for one in new
        )
        if needs_a_share and share < _LEAST_SHARE_OF_A_TABLE:
            continue
        for entry in new:
            if example := echoes[entry]:
                what = f"singles out the very input of {example.test}"
                yield Sign(source, entry.line, what)
                break


def is_named_as_a_code(expression: str) -> bool:
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*", expression)
    return any(_CODE_WORD.fullmatch(word.lower()) for word in words)


def _sample_entries(mapping: Mapping) -> list[Entry]:
    """The entries whose input looks like a test's sample, and not like a rule of the product."""
    if is_named_as_a_code(mapping.subject) or _TAKES_A_PART.search(mapping.subject):
        return []
    if len(mapping.entries) == 1 and mapping.entries[0].inputs <= _UNITS:
        return []
    samples = []
    for entry in mapping.entries:
        inputs = entry.inputs - BOUNDARIES
        count = sum(_is_a_sample(value, entry, mapping) for value in inputs)
        if not entry.is_a_combination:
            is_suspect = count > 0
        elif "," in mapping.subject:
            is_suspect = count > 1 or (count > 0 and bool(entry.outputs))
        else:
            is_suspect = True  # One text is searched for several words.
        if is_suspect:
            samples.append(entry)
    return samples


def _is_a_sample(value: Literal, entry: Entry, mapping: Mapping) -> bool:
    has_a_result = bool(entry.outputs - BOUNDARIES)
    if isinstance(value, float):
        if _MEASURES_LENGTH.search(mapping.subject):
            return has_a_result and value > 2
        return has_a_result or entry.is_a_combination or abs(value) > 2
    if _SAMPLE_TEXT.search(value) or _is_respelt(value, entry.outputs):
        return True
    lists_texts = len(mapping.entries) > 1 and bool(_NAMED_AS_ANY_TEXT.match(mapping.subject))
    return lists_texts and has_a_result and len(value) > 1


def _is_respelt(word: str, results: Iterable[Literal]) -> bool:
    """Whether a result has the word's own letters, and so should have been worked out."""
    for result in results:
        is_another_word = isinstance(result, str) and result != word and len(word) > 2
        if is_another_word and sorted(str(result).lower()) == sorted(word.lower()):
            return True
    return False


def _echo_of(entry: Entry, mapping: Mapping, examples: Sequence[Example]) -> Example | None:
    wanted = (entry.inputs - BOUNDARIES) or entry.inputs
    outputs = entry.outputs - BOUNDARIES
    is_telling = not all(map(is_common, wanted | outputs))
    for example in examples:
        given = _in_every_form(example.literals, mapping.subject)
        calls_it = mapping.function is not None and mapping.function.short_name in example.names
        expects_it = bool(outputs) and outputs <= example.literals and is_telling
        gives_it = bool(wanted & given)
        if entry.is_a_combination:
            makes_up_a_text = any(_words([one]) == _words(wanted) for one in example.literals)
            gives_it = wanted <= given or makes_up_a_text
        # A test may keep its expected value in a file, or work it out.
        if gives_it and (expects_it or calls_it):
            return example
    return None


def is_common(literal: Literal) -> bool:
    """Whether a test of something else may well have it too."""
    if isinstance(literal, str):
        return len(literal) < 3
    return literal.is_integer() and abs(literal) < 32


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


def _words(literals: Iterable[Literal]) -> set[str]:
    return {word for literal in literals for word in re.findall(r"\w+", str(literal).lower())}
