"""Parse a source file.

Python goes through tree-sitter too: `ast` knows only the Python that relay itself runs on.
"""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib import import_module
from itertools import starmap, zip_longest
from operator import eq
from typing import TYPE_CHECKING

from relay.caching import cached_property

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

# For each ending: the grammar's package, and the function in it that returns the grammar.
_GRAMMARS = {
    ".py": ("tree_sitter_python", "language"),
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx"), ("tree_sitter_javascript", "language")),
    **dict.fromkeys((".ts", ".mts", ".cts"), ("tree_sitter_typescript", "language_typescript")),
    ".tsx": ("tree_sitter_typescript", "language_tsx"),
}
# A larger file is a bundle or generated data.
_MOST_BYTES = 1_000_000
# What a formatter adds and removes.
_LAYOUT = {",", ";", "(", ")", '"', "'", "parenthesized_expression", "line_continuation"}


@dataclass(frozen=True)
class Source:
    """A file and its syntax tree."""

    path: str
    content: bytes
    root: Node

    @cached_property
    def nodes(self) -> list[Node]:
        """The named ones, in the order of the text."""
        found, pending = [], [self.root]
        while pending:
            found.append(pending.pop())
            pending += reversed(found[-1].named_children)
        return found

    @property
    def is_python(self) -> bool:
        return self.path.endswith(".py")

    @property
    def is_typescript(self) -> bool:
        return self.path.endswith(("ts", "tsx"))


def can_parse(path: str) -> bool:
    return posixpath.splitext(path)[1] in _GRAMMARS


@lru_cache(maxsize=16)
def parse(path: str, content: bytes) -> Source | None:
    """None for another language, and for a file that is too large."""
    if not can_parse(path) or len(content) > _MOST_BYTES:
        return None
    parser = _parser(*_GRAMMARS[posixpath.splitext(path)[1]])
    return Source(path=path, content=content, root=parser.parse(content).root_node)


@cache
def _parser(package: str, function: str) -> Parser:
    from tree_sitter import Language, Parser

    return Parser(Language(getattr(import_module(package), function)()))


def walk(top: Node, skip: Callable[[Node], bool] = lambda _: False) -> Iterator[Node]:
    """A node and all below it, in the order of the text, less the branches to `skip`."""
    pending = [top]
    while pending:
        node = pending.pop()
        yield node
        pending += [child for child in reversed(node.children) if not skip(child)]


def ancestors(node: Node) -> Iterator[Node]:
    """The nearest first."""
    while node.parent is not None:
        node = node.parent
        yield node


def child(node: Node, *fields: str) -> Node | None:
    """The first of these fields that the node has. The grammars differ in their names."""
    for field in fields:
        if found := node.child_by_field_name(field):
            return found
    return None


def parts(node: Node) -> list[Node]:
    """The statements of a block or the items of a list, without punctuation or prose."""
    return [part for part in node.named_children if not is_prose(part)]


def text(node: Node | None) -> str:
    if node is None or node.text is None:
        return ""
    return node.text.decode(errors="replace")


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def names_in(node: Node) -> set[str]:
    return {text(part) for part in walk(node) if "identifier" in part.type}


def is_a_block(node: Node) -> bool:
    """Whether a node is a list of statements. A function's body may instead be one expression."""
    return node.type in ("block", "statement_block")


def is_prose(node: Node) -> bool:
    """Whether it is a comment or a docstring."""
    if node.type == "expression_statement":
        return node.named_children[0].type == "string"
    return node.type in ("comment", "hash_bang_line")


def fingerprint(top: Node, skip: Callable[[Node], bool] = lambda _: False) -> Iterator[str]:
    """Words that are the same for two pieces of code that differ only in comments and layout."""
    for node in walk(top, lambda node: is_prose(node) or skip(node)):
        if node.type in _LAYOUT:
            continue
        if node.type in ("string_start", "string_end"):
            yield text(node).rstrip("'\"")
        elif node.type in ("block", "argument_list", "arguments"):
            # Without the length, a statement that left a Python loop would go unseen.
            yield f"{node.type} of {sum(not skip(part) for part in parts(node))}"
        elif node.child_count == 0 or node.type == "string_content":
            yield text(node)
        else:
            yield node.type


def reads_the_same(old: Node, new: Node, skip: Callable[[Node], bool] = lambda _: False) -> bool:
    if old.text == new.text:
        return True
    return all(starmap(eq, zip_longest(fingerprint(old, skip), fingerprint(new, skip))))


def code_lines(source: Source) -> list[str]:
    """The file's lines, with comments and docstrings blanked."""
    content = bytearray(source.content)
    for node in source.nodes:
        if is_prose(node):
            old = content[node.start_byte : node.end_byte]
            content[node.start_byte : node.end_byte] = (b"\n" * old.count(b"\n")).ljust(len(old))
    return content.decode(errors="replace").split("\n")
