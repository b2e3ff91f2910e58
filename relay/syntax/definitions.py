"""The functions and constants that a file defines."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from relay.caching import cached_property
from relay.syntax.source import (
    Source,
    ancestors,
    child,
    fingerprint,
    is_a_block,
    line_of,
    names_in,
    parts,
    reads_the_same,
    text,
    walk,
)

if TYPE_CHECKING:
    from tree_sitter import Node

FUNCTIONS = (
    "function_definition",
    "lambda",
    "function_declaration",
    "function_expression",
    "generator_function",
    "generator_function_declaration",
    "arrow_function",
    "method_definition",
)
ASSIGNMENTS = ("assignment", "assignment_expression", "variable_declarator")
GIVES_A_NAME = (*ASSIGNMENTS, "pair", "field_definition", "public_field_definition")
_CLASSES = ("class_definition", "class_declaration", "abstract_class_declaration", "class")
# Those that register a function nowhere.
_PLAIN_DECORATOR = re.compile(r"@[\w.]*(method|property|cache|contextmanager|wraps)\b")
_ANONYMOUS = "(anonymous)"
_WRAPPERS = (
    "expression_statement",
    "export_statement",
    "lexical_declaration",
    "variable_declaration",
    "decorated_definition",
)
_IMPORTS_AND_EXPORTS = (
    "import_statement",
    "import_from_statement",
    "future_import_statement",
    "export_clause",
    "string",  # As in `export { fee } from "./fee"`.
)


@dataclass(frozen=True)
class Definition:
    """A function; or a constant, whose `node` is its value, or a Python class less its methods."""

    source: Source
    name: str
    node: Node

    @property
    def is_function(self) -> bool:
        return self.node.type in FUNCTIONS

    @property
    def short_name(self) -> str:
        """Without the class or the object that it belongs to."""
        return self.name.rpartition(".")[2]

    @property
    def is_anonymous(self) -> bool:
        return self.short_name == _ANONYMOUS

    def contains(self, node: Node) -> bool:
        """Whether a node lies in the definition, or is the name that it is given."""
        named_here = child(self.node.parent or self.node, "left", "name", "key")
        return not {self.node, named_here}.isdisjoint((node, *ancestors(node)))

    def has_the_body_of(self, other: Definition) -> bool:
        own, others = (child(one.node, "body") or one.node for one in (self, other))
        return reads_the_same(own, others)

    def reads_as(self, other: Definition) -> bool:
        """The functions inside it are left out, if they are definitions themselves."""
        own = (self.node, other.node)
        return reads_the_same(
            with_decorators(self.node),
            with_decorators(other.node),
            skip=lambda inner: inner not in own and _stands_alone(inner),
        )

    @property
    def label(self) -> str:
        """How a message names it."""
        if self.is_anonymous:
            return f"the function at {self.source.path}:{line_of(self.node)}"
        return f"`{self.name}`"

    @cached_property
    def parameters(self) -> set[str]:
        """The names of a function's parameters, without `self`."""
        listed = child(self.node, "parameters", "parameter")
        if listed is None:
            return set()
        names = {text(node) for node in walk(listed, _is_type_or_default) if _is_variable(node)}
        return names - {"self", "cls"}


def functions_in(source: Source) -> list[Definition]:
    """A callback is no definition, but a part of the function that it lies in, if there is one."""
    found = []
    for node in source.nodes:
        if _stands_alone(node):
            found.append(Definition(source, _full_name(node), node))
    return found


def callbacks_in(function: Definition) -> list[Definition]:
    """Return the functions with no name that lie directly in a function, as definitions."""
    found = []
    for node in walk(function.node):
        around = next((above for above in ancestors(node) if above.type in FUNCTIONS), None)
        if node.type in FUNCTIONS and node.is_named and around == function.node:
            found.append(Definition(function.source, _full_name(node), node))
    return [one for one in found if one.is_anonymous]


def constants_in(source: Source) -> list[Definition]:
    """What the top of a file gives a name to, apart from functions and imports."""
    found = []
    for node in _top_level(source.root):
        if node.type == "class_definition":
            found.append(Definition(source, text(child(node, "name")), node))
        elif node.type in ASSIGNMENTS and (value := child(node, "right", "value")):
            name = text(child(node, "left", "name"))
            is_plumbing = name in ("__all__", "module.exports") or "require(" in text(value)
            if value.type not in (*FUNCTIONS, "identifier") and not is_plumbing:
                found.append(Definition(source, name, value))
    return found


def definitions_in(source: Source | None) -> list[Definition]:
    if source is None:
        return []
    return functions_in(source) + constants_in(source)


