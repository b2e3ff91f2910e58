"""Rewrite one inherited test file so that it reaches the code which the work renamed or moved.

It keeps its own names for what it imports: `from calc import add` becomes
`from maths import plus as add`. So its variables and its expected values are never touched.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from relay.gate.inherited.whereabouts import Target, Whereabouts, named_by
from relay.syntax import references
from relay.syntax.mentions import mentions_in
from relay.syntax.references import ImportedName
from relay.syntax.source import Source, parse, text

if TYPE_CHECKING:
    from tree_sitter import Node


class _Edit(NamedTuple):
    start: int
    end: int
    code: str


def rewritten(path: str, content: bytes, now: Whereabouts) -> bytes:
    """Return a test file with the product's renames applied."""
    edits = []
    if source := parse(path, content):
        edits = [*_import_edits(source, now), *_string_edits(source, now)]
    edits += _word_edits(path, content, now)
    pieces, done = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.start, -edit.end)):
        if edit.start >= done:  # Or else it lies inside an earlier one.
            pieces += [content[done : edit.start], edit.code.encode()]
            done = edit.end
    return b"".join([*pieces, content[done:]])


def _import_edits(source: Source, now: Whereabouts) -> Iterator[_Edit]:
    """Redirect each import, and each use such as `calc.add` that its import no longer leads to."""
    statements: dict[Node, list[ImportedName]] = defaultdict(list)
    for imported in references.imported_names(source):
        statements[imported.statement].append(imported)
    for statement, old_imports in statements.items():
        imports = []
        for imported in old_imports:
            further: dict[str, ImportedName] = {}
            yield from _use_edits(source, imported, now, further)
            path = now.old_modules.find(source.path, imported.as_a_module) or ""
            was_split_up = further and not now.exists(now.follow(Target(path)))
            imports += [] if was_split_up else [_redirected(source, imported, now)]
            imports += further.values()
        if imports != old_imports:
            yield _replacing(statement, references.as_one_statement(imports))


def _redirected(source: Source, imported: ImportedName, now: Whereabouts) -> ImportedName:
    path = now.old_modules.find(source.path, imported.module) or ""
    new = now.follow(old := Target(path, imported.name))
    submodule = imported.name and now.old_modules.find(source.path, imported.as_a_module)
    if submodule and not now.exists(new):  # As in `from shop import fee`.
        old = Target(submodule)
        module = now.spelling(source, imported.as_a_module, old, now.follow(old))
        return (
            imported
            if module == imported.as_a_module
            else replace(imported, module=module, name="")
        )
    if not path and imported.name in now.own_tests.imported:  # A library's, named as ours was.
        return imported
    return replace(imported, module=now.spelling(source, imported.module, old, new), name=new.name)


def _use_edits(
    source: Source, imported: ImportedName, now: Whereabouts, further: dict[str, ImportedName]
) -> Iterator[_Edit]:
    """Yield the edits to the uses of an imported module, and add to `further` what they need."""
    for owner, module, path in _uses_of_modules(source, imported, now):
        member = references.member_taken_from(owner)
        new = now.follow(old := Target(path, text(member)))
        spelling = now.spelling(source, module, old, new)
        if member:
            yield _replacing(member, new.name)
        is_the_import = text(owner) == imported.local and "." not in imported.local
        if new.path != (now.follow(Target(path)).path if is_the_import else path):
            alias = re.sub(r"\W", "_", f"moved_{imported.local}_{new.path}")
            further[alias] = replace(imported, module=spelling, name="", local=alias)
            yield _replacing(owner, alias)


def _uses_of_modules(
    source: Source, imported: ImportedName, now: Whereabouts
) -> Iterator[tuple[Node, str, str]]:
    """Yield the `shop.fee` of each `shop.fee.rate`, with that module's name and its old file."""
    local = imported.local.partition(".")[0]
    base = local if "." in imported.local else imported.as_a_module
    for node in source.nodes if base else ():
        if node.type == "identifier" and text(node) == local:
            chain = references.attribute_chain(node)
            for owner in reversed(chain if source.is_python else chain[:1]):
                module = base + text(owner).removeprefix(local)
                if path := now.old_modules.find(source.path, module):
                    yield owner, module, path
                    break


def _string_edits(source: Source, now: Whereabouts) -> Iterator[_Edit]:
    for string in references.module_strings(source):
        if found := named_by(source, text(string), now.old_modules):
            module, old, attributes = found
            new = now.follow(old) if references.is_an_import(string) else now.follow_a_mock(old)
            steps = [now.spelling(source, module, old, new), new.name]
            steps += map(now.new_name, attributes)
            yield _replacing(string, ".".join(filter(None, steps)))


def _word_edits(path: str, content: bytes, now: Whereabouts) -> Iterator[_Edit]:
    """Rename methods, and the names that no import accounts for, unless the work kept them."""
    for mention in mentions_in(path, content):
        name, start = mention.word
        is_data = mention.may_be_data and name not in now.renames.members
        if name in now.renames.names and not is_data and mention.lead not in now.own_tests.leads:
            code = now.new_name(name) + f": {name}" * mention.is_shorthand
            yield _Edit(start, start + len(name.encode()), code)


def _replacing(node: Node, code: str) -> _Edit:
    return _Edit(node.start_byte, node.end_byte, code)
