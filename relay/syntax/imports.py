"""What a file takes from other modules, and where it uses a name."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from relay.syntax.definitions import ASSIGNMENTS, FUNCTIONS
from relay.syntax.references import ImportedName, imported_names
from relay.syntax.source import Source, ancestors, child, fingerprint, names_in, text, walk

if TYPE_CHECKING:
    from tree_sitter import Node


class Import(NamedTuple):
    """A name that the file uses, and some text that differs when its origin does."""

    name: str
    origin: str


def imports_in(source: Source) -> set[Import]:
    """Return the `imported_names`, and the names that are computed from a `require`."""
    found = {
        Import(one.local.partition(".")[0], f"{one.module} {one.name}")
        for one in imported_names(source)
    }
    return found | {one for node in source.nodes for one in _computed_from_a_require(node)}


def _computed_from_a_require(node: Node) -> Iterator[Import]:
    """Yield the `log` of `log = require("debug")("shop")`, or of `log = require("./a").log`."""
    value = child(node, "right", "value") if node.type in ASSIGNMENTS else None
    if value and text(value).startswith("require("):
        for name in names_in(child(node, "left", "name") or node):
            yield Import(name, " ".join(fingerprint(value)))


def modules_imported(source: Source) -> set[str]:
    """Return the top-level modules that a Python file imports anywhere, other than relatively."""
    return _top_level_modules(imported_names(source))


def modules_always_imported(source: Source) -> set[str]:
    """Return those of the `modules_imported` that are outside any function, `if` or `try`."""
    imports = imported_names(source)
    return _top_level_modules([one for one in imports if one.statement.parent == source.root])


def _top_level_modules(imports: list[ImportedName]) -> set[str]:
    return {one.module.partition(".")[0] for one in imports} - {""}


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
