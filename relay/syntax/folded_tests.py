"""Tell when several tests were folded into one that does just what they did."""

from __future__ import annotations

from typing import TYPE_CHECKING

from relay.syntax.source import Source, child, fingerprint, is_a_block, parts, text, walk
from relay.syntax.test_code import tests_in

if TYPE_CHECKING:
    from tree_sitter import Node

Steps = tuple[tuple[str, ...], ...]


def folded_tests(old: Source, new: Source, passing: set[str]) -> set[str]:
    """The old tests whose statements all stand in a `passing` test that has no others."""
    bodies = {}
    for name, node in tests_in(old):
        # Two tests of one name cannot be told apart in the results.
        bodies[name] = () if name in bodies else _steps(node)
    folded = set()
    for name, node in tests_in(new):
        if name in passing:
            folded |= _made_of(_steps(node), bodies)
    return folded


def _made_of(steps: Steps, bodies: dict[str, Steps]) -> set[str]:
    longest_first = sorted(bodies.items(), key=lambda item: -len(item[1]))
    names = set()
    while steps:
        fitting = [name for name, body in longest_first if body and steps[: len(body)] == body]
        if not fitting:
            return set()
        names.add(fitting[0])
        steps = steps[len(bodies[fitting[0]]) :]
    return names


def _steps(test: Node) -> Steps:
    """None for a test that has cases or fixtures of its own, or that can end early."""
    function = test
    if test.type == "call_expression":
        function = parts(child(test, "arguments") or test)[-1]
    body, parameters = child(function, "body"), text(child(function, "parameters"))
    if body is None or parameters not in ("()", "(self)", "(t)"):
        return ()
    if any(node.type == "return_statement" for node in walk(body)):
        return ()
    if not is_a_block(body):
        return (tuple(fingerprint(body)),)
    steps = []
    for statement in parts(body):
        is_an_expression = statement.type == "expression_statement"
        steps.append(tuple(fingerprint(parts(statement)[0] if is_an_expression else statement)))
    return tuple(steps)
