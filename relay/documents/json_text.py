"""JSON, with or without comments: bounded reading, and edits that keep the rest of the text."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from relay.documents.markdown import newline_of
from relay.errors import RelayError

MAX_DEPTH = 100

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_COMMENT = r"//[^\n]*|/\*[\s\S]*?(?:\*/|\Z)"
_TOKEN = re.compile(rf"{_STRING}|{_COMMENT}|[{{}}\[\],:]|[^\s{{}}\[\],:\"/]+")


def loads(text: str, name: str, *, comments: bool = False) -> Any:
    """Parse JSON, or say where it is broken."""
    if not text.strip():
        raise RelayError(f"{name} is empty.", "Restore its content, which must be JSON.")
    if comments:
        text = _blank(text, rf"{_STRING}|({_COMMENT})")
        text = _blank(text, rf"{_STRING}|(,)(?=\s*[}}\]])")
    try:
        value = json.loads(text, parse_constant=int)
    except json.JSONDecodeError as error:
        raise RelayError(
            f"{name}:{error.lineno} is not valid JSON: {error.msg} (column {error.colno}).",
            "Correct the syntax there. JSON allows no comments, single quotes or trailing commas.",
        ) from None
    except RecursionError:
        raise _too_deep(name) from None
    except ValueError:
        raise RelayError(
            f"{name} holds NaN, Infinity or a huge number.", "Put a plain number there."
        ) from None
    check_depth(value, name)
    return value


def check_depth(value: Any, name: str) -> None:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        # By identity, since YAML aliases can make one value appear countless times.
        nested = {id(item): item for item in level if isinstance(item, dict | list)}.values()
        if not nested:
            return
        level = [x for item in nested for x in (item.values() if isinstance(item, dict) else item)]
    raise _too_deep(name)


def dumps(value: object) -> str:
    """Indented JSON, with each short list of plain values on one line."""

    def joined(found: re.Match[str]) -> str:
        line = re.sub(r"\n *", "", re.sub(r",\n *", ", ", found[0]))
        return line if len(line) < 70 else found[0]

    text = json.dumps(value, indent=2, ensure_ascii=False)
    return re.sub(r"\[\n(?:[^\n]*[^\n{\[]\n)+? *\](?=,?$)", joined, text, flags=re.MULTILINE)


def with_value(text: str, path: tuple[str, ...], value: object) -> str:
    """Set a member of nested objects, making the objects on the way."""
    node, depth = _descend(text, path)
    if depth < len(path) and text[node.start] == "{":
        for key in reversed(path[depth + 1 :]):
            value = {key: value}
        return _appended(text, node, f"{dumps(path[depth])}: {dumps(value)}")
    for key in reversed(path[depth:]):
        value = {key: value}
    lines = dumps(value).replace("\n", newline_of(text) + _indent_at(text, node.start))
    return text[: node.start] + lines + text[node.end :]


def with_item(text: str, path: tuple[str, ...], item: object) -> str:
    """Append to an array, making it if need be."""
    node, depth = _descend(text, path)
    if depth < len(path) or text[node.start] != "[":
        return with_value(text, path, [item])
    return _appended(text, node, dumps(item))


def without(text: str, path: tuple[str | int, ...]) -> str:
    """Remove a member or an item: the inverse of adding it."""
    parent, depth = _descend(text, path[:-1])
    if depth < len(path) - 1 or path[-1] not in parent.children:
        return text
    siblings = list(parent.children.values())
    node = parent.children[path[-1]]
    start = len(text[: node.lead].rstrip())
    if node.comma is not None:
        return text[:start] + text[node.comma + 1 :]
    if len(siblings) == 1:
        rest = text[node.end :]
        only_space = (
            not text[parent.start + 1 : start] and not text[node.end : parent.end - 1].strip()
        )
        return text[:start] + (rest.lstrip() if only_space else rest)
    comma = siblings[-2].comma
    assert comma is not None
    return text[:comma] + text[comma + 1 : start] + text[node.end :]


@dataclass
class _Node:
    start: int
    end: int
    lead: int
    comma: int | None = None
    children: "dict[str | int, _Node]" = field(default_factory=dict)


def _descend(text: str, path: tuple[str | int, ...]) -> tuple[_Node, int]:
    """The deepest node on a path, and how many steps led there."""
    tokens = [token for token in _TOKEN.finditer(text) if token[0][0] != "/"]
    node = _parse(tokens[::-1])
    for depth, key in enumerate(path):
        if key not in node.children:
            return node, depth
        node = node.children[key]
    return node, len(path)


def _parse(tokens: list[re.Match[str]]) -> _Node:
    first = tokens.pop()
    node = _Node(first.start(), first.end(), first.start())
    if first[0] not in "{[":
        return node
    while tokens[-1][0] not in "}]":
        lead = tokens[-1].start()
        key: str | int = len(node.children)
        if first[0] == "{":
            key = json.loads(tokens.pop()[0])
            tokens.pop()
        child = node.children[key] = _parse(tokens)
        child.lead = lead
        if tokens[-1][0] == ",":
            child.comma = tokens.pop().start()
    node.end = tokens.pop().end()
    return node


def _appended(text: str, parent: _Node, member: str) -> str:
    newline, outer = newline_of(text), _indent_at(text, parent.start)
    close = parent.end - 1
    position = len(text[:close].rstrip())
    if not parent.children:
        lines = f"\n{member}".replace("\n", f"{newline}{outer}  ")
        return text[:position] + lines + (text[position:close] or newline + outer) + text[close:]
    last = max(parent.children.values(), key=lambda child: child.end)
    if "\n" in text[parent.start : close]:
        member = f"\n{member}".replace("\n", newline + _indent_at(text, last.lead))
    else:
        member = " " + re.sub(r"\n *", " ", member)
    if last.comma is not None:
        return f"{text[:position]}{member},{text[position:]}"
    return f"{text[: last.end]},{text[last.end : position]}{member}{text[position:]}"


def _indent_at(text: str, offset: int) -> str:
    line = text[text.rfind("\n", 0, offset) + 1 : offset]
    return line[: len(line) - len(line.lstrip())]


def _blank(text: str, pattern: str) -> str:
    """Turn the pattern's first group into spaces, keeping every position."""
    return re.sub(pattern, lambda m: re.sub(r"[^\n]", " ", m[0]) if m[1] else m[0], text)


def _too_deep(name: str) -> RelayError:
    return RelayError(f"{name} is nested more than {MAX_DEPTH} levels deep.", "Flatten it.")
