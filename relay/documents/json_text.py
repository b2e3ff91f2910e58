"""JSON, with or without comments: bounded reading, and edits that keep the rest of the text."""

import json
import re
from typing import Any

from relay.documents.markdown import newline_of
from relay.errors import RelayError

MAX_DEPTH = 100

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_COMMENT = r"//[^\n]*|/\*[\s\S]*?(?:\*/|\Z)"
_TOKEN = rf"{_STRING}|{_COMMENT}|[{{}}\[\],:]|[^\s{{}}\[\],:\"/]+"
# In indented JSON, a list that holds no other list or object.
_FLAT_LIST = r"(?m)\[\n(?:[^\n]*[^\n{\[]\n)+? *\](?=,?$)"
_LINE_WIDTH = 80


def loads(text: str, name: str, *, comments: bool = False) -> Any:
    """Parse JSON, or say where it is broken."""
    if not text.strip():
        raise RelayError(f"{name} is empty.", "Restore its content, which must be JSON.")
    if comments:
        text = _blank_outside_strings(text, _COMMENT)
        text = _blank_outside_strings(text, r",(?=\s*[}\]])")  # Trailing commas.
    try:
        # Python accepts NaN and Infinity, which are not JSON. `int` raises ValueError on them.
        value = json.loads(text, parse_constant=int)
    except json.JSONDecodeError as error:
        raise RelayError(
            f"{name}:{error.lineno} is not valid JSON: {error.msg} (column {error.colno}).",
            _how_to_correct(text[error.pos : error.pos + 1], comments),
        ) from None
    except RecursionError:
        raise too_deep(name) from None
    except ValueError:
        raise RelayError(
            f"{name} holds NaN, Infinity or a huge number.", "Put a plain number there."
        ) from None
    check_depth(value, name)
    return value


def _how_to_correct(character: str, comments: bool) -> str:
    from unicodedata import name

    if not character.isascii():
        # A word processor's quotes and spaces look just like the right ones.
        described = name(character, "unnamed character").lower()
        return f"There is a {described} there. JSON needs straight quotes and plain spaces."
    if comments:
        return "Correct the syntax there. JSON allows no single quotes."
    return "Correct the syntax there. JSON allows no comments, single quotes or trailing commas."


def check_depth(value: Any, name: str) -> None:
    """Refuse a value that is nested too deeply to be handled by recursion."""
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        # By identity, since YAML aliases can make one value appear countless times.
        containers = {id(item): item for item in level if isinstance(item, dict | list)}
        if not containers:
            return
        level = []
        for container in containers.values():
            if isinstance(container, dict):
                level.extend(container.values())
            else:
                level.extend(container)
    raise too_deep(name)


def dumps(value: object, *, indent: int = 0, column: int = 0) -> str:
    """Indented JSON. As with Prettier, a list of plain values takes one line if it fits.

    For a value inside a file, `column` is where it starts, on a line that has this `indent`.
    """
    text = json.dumps(value, indent=2, ensure_ascii=False)

    def on_one_line_if_it_fits(flat_list: re.Match[str]) -> str:
        line = re.sub(r",\n *", ", ", flat_list[0])
        line = re.sub(r"\n *", "", line)
        before = text[: flat_list.start()].rpartition("\n")[2]
        margin = indent if flat_list.start() else column
        comma = "," if text.startswith(",", flat_list.end()) else ""
        if margin + _width(before + line + comma) <= _LINE_WIDTH:
            return line
        return flat_list[0]

    return re.sub(_FLAT_LIST, on_one_line_if_it_fits, text)


def _width(line: str) -> int:
    """How many columns a line takes. A Chinese character takes two."""
    from unicodedata import east_asian_width

    return len(line) + sum(east_asian_width(character) in "WF" for character in line)


def with_value(text: str, path: tuple[str | int, ...], value: object) -> str:
    """Set a member of nested objects, making the objects on the way."""
    node, depth = _descend(text, path)
    missing_keys = path[depth:]
    if missing_keys and text[node.start] == "{":
        member_value = _nested(missing_keys[1:], value)
        key = f"{dumps(missing_keys[0])}: "
        indent = len(_indent_at(text, node.start)) + 2
        member = key + dumps(member_value, indent=indent, column=indent + len(key))
        return _appended(text, node, member)

    # The node is the old value, or something other than an object that is in the way.
    margin = _indent_at(text, node.start)
    column = len(text[: node.start].rpartition("\n")[2])
    if node.comma is not None:
        column += 1  # The comma needs room on the line too.
    replacement = dumps(_nested(missing_keys, value), indent=len(margin), column=column)
    replacement = replacement.replace("\n", newline_of(text) + margin)
    return text[: node.start] + replacement + text[node.end :]


