"""Find the tests of a Python file that an edit of that file seems to have left alone."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from relay.syntax.definitions import with_decorators
from relay.syntax.source import Source, child, names_in, parts, text, walk
from relay.syntax.test_code import tests_in, untouched_tests

if TYPE_CHECKING:
    from tree_sitter import Node

_MAY_OUTLAST_A_TEST = re.compile(
    r"(?<!monkeypatch\.)\b(globals?|vars|del|setattr|exec|eval|reload|patch|modules|environ"
    r"|__dict__|add_marker|autouse)\b"
)
_MAY_BRING_A_FIXTURE = re.compile(r"\*|^\.|\b(conf)?test|fixture|helper")


def unaffected_tests(old: Source, new: Source) -> set[str]:
    """The names of those that read as before, if nothing changed but other tests and imports.

    There are none if a new or edited test looks as if it could change what the others see.
    """
    same = untouched_tests(old, new)
    replaced = [node for name, node in tests_in(old) if name not in same]
    written = [node for name, node in tests_in(new) if name not in same]
    old_names = names_in(old.root)
    for node in new.nodes:
        if node.type == "class_definition" and text(child(node, "name")) not in old_names:
            written.append(with_decorators(node))
    if any(map(_may_outlast_a_test, written)):
        return set()

    old_imports, new_imports = _imports(old), _imports(new)
    for name, origin in _bindings(new_imports) ^ _bindings(old_imports):
        if name in old_names or _MAY_BRING_A_FIXTURE.search(origin):
            return set()
    if _other_lines(old, replaced + old_imports) != _other_lines(new, written + new_imports):
        return set()
    return same


def _may_outlast_a_test(node: Node) -> bool:
    for part in walk(node):
        if not part.type.endswith("assignment") or not (target := child(part, "left")):
            continue
        if any(one.type in ("attribute", "subscript") for one in (target, *parts(target))):
            return True
    return bool(_MAY_OUTLAST_A_TEST.search(text(node)))


def _imports(source: Source) -> list[Node]:
    kinds = ("import_statement", "import_from_statement")
    return [node for node in parts(source.root) if node.type in kinds]


def _bindings(imports: list[Node]) -> set[tuple[str, str]]:
    """Each name that is imported, with where it comes from."""
    found = set()
    for statement in imports:
        module = text(child(statement, "module_name"))
        for item in statement.children_by_field_name("name"):
            name = text(child(item, "alias") or item).partition(".")[0]
            found.add((name, f"{module} {text(item)}"))
        if text(statement).endswith("*"):
            found.add(("", f"{module} *"))
    return found


def _other_lines(source: Source, nodes: list[Node]) -> list[bytes]:
    content = bytearray(source.content)
    for node in nodes:
        content[node.start_byte : node.end_byte] = b" " * (node.end_byte - node.start_byte)
    return [bytes(line) for line in content.split(b"\n") if line.strip()]
