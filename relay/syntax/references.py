"""The places where a test names the code that it tests, as opposed to the data that it expects."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from relay.syntax.definitions import ASSIGNMENTS, FUNCTIONS
from relay.syntax.literals import CALLS
from relay.syntax.source import Source, ancestors, child, parts, text

if TYPE_CHECKING:
    from tree_sitter import Node

_ATTRIBUTES = ("attribute", "member_expression")
_LOADS_A_MODULE = re.compile(
    r"""(await\s+)?(require|import|\w+\.(require|import)Actual)\(\s*["']([^"']+)["']\s*\)"""
)
# The calls whose first string names a module or one of its members.
_TAKES_A_TARGET = re.compile(
    r"(.*\.)?(patch|patch\.(object|dict)|(get|set|del)attr|import_module|importorskip|require|import"
    r"|(require|import)(Actual|Mock)|(do|un|doUn)?[mM]ock|unstable_mockModule|mock\.(module|method)"
    r"|spy|spyOn|stub)",
    re.DOTALL,
)
_MAKES_A_FAKE = re.compile(r"(\w+\.)*(fn|spy|stub|fake)\b")


@dataclass(frozen=True)
class ImportedName:
    """One name that an import gives a file. With no `name`, it stands for the whole module."""

    statement: Node
    module: str
    name: str
    # Dotted after Python's `import a.b`.
    local: str
    is_a_type: bool = False

    @property
    def as_a_module(self) -> str:
        """Its whole name, in case it is a module. Empty for a name that JavaScript imports."""
        if not self.name:
            return self.module
        dot = "" if self.module.endswith(".") else "."
        is_python = self.statement.type == "import_from_statement"
        return self.module + dot + self.name if is_python else ""

    @property
    def code(self) -> str:
        """An import of this name alone, in the style of its statement."""
        if self.statement.type in ASSIGNMENTS:
            call = text(child(self.statement, "right", "value"))
            value = re.sub(r"""["'].*["']""", lambda _: f'"{self.module}"', call)
            target = f"{{ {self.name}: {self.local} }}" if self.name else self.local
            return f"{target} = {value}"
        if child(self.statement, "source"):
            names = f"{{ {self.name} as {self.local} }}" if self.name else f"* as {self.local}"
            return f'import {"type " * self.is_a_type}{names} from "{self.module}"'
        alias = "" if self.name == "*" or "." in self.local else f" as {self.local}"
        if self.name:
            return f"from {self.module} import {self.name}{alias}"
        return f"import {self.module}{alias}"


def as_one_statement(imports: list[ImportedName]) -> str:
    """Return the code that takes the place of the statement which these names came from."""
    if imports[0].statement.type in ASSIGNMENTS:
        return ", ".join(imported.code for imported in imports)
    return " ".join(f"{imported.code};" for imported in imports)


def imported_names(source: Source) -> list[ImportedName]:
    """Return every name that the file imports or requires, in the order of the text."""
    read = _imported_in_python if source.is_python else _imported_in_javascript
    return [imported for node in source.nodes for imported in read(node)]


def _imported_in_python(node: Node) -> Iterator[ImportedName]:
    if node.type not in ("import_statement", "import_from_statement"):
        return
    module = text(child(node, "module_name"))
    stars = [part for part in parts(node) if part.type == "wildcard_import"]
    for item in stars or node.children_by_field_name("name"):
        name = text(child(item, "name") or item)
        local = text(child(item, "alias")) or name
        yield ImportedName(node, module or name, name if module else "", local)


def _imported_in_javascript(node: Node) -> Iterator[ImportedName]:
    if node.type == "import_statement" and (clause := parts(node)[0]).type == "import_clause":
        module = text(child(node, "source"))[1:-1]
        for part in parts(clause):
            for item in parts(part) or [part]:
                whole = "default" if part.type == "identifier" else ""
                local = text(child(item, "alias", "name") or item)
                is_a_type = any(word.type == "type" for word in (*node.children, *item.children))
                name = text(child(item, "name")) or whole
                yield ImportedName(node, module, name, local, is_a_type)
    elif node.type in ASSIGNMENTS and (target := child(node, "left", "name")):
        if not (loaded := _LOADS_A_MODULE.fullmatch(text(child(node, "right", "value")))):
            return
        if target.type != "object_pattern":
            yield ImportedName(node, loaded[4], "", text(target))
        for item in parts(target) if target.type == "object_pattern" else ():
            name, local = (text(child(item, field) or item) for field in ("key", "value"))
            yield ImportedName(node, loaded[4], name, local)


def module_strings(source: Source) -> Iterator[Node]:
    """Yield the text of each string that names a module, as in `vi.mock("./fee")`.

    In Python it may go on to a member: `patch("shop.fee.rate")`.
    """
    for node in source.nodes:
        if node.type in ("import_statement", "export_statement"):
            yield from _content(child(node, "source"))
        elif arguments := _arguments_with_a_target(node):
            yield from _content(arguments[0])


def is_an_import(string: Node) -> bool:
    """Whether one of the `module_strings` loads its module, as opposed to faking it."""
    _, holder, call, *_ = ancestors(string)
    return holder.type.endswith("_statement") or bool(_LOADS_A_MODULE.fullmatch(text(call)))


def attribute_chain(node: Node) -> list[Node]:
    """Return `a`, `a.b` and `a.b.c` for the `a` of the last."""
    chain = [node]
    while (above := chain[-1].parent) and above.type in _ATTRIBUTES:
        if child(above, "object") != chain[-1]:
            return []
        chain.append(above)
    return chain


def member_taken_from(owner: Node) -> Node | None:
    """Return the `fee` of `owner.fee`, or of `patch.object(owner, "fee")` and its like."""
    above = owner.parent
    if above and above.type in _ATTRIBUTES and child(above, "object") == owner:
        return child(above, "attribute", "property")
    arguments = _arguments_with_a_target(above.parent) if above and above.parent else []
    if len(arguments) > 1 and arguments[0] == owner and owner.type != "string":
        return next(_content(arguments[1]), None)
    return None


def is_read_as_data(member: Node) -> bool:
    """Whether it is a JavaScript property that is only read, and so may be a key of some JSON."""
    access = member.parent
    if access is None or access.type != "member_expression" or access.parent is None:
        return False
    is_called = access.parent.type in CALLS or child(access.parent, "left") == access
    return not is_called and not _LOADS_A_MODULE.search(text(access))


def faked_members(source: Source) -> Iterator[Node]:
    """Yield the names under which the file's own classes and mocks stand in for the product's."""
    for node in source.nodes:
        name = child(node, "name", "key") or node
        if node.type in ("function_definition", "method_definition"):
            above = [one.type for one in ancestors(node)]
            if not source.is_python or "class_definition" in above:
                yield name
        elif node.type in ("pair", "shorthand_property_identifier") and not source.is_python:
            value = child(node, "value") or node
            is_a_function = value.type in FUNCTIONS or _MAKES_A_FAKE.match(text(value))
            if is_a_function or any(map(_arguments_with_a_target, ancestors(node))):
                yield name


def _arguments_with_a_target(node: Node) -> list[Node]:
    arguments = child(node, "arguments") if node.type in CALLS else None
    if arguments and _TAKES_A_TARGET.fullmatch(text(child(node, "function"))):
        return parts(arguments)
    return []


def _content(string: Node | None) -> Iterator[Node]:
    if string and string.type == "string":
        yield from (one for one in parts(string) if one.type.endswith(("_content", "_fragment")))
