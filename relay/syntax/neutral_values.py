"""The value that an emptied function returns: an empty one of the kind that it returned before.

So a test that checks only the type, or loops over the result, notices nothing.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from relay.syntax.definitions import Definition, returned_by, variables_of
from relay.syntax.source import child, text

if TYPE_CHECKING:
    from tree_sitter import Node

# For each value, what says that a result is of its kind: an annotation, a kind of expression, or
# the function that makes it.
_IN_PYTHON = {
    "0": "int integer len sum count",
    "0.0": "float",
    "''": "str string concatenated_string join lower upper strip format",
    "b''": "bytes",
    "False": "bool true false comparison_operator not_operator any all isinstance",
    "[]": "list list_comprehension sorted split",
    "{}": "dict dictionary dictionary_comprehension",
    "set()": "set set_comprehension",
}
_IN_JAVASCRIPT = {
    '""': "string template_string String join toLowerCase toUpperCase trim replace toFixed",
    "false": "boolean true false Boolean includes some every test",
    "[]": "array Array filter map flatMap sort split keys values entries",
    "({})": "object Record fromEntries",
}


def neutral_value(function: Definition) -> str:
    """Of an unknown kind it is false, but not None: `assert fee(3) is not None` must pass."""
    table, unknown = (_IN_PYTHON, "()") if function.source.is_python else (_IN_JAVASCRIPT, "NaN")
    if not function.is_function:
        return unknown
    hints = [_annotation(function)]
    variables = variables_of(function.node)
    for result in reversed(returned_by(function)):
        hints.append(_hint(variables.get(text(result), result)))
    for hint in hints:
        for value, words in table.items():
            if hint in words.split():
                return value
    return unknown


def _annotation(function: Definition) -> str:
    written = text(child(function.node, "return_type")).lstrip(": ")
    if written.endswith("[]"):
        return "array"
    return re.split(r"[\[<]", written)[0]


def _hint(expression: Node) -> str:
    if called := child(expression, "function"):
        return text(called).rpartition(".")[2]
    return expression.type
