"""A handoff brief built from JSON facts.

It stands in for handoffgen, a JavaScript tool, and gives the same text, counts and error messages.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from relay.errors import RelayError

PRIORITIES = ("high", "normal", "low")
# JavaScript's whitespace, which is not Python's.
_WHITESPACE = (
    "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff"
    "\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
)


class _Type(NamedTuple):
    """What a field may hold, and how an error message describes that."""

    accepts: Callable[[Any], bool]
    description: str


class _Field(NamedTuple):
    """A key of a JSON object in the input."""

    key: str
    type: _Type
    optional: bool = False


def _is_positive_integer(value: Any) -> bool:
    # JavaScript has one kind of number, so 2.0 is an integer. `type` keeps booleans out.
    return type(value) in (int, float) and 1 <= value < 1e308 and value == int(value)


_STRING = _Type(lambda value: isinstance(value, str), "a string")
_NON_EMPTY = _Type(lambda value: isinstance(value, str) and value != "", "a non-empty string")
_NUMBER = _Type(_is_positive_integer, "an integer >= 1")
_BOOLEAN = _Type(lambda value: isinstance(value, bool), "a boolean")
_PRIORITY = _Type(lambda value: value in PRIORITIES, 'one of "high", "normal", "low"')

# For each list, its items' fields in the order in which they are checked.
_LISTS = {
    "commits": [_Field("hash", _NON_EMPTY), _Field("subject", _NON_EMPTY)],
    "open_prs": [
        _Field("number", _NUMBER),
        _Field("title", _NON_EMPTY),
        _Field("blocked", _BOOLEAN, optional=True),
    ],
    "todos": [
        _Field("text", _NON_EMPTY),
        _Field("source", _STRING, optional=True),
        _Field("priority", _PRIORITY, optional=True),
    ],
}
_CONTEXT = _Field("context", _STRING, optional=True)


def build_brief(facts: Any) -> dict[str, Any]:
    if not isinstance(facts, dict):
        facts = {}
    _validate(facts)
    commits = facts["commits"]
    pull_requests = facts["open_prs"]
    todos = sorted(facts["todos"], key=_priority_rank)

    sections = ["# Handoff brief"]
    if _has_text(facts.get("context", "")):
        sections.append(f"## Context\n{facts['context']}")
    sections += [
        _section("Recent commits", list(map(_commit_line, commits)), "commits"),
        _section(
            "Open pull requests", list(map(_pull_request_line, pull_requests)), "open pull requests"
        ),
        _section("TODOs", list(map(_todo_line, todos)), "TODOs"),
    ]
    counts = {
        "commits": len(commits),
        "open_prs": len(pull_requests),
        "blocked_prs": sum(request.get("blocked", False) for request in pull_requests),
        "todos": len(todos),
        "high_priority_todos": sum(todo.get("priority") == "high" for todo in todos),
    }
    return {"brief": "\n\n".join(sections), "counts": counts}


def _validate(facts: dict[str, Any]) -> None:
    """Raise the first problem. handoffgen's messages come with no fix."""
    for name, fields in _LISTS.items():
        if name not in facts:
            raise RelayError(f"{name} is required", "")
        if not isinstance(facts[name], list):
            raise RelayError(f"{name} must be an array", "")
        for position, item in enumerate(facts[name]):
            if not isinstance(item, dict):
                raise RelayError(f"{name}[{position}] must be an object", "")
            for field in fields:
                _validate_field(item, field, prefix=f"{name}[{position}].")
    _validate_field(facts, _CONTEXT, prefix="")


def _validate_field(item: dict[str, Any], field: _Field, prefix: str) -> None:
    if field.optional and field.key not in item:
        return
    if not field.type.accepts(item.get(field.key)):
        raise RelayError(f"{prefix}{field.key} must be {field.type.description}", "")


def _priority_rank(todo: dict[str, Any]) -> int:
    return PRIORITIES.index(todo.get("priority", "normal"))


def _section(heading: str, items: list[str], plural_noun: str) -> str:
    if not items:
        return f"## {heading}\nNo {plural_noun} supplied."
    bullets = "\n".join(f"- {item}" for item in items)
    return f"## {heading}\n{bullets}"


def _commit_line(commit: dict[str, Any]) -> str:
    return f"`{commit['hash']}` {commit['subject']}"


def _pull_request_line(request: dict[str, Any]) -> str:
    number = request["number"]
    # JavaScript prints numbers from 1e21 up with an exponent.
    number = int(number) if number < 1e21 else float(number)
    line = f"#{number} {request['title']}"
    if request.get("blocked"):
        line += " [blocked]"
    return line


def _todo_line(todo: dict[str, Any]) -> str:
    line: str = todo["text"]
    if todo.get("priority") == "high":
        line = f"[high] {line}"
    if _has_text(todo.get("source", "")):
        line += f" ({todo['source']})"
    return line


def _has_text(text: str) -> bool:
    return bool(text.strip(_WHITESPACE))
