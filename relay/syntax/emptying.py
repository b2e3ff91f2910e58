"""Make functions do nothing, to see whether a test notices.

The old text stays, behind an early exit. So a test that only searches the source notices nothing,
and a generator is still a generator.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from relay.syntax.definitions import Definition, own_nodes
from relay.syntax.neutral_values import neutral_value
from relay.syntax.source import Source, child, parts, text

if TYPE_CHECKING:
    from tree_sitter import Node

# Some text to put into the file, and the offset at which it goes.
_Insertion = tuple[int, str]

# Compilers and linters take code after a plain `return` for a mistake.
_ALWAYS = "Math.PI"


def emptied(source: Source, definitions: Sequence[Definition], *, loudly: bool = False) -> bytes:
    """The file with each function returning a neutral value at once, and each constant neutral.

    With `loudly`, a function raises an error, and a constant is an object of no use.
    """
    insertions: list[_Insertion] = []
    for definition in definitions:
        if source.is_python:
            insertions += _in_python(definition, loudly)
        else:
            insertions += _in_javascript(definition, loudly)
    content = source.content
    for offset, inserted in sorted(insertions, reverse=True):
        content = content[:offset] + inserted.encode() + content[offset:]
    return unchecked(source, content)


def unchecked(source: Source, content: bytes) -> bytes:
    """Altered content, marked so that a linter or compiler does not keep the tests from running."""
    if source.is_python:  # Ruff reads flake8's comment too.
        return content + b"\n\n# mypy: ignore-errors\n# flake8: noqa\n"
    if source.is_typescript and not content.startswith(b"#!"):
        return b"// @ts-nocheck\n" + content
    return content


def _in_python(definition: Definition, loudly: bool) -> list[_Insertion]:
    node, content = definition.node, definition.source.content
    value = "object()" if loudly else neutral_value(definition)
    if node.type == "class_definition":
        return [(len(content), f"\n{definition.name} = {value}\n")]
    if not definition.is_function:
        return _around(node, f"{value} if True else (", ")")
    if (body := child(node, "body")) is None:
        return []
    if node.type == "lambda":
        return _around(body, f"{'1 / 0' if loudly else value} if True else (", ")")

    statement = "raise RuntimeError('emptied')" if loudly else _python_return(definition)
    # After the docstring, which a program may use as its help.
    first = (parts(body) or body.named_children or [body])[0]
    before = content[content.rfind(b"\n", 0, first.start_byte) + 1 : first.start_byte]
    if before.strip():  # As in `def fee(days): return 0`.
        return [(first.start_byte, f"{statement}; ")]
    return [(first.start_byte, f"{statement}\n{before.decode()}")]


def _python_return(function: Definition) -> str:
    is_generator = any(node.type == "yield" for node in own_nodes(function))
    if is_generator or function.short_name == "__init__":
        return "return"
    return f"return {neutral_value(function)}"


def _in_javascript(definition: Definition, loudly: bool) -> list[_Insertion]:
    node, value = definition.node, neutral_value(definition)
    if loudly:
        value = "(() => { throw new Error('emptied') })()" if definition.is_function else "({})"
    if definition.source.is_typescript:
        value += " as never"  # Which leaves the types that other files see as they were.
    body = child(node, "body") if definition.is_function else node
    if body is None:
        return []
    if body.type != "statement_block":
        return _around(body, f"{_ALWAYS} ? {value} : (", ")")

    offset = body.start_byte + len("{")
    for statement in parts(body):
        if text(statement).startswith("super("):  # A constructor that leaves before it is an error.
            offset = statement.end_byte
    returns_nothing = definition.short_name == "constructor" or text(node).startswith("set ")
    if returns_nothing and not loudly:
        value = ""
    return [(offset, f";if ({_ALWAYS}) return {value};")]


def _around(node: Node, before: str, after: str) -> list[_Insertion]:
    return [(node.start_byte, before), (node.end_byte, after)]
