"""The places where code turns one written-out value straight into another."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from relay.syntax.definitions import ASSIGNMENTS, Definition, function_around, functions_in
from relay.syntax.literals import CALLS, LISTS, Literal, is_constant, literals_in
from relay.syntax.source import Source, ancestors, child, line_of, names_in, parts, text, walk

if TYPE_CHECKING:
    from tree_sitter import Node

_COMPARISONS = ("comparison_operator", "binary_expression")
_EQUALS = ("==", "===", "in", "is")
_SEARCHES = ("includes", "has", "startswith", "startsWith", "equals")
_BLOCKS = ("block", "statement_block", "expression_statement", "parenthesized_expression")
_WHAT_IS_LOOKED_UP = r"\s*(?:\[|\.get\()([^\]\n]{1,60})"


@dataclass(frozen=True)
class Entry:
    """Some literals that are looked for, and those that are then the result."""

    line: int
    inputs: frozenset[Literal]
    outputs: frozenset[Literal]
    # Whether all of several inputs must match, as in `total == 1000 and people == 3`.
    is_a_combination: bool = False


@dataclass(frozen=True)
class Mapping:
    """A lookup table, or the branches of a function that compare one thing with literals.

    `subject` is the text of that thing, such as `days` or `response.status`.
    """

    subject: str
    entries: tuple[Entry, ...]
    is_table: bool
    function: Definition | None


def mappings_in(source: Source) -> Iterator[Mapping]:
    functions = functions_in(source)
    branches: dict[tuple[Definition | None, str], list[Entry]] = {}
    for node in source.nodes:
        if (entries := _table_entries(node)) and (subject := _looked_up_by(source, node)):
            function = function_around(node, functions) or _user_of(node, functions)
            yield Mapping(subject, tuple(entries), is_table=True, function=function)
        for subject, entry in _branch_entries(node):
            function = function_around(node, functions)
            # `return size() == 4` asks about the world, and not about an input.
            if node.type != "return_statement" or (function and function.parameters):
                branches.setdefault((function, subject), []).append(entry)
    for (function, subject), entries in branches.items():
        yield Mapping(subject, tuple(entries), is_table=False, function=function)


def _table_entries(node: Node) -> list[Entry]:
    """Those of a dictionary, or of a list of pairs."""
    if node.type not in ("dictionary", "object", "list", "array"):
        return []
    entries = []
    for row in parts(node):
        if row.type not in ("pair", *LISTS) or len(parts(row)) != 2:
            return []
        key, value = parts(row)
        inputs = literals_in(key)
        if key.type == "property_identifier":
            inputs = {text(key)}
        if not is_constant(value):
            return []
        entries.append(_entry(row, inputs, value))
    return entries


def _looked_up_by(source: Source, table: Node) -> str:
    """Empty for a table that is only looped over or passed on."""
    name = _name_of(table)
    pattern, start = rf"\b{re.escape(name)}{_WHAT_IS_LOOKED_UP}", 0
    if not name:
        pattern, start = rf"^\)*{_WHAT_IS_LOOKED_UP}", table.end_byte
    lookup = re.search(pattern, source.content[start:].decode(errors="replace"))
    if lookup is None or lookup[1].startswith(("'", '"')):
        return ""
    return lookup[1]


def _name_of(table: Node) -> str:
    for above in ancestors(table):
        if above.type in ASSIGNMENTS:
            return text(child(above, "left", "name"))
        if above.type not in (*CALLS, "arguments", "argument_list", "as_expression"):
            break
    return ""


def _user_of(table: Node, functions: list[Definition]) -> Definition | None:
    name = _name_of(table)
    return next((function for function in functions if name in names_in(function.node)), None)


def _branch_entries(node: Node) -> Iterator[tuple[str, Entry]]:
    """For a node that chooses a constant: what it compares, and with which result."""
    condition, outcome = child(node, "condition"), child(node, "consequence")
    if node.type == "conditional_expression":
        outcome, condition = parts(node)[:2]
    elif node.type == "return_statement" and parts(node):  # As in `return year in (1900, 2100)`.
        for subject, compared in _comparisons(parts(node)[0], deep=False):
            for item in parts(compared) if compared.type in LISTS else [compared]:
                yield subject, Entry(line_of(node), frozenset(literals_in(item)), frozenset())
    elif node.type in ("switch_case", "case_clause") and len(parts(node)) > 1:
        pattern, outcome = parts(node)[:2]
        switch = list(ancestors(node))[1]
        if result := _constant_result(outcome):
            subject = text(child(switch, "value", "subject")).strip("()")
            yield subject, _entry(node, literals_in(pattern), result)

    if condition and outcome:
        yield from _condition_entries(condition, outcome)


def _condition_entries(condition: Node, outcome: Node) -> Iterator[tuple[str, Entry]]:
    comparisons = list(_comparisons(condition, deep=True))
    inputs = {literal for _, compared in comparisons for literal in literals_in(compared)}
    subject = ", ".join(dict.fromkeys(subject for subject, _ in comparisons))
    offers_a_choice = any(node.type in ("or", "||", *LISTS) for node in walk(condition))
    is_a_combination = len(comparisons) > 1 and len(inputs) > 1 and not offers_a_choice
    if inputs and (result := _constant_result(outcome)):
        yield subject, replace(_entry(condition, inputs, result), is_a_combination=is_a_combination)
    elif is_a_combination and not any(node.type in ("raise", "throw") for node in walk(outcome)):
        yield subject, Entry(line_of(condition), frozenset(inputs), frozenset(), is_a_combination)


def _comparisons(top: Node, *, deep: bool) -> Iterator[tuple[str, Node]]:
    """Each test for equality with a constant: the text of what is tested, and the constant."""
    for node in walk(top) if deep else [top]:
        sides: list[Node] = []
        if node.type in _COMPARISONS and any(part.type in _EQUALS for part in node.children):
            sides = parts(node)
        elif node.type in CALLS and (method := child(node, "function")):
            owner, arguments = child(method, "object"), child(node, "arguments")
            if owner and arguments and text(child(method, "property", "attribute")) in _SEARCHES:
                sides = [owner, *parts(arguments)]
        constants = [side for side in sides if is_constant(side)]
        if len(sides) == 2 and len(constants) == 1:
            sides.remove(constants[0])
            yield text(sides[0]), constants[0]


def _constant_result(outcome: Node) -> Node | None:
    """The constant that a branch returns, assigns or is, if it does nothing else first."""
    while outcome.type in (*_BLOCKS, "return_statement") and parts(outcome):
        outcome = parts(outcome)[0]
    if outcome.type in ASSIGNMENTS:
        outcome = child(outcome, "right") or outcome
    elif outcome.parent and outcome.parent.type == "expression_statement":
        return None
    is_a_value = not outcome.type.endswith(("statement", "declaration", "block"))
    return outcome if is_a_value and is_constant(outcome) else None


def _entry(place: Node, inputs: set[Literal], result: Node) -> Entry:
    return Entry(line_of(place), frozenset(inputs), frozenset(literals_in(result)))
