"""What a JavaScript test file does beside its tests. In one process, that reaches other files."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from relay.syntax.definitions import FUNCTIONS
from relay.syntax.source import Source, child, fingerprint, parts, text

if TYPE_CHECKING:
    from tree_sitter import Node

_GROUP = re.compile(r"(describe|context|suite)(\.\w+)?\(")
_TEST = re.compile(r"(it|test|specify)(\.\w+)?\(")
_ONLY_NAMES_SOMETHING = re.compile(
    r"import\b.*\bfrom\b|function\b|(const|let|var)\b[^=]*= require\("
)


def changes_the_set_up(old: Source, new: Source) -> bool:
    """Whether some of it was edited or removed, or was added outside every group of tests."""
    if _counted(_set_up_in(old.root)) - _counted(_set_up_in(new.root)):
        return True
    return bool(_counted(_effects_at_the_top(new)) - _counted(_effects_at_the_top(old)))


def _set_up_in(block: Node) -> Iterator[Node]:
    for statement in parts(block):
        if body := _body_of_group(statement):
            yield from _set_up_in(body)
        elif not _TEST.match(text(statement)):
            yield statement


def _effects_at_the_top(source: Source) -> Iterator[Node]:
    for statement in parts(source.root):
        if not any(kind.match(text(statement)) for kind in (_GROUP, _TEST, _ONLY_NAMES_SOMETHING)):
            yield statement


def _body_of_group(statement: Node) -> Node | None:
    if not _GROUP.match(text(statement)):
        return None
    arguments = child(statement.named_children[0], "arguments")
    callbacks = [part for part in parts(arguments) if part.type in FUNCTIONS] if arguments else []
    return child(callbacks[0], "body") if callbacks else None


def _counted(statements: Iterator[Node]) -> Counter[str]:
    return Counter(" ".join(fingerprint(statement)) for statement in statements)
