"""The tests that a file defines, and the examples that they try."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from relay.syntax.definitions import ASSIGNMENTS, FUNCTIONS, constants_in, functions_in
from relay.syntax.literals import CALLS, LISTS, Literal, literals_in
from relay.syntax.source import Source, ancestors, child, fingerprint, names_in, parts, text, walk

if TYPE_CHECKING:
    from tree_sitter import Node

_DECLARES_A_TEST = re.compile(r"(it|test|specify|t\.test|tap\.test)(\.(?!each)\w+)*")
_STATEMENTS = ("assert_statement", "expression_statement", "return_statement", "arrow_function")
_TABLES = (*LISTS, "dictionary", "object")
# With more, it is a document or a whole table, in which any two values may meet by chance.
_MOST_LITERALS_IN_AN_EXAMPLE = 40


@dataclass(frozen=True)
class Example:
    """What one assertion, or one row of a table of cases, says.

    `literals` are its inputs and its expected values. `names` are the functions that it may call.
    """

    test: str
    literals: frozenset[Literal]
    names: frozenset[str]


def defines_test(source: Source, name: str) -> bool:
    return any(own_name == name for own_name, _ in _tests_in(source))


def untouched_tests(old: Source, new: Source) -> set[str]:
    """The names of the tests that read as before, and use nothing of the file's that changed."""
    old_tests = {(name, fingerprint(node)) for name, node in _tests_in(old)}
    old_helpers = {helper.own_code for helper in (*functions_in(old), *constants_in(old))}
    changed_helpers = set()
    for helper in (*functions_in(new), *constants_in(new)):
        if helper.own_code not in old_helpers:
            changed_helpers.add(helper.short_name)
    same, different = set(), set()
    for name, node in _tests_in(new):
        uses_a_changed_helper = names_in(node) & (changed_helpers - {name})
        if (name, fingerprint(node)) in old_tests and not uses_a_changed_helper:
            same.add(name)
        else:
            different.add(name)
    return same - different


def examples_in(source: Source) -> Iterator[Example]:
    test_names = {node: name for name, node in _tests_in(source)}
    constants = {constant.name: constant.node for constant in constants_in(source)}
    everything_named = names_in(source.root)
    for node in walk(source.root):
        is_a_row = node.is_named and node.parent is not None and node.parent.type in _TABLES
        is_a_row = is_a_row and node.type in (*_TABLES, *CALLS, "pair")
        if not is_a_row and not _is_a_simple_statement(node):
            continue
        test = next((above for above in (node, *ancestors(node)) if above in test_names), None)
        used = _with_what_it_uses(node, constants | _variables_of(test))
        literals = frozenset(literal for part in used for literal in literals_in(part))
        names = {name for part in used for name in names_in(part)}
        if is_a_row:
            names = names_in(test) if test else everything_named
        if 0 < len(literals) <= _MOST_LITERALS_IN_AN_EXAMPLE:
            place = f"{source.path}::{test_names[test]}" if test else source.path
            yield Example(test=place, literals=literals, names=frozenset(names))


def _tests_in(source: Source) -> Iterator[tuple[str, Node]]:
    """Those whose name is written out. A runner may report others, which loops or classes make."""
    for node in walk(source.root):
        if node.type == "function_definition":
            name, parent = text(child(node, "name")), node.parent
            if name.startswith("test"):
                yield name, parent if parent and parent.type == "decorated_definition" else node
        elif node.type == "call_expression" and (arguments := child(node, "arguments")):
            title = next(iter(parts(arguments)), None)
            if title and _DECLARES_A_TEST.fullmatch(text(child(node, "function"))):
                for literal in literals_in(title):
                    yield str(literal), node


def _is_a_simple_statement(node: Node) -> bool:
    if node.type not in _STATEMENTS:
        return False
    return not any(inner.type in ("block", "statement_block") for inner in walk(node))


def _variables_of(test: Node | None) -> dict[str, Node]:
    variables = {}
    for node in walk(test) if test else ():
        value = child(node, "right", "value")
        if node.type in ASSIGNMENTS and value and value.type not in FUNCTIONS:
            variables[text(child(node, "left", "name"))] = value
    return variables


def _with_what_it_uses(node: Node, variables: dict[str, Node]) -> list[Node]:
    """So that `result = fee(3)` and `assert result == 60` make one example."""
    used = [node]
    for part in used:  # The list grows as variables are found.
        for name in sorted(names_in(part) & variables.keys()):
            if variables[name] not in used and variables[name].type != "class_definition":
                used.append(variables[name])
    return used
