"""Tell whether code was only moved, renamed, or given other types and imports."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from relay.syntax.source import Source, child, fingerprint, parts, text

if TYPE_CHECKING:
    from tree_sitter import Node

# Python's `type` is an annotation. The others are TypeScript's, and are gone when the code runs.
_TYPES = (
    "type",
    "->",
    "type_annotation",
    "type_arguments",
    "type_parameters",
    "type_alias_declaration",
    "interface_declaration",
    "ambient_declaration",
)
_IMPORTS = ("import_statement", "import_from_statement", "future_import_statement")
_REQUIRE = re.compile(r"require\([^()]*\)[.\w]*")
_DOTTED_NAME = re.compile(r"\w*([.:]\w+)+")
_DECLARATIONS = ("_definition", "_declaration", "_declarator", "assignment")
# Words that differ with an annotation, an export or an import, though the code does the same.
_IGNORED = (":", "export", "export_statement", "typed_parameter")


def is_rearranged(old: Sequence[Source], new: Sequence[Source]) -> bool:
    """Whether two sets of files have the same statements, but for names, types and imports."""
    renamed = _own_names(old) ^ _own_names(new)
    return _statements(old, renamed) == _statements(new, renamed)


def _own_names(sources: Iterable[Source]) -> set[str]:
    """Return the names of some modules, of their folders, and of what they declare."""
    names = set()
    for source in sources:
        names.update(posixpath.splitext(source.path)[0].split("/"))
        for node in source.nodes:
            if node.type.endswith(_DECLARATIONS):
                names.add(text(child(node, "name", "left")))
    return names


def _statements(sources: Iterable[Source], renamed: set[str]) -> Counter[tuple[str, ...]]:
    found: Counter[tuple[str, ...]] = Counter()
    for source in sources:
        for statement in parts(source.root):
            if not _does_nothing(statement) and not _only_passes_names_on(statement):
                words = fingerprint(statement, skip=_does_nothing)
                found[tuple(_neutral(word, renamed) for word in words if word not in _IGNORED)] += 1
    return found


def _neutral(word: str, renamed: set[str]) -> str:
    """Return a word without what was renamed, also in a text such as "shop.views.refund"."""
    if _DOTTED_NAME.fullmatch(word):
        return ".".join("a name" if part in renamed else part for part in re.split("[.:]", word))
    return "a name" if word in renamed else word.removeprefix("typed_")


def _does_nothing(node: Node) -> bool:
    return node.type in (*_TYPES, *_IMPORTS)


def _only_passes_names_on(statement: Node) -> bool:
    """Whether a statement is a `require`, or an export with no code of its own."""
    if statement.type == "export_statement":
        code = child(statement, "declaration", "value")
        return code is None or _does_nothing(code)
    if text(statement).startswith("__all__"):
        return True
    values = [child(part, "value") for part in parts(statement)]
    return bool(values) and all(_REQUIRE.fullmatch(text(value)) for value in values)