def with_item(text: str, path: tuple[str, ...], item: object) -> str:
    """Append to an array, making it if need be."""
    node, depth = _descend(text, path)
    if depth < len(path) or text[node.start] != "[":
        return with_value(text, path, [item])
    return _appended(text, node, dumps(item))


def without(text: str, path: tuple[str | int, ...]) -> str:
    """Remove a member or an item: the inverse of adding it."""
    parent_path, key = path[:-1], path[-1]
    parent, depth = _descend(text, parent_path)
    if depth < len(parent_path) or key not in parent.children:
        return text

    node = parent.children[key]
    # The whitespace before it goes too.
    start = len(text[: node.member_start].rstrip())
    if node.comma is not None:
        return text[:start] + text[node.comma + 1 :]

    siblings = list(parent.children.values())
    if len(siblings) > 1:
        # It is the last, so the comma after its neighbour must go.
        comma = siblings[-2].comma
        assert comma is not None
        return text[:comma] + text[comma + 1 : start] + text[node.end :]

    # It is the only one. Close the brackets up, unless there are comments between them.
    inside_before = text[parent.start + 1 : start]
    inside_after = text[node.end : parent.end - 1].strip()
    if inside_before or inside_after:
        return text[:start] + text[node.end :]
    return text[:start] + text[node.end :].lstrip()


class _Node:
    """Where a JSON value lies in the text."""

    def __init__(self, start: int, end: int) -> None:
        self.start = start
        self.end = end
        # Where its key starts, if it is a member of an object. Otherwise the same as `start`.
        self.member_start = start
        # The offset of the comma that follows it.
        self.comma: int | None = None
        self.children: dict[str | int, _Node] = {}


def _nested(keys: tuple[str | int, ...], value: object) -> object:
    """The value inside one object for each key."""
    for key in reversed(keys):
        value = {key: value}
    return value


def _descend(text: str, path: tuple[str | int, ...]) -> tuple[_Node, int]:
    """The deepest node on a path, and how many steps led there."""
    tokens = [token for token in re.finditer(_TOKEN, text) if not token[0].startswith("/")]
    node = _parse(tokens[::-1])
    for depth, key in enumerate(path):
        if key not in node.children:
            return node, depth
        node = node.children[key]
    return node, len(path)


def _parse(tokens: list[re.Match[str]]) -> _Node:
    """Take one value off a stack of tokens, whose next token is its last."""
    first = tokens.pop()
    node = _Node(start=first.start(), end=first.end())
    if first[0] not in "{[":
        return node

    while tokens[-1][0] not in "}]":
        member_start = tokens[-1].start()
        key: str | int
        if first[0] == "{":
            key = json.loads(tokens.pop()[0])
            tokens.pop()  # The colon.
        else:
            key = len(node.children)
        child = _parse(tokens)
        child.member_start = member_start
        if tokens[-1][0] == ",":
            child.comma = tokens.pop().start()
        node.children[key] = child
    node.end = tokens.pop().end()
    return node


def _appended(text: str, parent: _Node, member: str) -> str:
    """The text with a new last member in an object or array, laid out like the others."""
    newline = newline_of(text)
    closing_bracket = parent.end - 1
    # After any comment that follows the last member.
    position = len(text[:closing_bracket].rstrip())

    if not parent.children:
        indent = _indent_at(text, parent.start)
        member = f"\n{member}".replace("\n", f"{newline}{indent}  ")
        space_before_bracket = text[position:closing_bracket] or newline + indent
        return text[:position] + member + space_before_bracket + text[closing_bracket:]

    # By offset, since a key that occurs twice keeps its first place among the children.
    last = max(parent.children.values(), key=lambda child: child.end)
    if "\n" in text[parent.start : closing_bracket]:
        member = f"\n{member}".replace("\n", newline + _indent_at(text, last.member_start))
    else:
        member = " " + re.sub(r"\n *", " ", member)

    if last.comma is not None:
        # The file uses trailing commas.
        return f"{text[:position]}{member},{text[position:]}"
    return f"{text[: last.end]},{text[last.end : position]}{member}{text[position:]}"


def _indent_at(text: str, offset: int) -> str:
    line = text[text.rfind("\n", 0, offset) + 1 : offset]
    return line[: len(line) - len(line.lstrip())]


def _blank_outside_strings(text: str, pattern: str) -> str:
    """Turn what matches into spaces, so that errors still name the right line and column."""

    def blank(match: re.Match[str]) -> str:
        is_string = match[1] is None
        if is_string:
            return match[0]
        return re.sub(r"[^\n]", " ", match[0])

    return re.sub(rf"{_STRING}|({pattern})", blank, text)


def too_deep(name: str) -> RelayError:
    return RelayError(f"{name} is nested more than {MAX_DEPTH} levels deep.", "Flatten it.")
