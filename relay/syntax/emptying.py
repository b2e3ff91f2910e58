"""Make functions do nothing, to see whether a test notices.

The old text stays, behind an early exit. So a test that only searches the source notices nothing,
and a generator is still a generator.
"""

from relay.syntax.definitions import Definition, own_nodes
from relay.syntax.inserting import Insertion, around, as_first_statement
from relay.syntax.neutral_values import neutral_value
from relay.syntax.source import Source, child, is_a_block, text

# Compilers and linters take code after a plain `return` for a mistake.
_ALWAYS = "Math.PI"
_RESPONSE_PARAMETERS = {"res", "response"}


def emptying(definition: Definition) -> list[Insertion]:
    """Return the insertions that give a function, or a constant, a neutral value at once."""
    if definition.source.is_python:
        return _in_python(definition)
    return _in_javascript(definition)


def _in_python(definition: Definition) -> list[Insertion]:
    node, source, value = definition.node, definition.source, neutral_value(definition)
    if node.type == "class_definition":
        return [Insertion(len(source.content), f"\n{definition.name} = {value}\n")]
    body = child(node, "body") if definition.is_function else node
    if body is None:
        return []
    if not is_a_block(body):
        return around(body, f"{value} if True else (", ")")
    is_generator = any(inner.type == "yield" for inner in own_nodes(definition))
    if is_generator or definition.short_name == "__init__":
        return as_first_statement(source, body, "return")
    return as_first_statement(source, body, f"return {value}")


def _in_javascript(definition: Definition) -> list[Insertion]:
    node, source, value = definition.node, definition.source, neutral_value(definition)
    if definition.is_function and (responses := definition.parameters & _RESPONSE_PARAMETERS):
        value = f"({_server_error(min(responses), source)}, {value})"
    if source.is_typescript:
        value += " as never"  # Which leaves the types that other files see as they were.
    body = child(node, "body") if definition.is_function else node
    if body is None:
        return []
    if not is_a_block(body):
        return around(body, f"{_ALWAYS} ? {value} : (", ")")
    if definition.short_name == "constructor" or text(node).startswith("set "):
        value = ""
    return as_first_statement(source, body, f"if ({_ALWAYS}) return {value}")


def _server_error(response: str, source: Source) -> str:
    """Return code that answers a request with a 500, as Flask does for an emptied view.

    A Node handler that does nothing never answers, and any test of it would fail by timing out.
    """
    if source.is_typescript:
        response = f"({response} as any)"
    return f"{response}?.writeHead?.(500).end()"