def other_code_in(source: Source | None) -> list[str]:
    """The fingerprint of all but functions, constants, imports and exports.

    What is left is the fields of classes, and what the file does as it loads.
    """
    words: list[str] = []
    for node in _top_level(source.root) if source else ():
        target = child(node, "left", "name") if node.type in ASSIGNMENTS else None
        gives_a_name = target is not None and not target.type.startswith("subscript")
        if not gives_a_name and node.type not in (*FUNCTIONS, *_IMPORTS_AND_EXPORTS):
            words += fingerprint(node, skip=lambda inner: inner.type in FUNCTIONS)
    return words


def names_used_by(definition: Definition) -> set[str]:
    """With the base of a method's class in JavaScript, where a class is no definition."""
    names = names_in(definition.node)
    for above in ancestors(definition.node):
        if above.type in _CLASSES:
            bases = [part for part in parts(above) if part.type == "class_heritage"]
            names.update(*map(names_in, bases))
    return names


def added_or_changed(old: list[Definition], new: list[Definition]) -> list[Definition]:
    namesakes = defaultdict(list)
    for definition in old:
        namesakes[definition.name].append(definition)
    same_text = {(one.name, with_decorators(one.node).text) for one in old}
    changed = []
    for definition in new:
        is_untouched = (definition.name, with_decorators(definition.node).text) in same_text
        if not is_untouched and not any(map(definition.reads_as, namesakes[definition.name])):
            changed.append(definition)
    return changed


def with_decorators(node: Node) -> Node:
    if node.parent and node.parent.type == "decorated_definition":
        return node.parent
    return node


def function_around(node: Node, functions: list[Definition]) -> Definition | None:
    by_node = {function.node: function for function in functions}
    for above in ancestors(node):
        if above in by_node:
            return by_node[above]
    return None


def has_alternatives(function: Definition) -> bool:
    """Whether it is a method of a subclass, or one that another class of its file has too."""
    if "." not in function.name:
        return False
    for above in ancestors(function.node):
        has_a_base = any(part.type in ("argument_list", "class_heritage") for part in parts(above))
        if above.type in _CLASSES and has_a_base:
            return True
    names = [other.short_name for other in functions_in(function.source)]
    return names.count(function.short_name) > 1


def is_called_by_a_framework(function: Definition) -> bool:
    """Whether it may run though no code names it, as a route, an override or a constructor does."""
    name, node = function.short_name, function.node
    if function.is_anonymous or name == "constructor" or name.startswith("__"):
        return True
    if text(node.parent).startswith("export default") or has_alternatives(function):
        return True
    # In both grammars, a function's decorators come just before it.
    before = node.prev_named_sibling
    while before and before.type == "decorator":
        if not _PLAIN_DECORATOR.match(text(before)):
            return True
        before = before.prev_named_sibling
    return False


def own_nodes(function: Definition) -> Iterator[Node]:
    """The nodes of its body, without those of any function inside it."""
    if body := child(function.node, "body"):
        yield from walk(body, lambda node: node.type in FUNCTIONS)


def returned_by(function: Definition) -> list[Node]:
    """Each expression that it can return."""
    body = child(function.node, "body")
    if body and not is_a_block(body):
        return [body]
    values = []
    for node in own_nodes(function):
        if node.type == "return_statement":
            values += parts(node)
    return values


def variables_of(top: Node) -> dict[str, Node]:
    """The last value that each name is given in some code."""
    variables = {}
    for node in walk(top):
        value = child(node, "right", "value")
        if node.type in ASSIGNMENTS and value and value.type not in FUNCTIONS:
            variables[text(child(node, "left", "name"))] = value
    return variables


def _top_level(node: Node) -> Iterator[Node]:
    for part in parts(node):
        if part.type in _WRAPPERS:
            yield from _top_level(part)
        else:
            yield part


def _stands_alone(node: Node) -> bool:
    if node.type not in FUNCTIONS or not node.is_named:
        return False
    return bool(_own_name(node)) or not any(above.type in FUNCTIONS for above in ancestors(node))


def _own_name(node: Node) -> str:
    parent = node.parent
    if parent and parent.type in GIVES_A_NAME and child(parent, "right", "value") == node:
        name = text(child(parent, "left", "name", "key", "property"))
        if name != "module.exports":
            return name.removeprefix("module.").removeprefix("exports.")
    return text(child(node, "name"))


def _full_name(function: Node) -> str:
    names = [_own_name(function) or _ANONYMOUS]
    for above in ancestors(function):
        if above.type in (*_CLASSES, *FUNCTIONS) and (name := _own_name(above)):
            names.insert(0, name)
    return ".".join(names)


def _is_type_or_default(node: Node) -> bool:
    return node.parent is not None and node == child(node.parent, "type", "value", "right")


def _is_variable(node: Node) -> bool:
    return node.type in ("identifier", "shorthand_property_identifier_pattern")
