"""The names that a file imports, and where each comes from."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from relay.syntax.definitions import ASSIGNMENTS, FUNCTIONS
from relay.syntax.source import Source, ancestors, child, fingerprint, names_in, text, walk

if TYPE_CHECKING:
    from tree_sitter import Node


class Import(NamedTuple):
    """A name that the file uses, and some text that differs when its origin does."""

    name: str
    origin: str


def imports_in(source: Source) -> set[Import]:
    read = _in_python if source.is_python else _in_javascript
    return {found for node in source.nodes for found in read(node)}


def _in_python(node: Node) -> Iterator[Import]:
    if node.type not in ("import_statement", "import_from_statement"):
        return
    module = text(child(node, "module_name"))
    for item in node.children_by_field_name("name"):
        name = text(child(item, "alias")) or text(item).partition(".")[0]
        yield Import(name, f"{module} {text(child(item, 'name') or item)}")


def _in_javascript(node: Node) -> Iterator[Import]:
    if node.type == "import_statement":
        names, origin = node, child(node, "source")
    elif node.type in ASSIGNMENTS and text(child(node, "right", "value")).startswith("require("):
        names, origin = child(node, "left", "name") or node, child(node, "right", "value")
    else:
        return
    if origin:
        for name in names_in(names):
            yield Import(name, " ".join(fingerprint(origin)))


def uses_of(name: str, source: Source) -> list[Node]:
    """Return each place where a file's code has a name, other than to import or export it."""
    if name.encode() not in source.content:
        return []
    found = []
    for node in source.nodes:
        is_the_name = node.named_child_count == 0 and text(node) == name
        if is_the_name and not any(map(_passes_names_on, ancestors(node))):
            found.append(node)
    return found


def _passes_names_on(node: Node) -> bool:
    if node.type in ASSIGNMENTS:
        value = child(node, "right", "value")
        is_a_list = text(child(node, "left")) in ("__all__", "module.exports")
        has_no_code = value is not None and not any(one.type in FUNCTIONS for one in walk(value))
        return (is_a_list and has_no_code) or text(value).startswith("require(")
    return node.type in ("import_statement", "import_from_statement", "export_clause")
