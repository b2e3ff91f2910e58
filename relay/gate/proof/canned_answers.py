"""Find functions that hold what a test expects of them, and return it whatever they are given."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from relay.gate.proof.echoes import BOUNDARIES, FindExamples, is_common, is_named_as_a_code
from relay.gate.proof.sign import Sign
from relay.syntax.definitions import (
    Definition,
    constants_in,
    has_alternatives,
    own_nodes,
    returned_by,
    variables_of,
)
from relay.syntax.literals import LISTS, Literal, is_constant, literals_in
from relay.syntax.source import ancestors, child, line_of, names_in, parts, text
from relay.syntax.test_code import Example

if TYPE_CHECKING:
    from tree_sitter import Node

_BRANCHES = ("if_statement", "switch_statement", "match_statement")


def canned_answers(functions: Iterable[Definition], find_examples: FindExamples) -> Iterator[Sign]:
    for function in functions:
        # One of several alternatives may well be a flat rate.
        if has_alternatives(function):
            continue
        sign = _ignores_its_input(function, find_examples) or _copies(function, find_examples)
        if sign:
            yield sign


def _ignores_its_input(function: Definition, find_examples: FindExamples) -> Sign | None:
    if not (answers := _fixed_answers(function)):
        return None
    callers = _callers(function, find_examples(answers))
    expected = {literal for example in callers for literal in example.literals}
    for example in callers:
        # With no input, it is a getter such as `version()`.
        inputs = example.literals - answers
        # An input may also come from an earlier step of the test, or from a fixture.
        is_a_figure = answers == _numbers(answers) and not all(map(is_common, answers))
        if not function.parameters:
            inputs = _numbers(example.beside - answers if is_a_figure else inputs)
        has_an_input = bool(inputs) or (is_a_figure and bool(function.parameters))
        if has_an_input and example.literals & answers and answers <= expected:
            what = f"ignores its input, and returns what {example.test} expects"
            return Sign(function.source, line_of(function.node), what)
    return None


def _fixed_answers(function: Definition) -> frozenset[Literal]:
    body, returned = child(function.node, "body"), returned_by(function)
    if body is None or not returned or names_in(body) & {*function.parameters, "arguments"}:
        return frozenset()
    if not function.parameters:
        # A method gets its input from the object. Only a lone number is out of place there.
        if len(returned) == 1 and is_constant(returned[0]) and "." in function.name:
            return _numbers(literals_in(returned[0])) - BOUNDARIES
        return frozenset()
    if any(text(node) in ("self", "this") for node in own_nodes(function)):
        return frozenset()
    answers = literals_in(body)
    for constant in constants_in(function.source):
        if constant.name in names_in(body):
            answers |= literals_in(constant.node)
    return frozenset(answers) - BOUNDARIES


def _copies(function: Definition, find_examples: FindExamples) -> Sign | None:
    """It looks at its input, but returns an odd figure, and no test gets another out of it."""
    if not function.parameters or is_named_as_a_code(function.short_name):
        return None
    for value in _returned_on_no_condition(function):
        figures = _numbers(literals_in(value))
        if not is_constant(value) or not any(map(_is_an_odd_figure, figures)):
            continue
        callers = _callers(function, find_examples(figures))
        checks = [example for example in callers if example.is_an_assertion]
        if checks and all(figures < example.literals for example in checks):
            what = f"returns the very figure that {checks[0].test} expects"
            return Sign(function.source, line_of(value), what)
    return None


def _returned_on_no_condition(function: Definition) -> Iterator[Node]:
    """The values, and the fields of the values, that no `if` chooses. A fallback is among them."""
    variables = variables_of(function.node)
    for result in returned_by(function):
        if any(above.type in _BRANCHES for above in ancestors(result)):
            continue
        is_compound = result.type in ("dictionary", "object", *LISTS)
        for field in parts(result) if is_compound else [result]:
            value = child(field, "value") or field
            if not is_named_as_a_code(text(field)):
                yield variables.get(text(value), value)


def _is_an_odd_figure(number: Literal) -> bool:
    """As 119.59 or 3950, and unlike a limit, a size in bytes or a time in seconds."""
    size = abs(float(number))
    if len(f"{size:.15g}".replace(".", "").strip("0")) < 3:
        return False
    if not size.is_integer():
        return True
    is_binary = math.log2(size).is_integer() or math.log2(size + 1).is_integer()
    return size > 1000 and size % 60 != 0 and not is_binary


def _callers(function: Definition, examples: Iterable[Example]) -> list[Example]:
    return [example for example in examples if function.short_name in example.names]


def _numbers(literals: Iterable[Literal]) -> frozenset[Literal]:
    return frozenset(literal for literal in literals if isinstance(literal, float))
