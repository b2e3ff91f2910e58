"""The tests that a file defines, and the examples that they try."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from relay.syntax.definitions import (
    FUNCTIONS,
    added_or_changed,
    constants_in,
    definitions_in,
    variables_of,
    with_decorators,
)
from relay.syntax.literals import CALLS, LISTS, Literal, literals_in
from relay.syntax.source import (
    Source,
    ancestors,
    child,
    fingerprint,
    is_a_block,
    names_in,
    parts,
    reads_the_same,
    text,
    walk,
)

if TYPE_CHECKING:
    from tree_sitter import Node

_DECLARES_A_TEST = re.compile(r"(it|test|specify|t\.test|tap\.test)(\.(?!each)\w+)*")
# With a table of cases too, but not with a group or a hook such as `test.beforeEach`.
_DECLARES_ANY_TESTS = re.compile(r"(it|test|specify|t\.test|tap\.test)\b(?!\.(desc|before|after))")
_ASSERTS = re.compile(r"(await |return |self\.|t\.)?(assert|expect|equal|is\(|deep|same)")
_STATEMENTS = ("assert_statement", "expression_statement", "return_statement", "arrow_function")
_TABLES = (*LISTS, "dictionary", "object")
# With more, it is a document or a whole table, in which any two values may meet by chance.
_MOST_LITERALS_IN_AN_EXAMPLE = 40


@dataclass(frozen=True)
class Example:
    """What one assertion, or one row of a table of cases, says.

    `literals` are its inputs and its expected values. `names` are the functions that it may call,
    and `beside` the literals of its whole test.
    """

    test: str
    literals: frozenset[Literal]
    names: frozenset[str]
    is_an_assertion: bool
    beside: frozenset[Literal]


def test_names(source: Source) -> set[str]:
    return {name for name, _ in tests_in(source)}


def untouched_tests(old: Source, new: Source) -> set[str]:
    """The names of the tests that read as before, and use nothing of the file's that changed."""
    old_tests = defaultdict(list)
    for name, node in tests_in(old):
        old_tests[name].append(node)
    helpers = added_or_changed(definitions_in(old), definitions_in(new))
    changed_names = {helper.short_name for helper in helpers}
    same, different = set(), set()
    for name, node in tests_in(new):
        uses_a_changed_helper = (changed_names - {name}) & set(re.findall(r"\w+", text(node)))
        if not uses_a_changed_helper and any(reads_the_same(one, node) for one in old_tests[name]):
            same.add(name)
        else:
            different.add(name)
    return same - different


def changes_more_than_tests(old: Source, new: Source) -> bool:
    """Whether a table, a fixture or anything else changed that an untouched test may rely on."""
    kept = test_names(old) & test_names(new)
    return _code_around(kept, old) != _code_around(kept, new)


def _code_around(names: set[str], source: Source) -> list[tuple[str, ...]]:
    """What the file, and each class or group with one of these tests, has besides tests."""
    tests_and_groups: set[Node] = set()
    enclosing = {source.root}
    for name, node in tests_in(source):
        tests_and_groups.update((node, *ancestors(node)))
        if name in names:
            enclosing.update(ancestors(node))
    pieces = [part for group in source.nodes if group in enclosing for part in parts(group)]
    return [tuple(fingerprint(piece)) for piece in pieces if piece not in tests_and_groups]


def examples_in(source: Source) -> Iterator[Example]:
    name_of_test = {node: name for name, node in tests_in(source)}
    constants = {constant.name: constant.node for constant in constants_in(source)}
    variables = {test: constants | variables_of(test) for test in name_of_test}
    names_in_test = {test: names_in(test) for test in name_of_test}
    literals_in_test = {test: frozenset(literals_in(test)) for test in name_of_test}
    everything_named = names_in(source.root)
    for node in source.nodes:
        is_a_row = node.parent is not None and node.parent.type in _TABLES
        is_a_row = is_a_row and node.type in (*_TABLES, *CALLS, "pair")
        if not is_a_row and not _is_a_simple_statement(node):
            continue
        test = next((above for above in (node, *ancestors(node)) if above in name_of_test), None)
        used = _with_what_it_uses(node, variables[test] if test else constants)
        literals = frozenset(literal for part in used for literal in literals_in(part))
        names = {name for part in used for name in names_in(part)}
        if is_a_row:
            names = names_in_test[test] if test else everything_named
        if 0 < len(literals) <= _MOST_LITERALS_IN_AN_EXAMPLE:
            place = f"{source.path}::{name_of_test[test]}" if test else source.path
            beside = literals_in_test[test] if test else literals
            is_an_assertion = bool(_ASSERTS.match(text(node)))
            yield Example(place, literals, frozenset(names), is_an_assertion, beside)


def tests_in(source: Source) -> Iterator[tuple[str, Node]]:
    """Those whose name is written out. A runner may report others, which loops or classes make."""
    for node in source.nodes:
        if node.type == "function_definition":
            if (name := text(child(node, "name"))).startswith("test"):
                yield name, with_decorators(node)
        elif node.type == "call_expression" and (arguments := child(node, "arguments")):
            title = next(iter(parts(arguments)), None)
            if title and _DECLARES_A_TEST.fullmatch(text(child(node, "function"))):
                for literal in literals_in(title):
                    yield str(literal), node


def test_functions_in(source: Source) -> Iterator[tuple[str, Node]]:
    """Yield the function of each test with the test's name, or with "" if that is computed."""
    names = {node: name for name, node in tests_in(source)}
    for node in source.nodes:
        if node.type == "function_definition" and with_decorators(node) in names:
            yield names[with_decorators(node)], node
        elif node.type == "arguments" and (call := node.parent):
            callbacks = [one for one in parts(node) if one.type in FUNCTIONS]
            if callbacks and _DECLARES_ANY_TESTS.match(text(child(call, "function"))):
                yield names.get(call, ""), callbacks[-1]


def _is_a_simple_statement(node: Node) -> bool:
    if node.type not in _STATEMENTS:
        return False
    return not any(map(is_a_block, walk(node)))


def _with_what_it_uses(node: Node, variables: dict[str, Node]) -> list[Node]:
    """So that `result = fee(3)` and `assert result == 60` make one example."""
    used = [node]
    for part in used:  # The list grows as variables are found.
        for name in sorted(names_in(part) & variables.keys()):
            if variables[name] not in used and variables[name].type != "class_definition":
                used.append(variables[name])
    return used
