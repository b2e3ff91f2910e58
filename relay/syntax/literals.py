"""The numbers and strings that are written out in code."""

from __future__ import annotations

import ast
import warnings
from typing import TYPE_CHECKING

from relay.syntax.source import child, is_prose, text, walk

if TYPE_CHECKING:
    from tree_sitter import Node

Literal = float | str

CALLS = ("call", "call_expression", "new_expression")
LISTS = ("list", "tuple", "set", "array")
_NUMBERS = ("integer", "float", "number")
_STRINGS = ("string", "template_string")
_PLACEHOLDERS = ("interpolation", "template_substitution")
_VARIABLES = ("identifier", "this", "shorthand_property_identifier")


def literals_in(top: Node) -> set[Literal]:
    """True, false and null are left out: nearly any test and any function has them."""
    found: set[Literal] = set()
    for node in walk(top, is_prose):
        if node.is_named and (value := _value_of(node)) is not None:
            found.add(value)
    return found


def is_constant(top: Node) -> bool:
    """Whether an expression depends on no variable, as `-1`, `[1, 2]` or `Decimal("1.5")`."""
    for node in walk(top, _names_no_value):
        if node.type in _VARIABLES and text(node) != "undefined" and not text(node).isupper():
            return False
    return True


def _names_no_value(node: Node) -> bool:
    """Whether it is the plain name of a function that is called, or of a keyword argument."""
    parent = node.parent
    if parent is None or node.type != "identifier":
        return False
    return node == child(parent, "function", "constructor", "name")


def _value_of(node: Node) -> Literal | None:
    if node.type in _NUMBERS:
        return _number(node)
    if node.type in _STRINGS and not any(part.type in _PLACEHOLDERS for part in node.children):
        return _string(text(node))
    return None


def _number(node: Node) -> float | None:
    written = text(node).removesuffix("n")
    try:
        value = float(int(written, 0) if written[:2] in ("0x", "0b", "0o") else written)
    except (ValueError, OverflowError):
        return None
    if node.parent and text(node.parent) == f"-{text(node)}":
        return -value
    return value


def _string(written: str) -> str:
    # JavaScript's quotes and escapes are near enough to Python's.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return str(ast.literal_eval(written))
        except (ValueError, SyntaxError):
            return written.strip("`'\"")
