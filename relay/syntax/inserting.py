"""Insert code into a source file, as at the start of a function."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from relay.syntax.source import Source, parts, text

if TYPE_CHECKING:
    from tree_sitter import Node


class Insertion(NamedTuple):
    """Some code, and the offset in a file at which it goes."""

    offset: int
    code: str


def with_insertions(source: Source, insertions: Iterable[Insertion]) -> bytes:
    """Return the file's content with the code inserted."""
    pieces, position = [], 0
    for offset, code in sorted(insertions, key=lambda insertion: insertion.offset):
        pieces += [source.content[position:offset], code.encode()]
        position = offset
    return unchecked(source, b"".join([*pieces, source.content[position:]]))


def unchecked(source: Source, content: bytes) -> bytes:
    """Mark altered content so that a linter or a compiler does not keep the tests from running."""
    if source.is_python:  # Ruff reads flake8's comment too.
        return content + b"\n\n# mypy: ignore-errors\n# flake8: noqa\n"
    if source.is_typescript and not content.startswith(b"#!"):
        return b"// @ts-nocheck\n" + content
    return content


def as_first_statement(source: Source, block: Node, statement: str) -> list[Insertion]:
    """Return the insertion that makes a function's block begin with a statement."""
    if not source.is_python:
        offset = block.start_byte + len("{")
        for own in parts(block):
            if text(own).startswith("super("):  # A constructor that leaves before it is an error.
                offset = own.end_byte
        return [Insertion(offset, f";{statement};")]

    # After the docstring, which a program may use as its help.
    start = (parts(block) or block.named_children or [block])[0].start_byte
    before = source.content[source.content.rfind(b"\n", 0, start) + 1 : start]
    if before.strip():  # As in `def fee(days): return 0`.
        return [Insertion(start, f"{statement}; ")]
    return [Insertion(start, f"{statement}\n{before.decode()}")]


def around(node: Node, before: str, after: str) -> list[Insertion]:
    return [Insertion(node.start_byte, before), Insertion(node.end_byte, after)]
