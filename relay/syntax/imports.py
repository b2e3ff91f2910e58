"""The names that a file imports, and where each comes from."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from relay.syntax.definitions import ASSIGNMENTS
from relay.syntax.source import Source, child, fingerprint, names_in, text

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
