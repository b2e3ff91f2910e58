"""The names that a source file defines and offers, and its code as a list of words.

Python and JavaScript are parsed. In other languages a definition is known by its keyword.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from relay.syntax.definitions import FUNCTIONS, GIVES_A_NAME
from relay.syntax.references import imported_names
from relay.syntax.source import ancestors, child, parse, text

if TYPE_CHECKING:
    from tree_sitter import Node

_DOCSTRING = rb"\"{3}.*?\"{3}|'{3}.*?'{3}"
_STRING = rb""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`"""
_CODE = rb"[\w$\x80-\xff]+|::|[^\s,;]"
_DECLARED = re.compile(
    rb"^[ \t]*(?:(?:pub(?:\(\w+\))?|public|private|static|final|abstract|async|const)\s+)*"
    rb"(?:func(?:\s*\([^)]*\))?|fn|fun|function|def|class|module|struct|enum|trait|interface|type"
    rb"|const)\s+(?:self\.)?(\w+)|^[ \t]*([A-Z][A-Z_\d]+)\s*=[^=]",
    re.MULTILINE,
)
_TYPES = (
    "class_definition",
    "class_declaration",
    "abstract_class_declaration",
    "interface_declaration",
    "type_alias_declaration",
    "enum_declaration",
)
_SIGNATURES = ("method_signature", "abstract_method_signature")
_EXPORT = re.compile(r"(module\.)?exports\.")


class Word(NamedTuple):
    """A name, a sign or a whole string, and the byte at which it starts."""

    text: str
    start: int


class Defined(NamedTuple):
    """A function, class or constant. `owner` is the class or object that has it, if any."""

    owner: str
    name: str


def words_in(path: str, content: bytes) -> list[Word]:
    """Return a file's code without comments, docstrings, commas and semicolons."""
    comment = rb"#[^\n]*" if path.endswith((".py", ".rb")) else rb"//[^\n]*|/\*.*?\*/"
    found = re.finditer(rb"(?s)%b|%b|(%b|%b)" % (comment, _DOCSTRING, _STRING, _CODE), content)
    return [Word(word[1].decode(errors="replace"), word.start()) for word in found if word[1]]


def defined_names(path: str, content: bytes) -> set[Defined]:
    """Return what a file defines. Fields and variables are left out: they are often data's keys."""
    if source := parse(path, content):
        return {defined for node in source.nodes for defined in _defined_by(node)}
    return {Defined("", b"".join(names).decode()) for names in _DECLARED.findall(content)}


def offered_names(path: str, content: bytes) -> set[str]:
    """Return the names that another file can import from this one, wherever they are defined."""
    names = {defined.name for defined in defined_names(path, content) if not defined.owner}
    if (source := parse(path, content)) is None:
        return names
    if source.is_python:
        return names | {imported.local for imported in imported_names(source)}
    for node in source.nodes:
        if node.type == "export_specifier":
            names.add(text(child(node, "alias", "name")))
        elif node.parent and _is_the_exports(node.parent):
            names.add(text(child(node, "key", "name") or node))
    return names


def _defined_by(node: Node) -> Iterator[Defined]:
    value = child(node, "right", "value") if node.type in GIVES_A_NAME else None
    if value is None and node.type not in (*FUNCTIONS, *_TYPES, *_SIGNATURES):
        return
    target = _EXPORT.sub("", text(child(node, "left", "name", "key", "property")))
    prefix, _, name = target.rpartition(".")
    owner = prefix or _owner(node)
    if value is not None and value.type not in FUNCTIONS:
        is_a_variable = bool(owner) and not name.isupper()
        if is_a_variable or text(value).startswith("require("):
            return
    if name.isidentifier():
        yield Defined(owner, name)


def _owner(node: Node) -> str:
    for above in ancestors(node):
        if above.type in (*FUNCTIONS, *_TYPES, "class", "object") and not _is_the_exports(above):
            return text(child(above, "name")) or above.type
    return ""


def _is_the_exports(node: Node) -> bool:
    if node.type != "object" or node.parent is None:
        return False
    return text(child(node.parent, "left")) == "module.exports"
