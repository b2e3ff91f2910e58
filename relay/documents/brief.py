"""handoffgen's brief: the same text, counts and error messages for the same input."""

from collections.abc import Callable, Iterator
from typing import Any

from relay.errors import RelayError

PRIORITIES = ("high", "normal", "low")
# JavaScript's whitespace, which is not Python's.
_WHITESPACE = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200B))
)

Check = tuple[Callable[[Any], bool], str]
_STRING: Check = (lambda value: isinstance(value, str), "must be a string")
_FILLED: Check = (
    lambda value: isinstance(value, str) and value != "",
    "must be a non-empty string",
)
_NUMBER: Check = (
    lambda value: type(value) in (int, float) and 1 <= value < 1e308 and value == int(value),
    "must be an integer >= 1",
)
# For each list, its items' fields in the order in which they are checked. `?` marks an option.
_FIELDS: dict[str, dict[str, Check]] = {
    "commits": {"hash": _FILLED, "subject": _FILLED},
    "open_prs": {
        "number": _NUMBER,
        "title": _FILLED,
        "blocked?": (lambda value: isinstance(value, bool), "must be a boolean"),
    },
    "todos": {
        "text": _FILLED,
        "source?": _STRING,
        "priority?": (lambda value: value in PRIORITIES, 'must be one of "high", "normal", "low"'),
    },
}


def build_brief(facts: Any) -> dict[str, Any]:
    facts = facts if isinstance(facts, dict) else {}
    if problem := next(_problems(facts), None):
        raise RelayError(problem, "")
    commits, prs = facts["commits"], facts["open_prs"]
    todos = sorted(
        facts["todos"], key=lambda todo: PRIORITIES.index(todo.get("priority", "normal"))
    )
    blocks = [
        "# Handoff brief",
        f"## Context\n{facts['context']}" if _is_present(facts.get("context", "")) else "",
        _block("Recent commits", [f"`{c['hash']}` {c['subject']}" for c in commits], "commits"),
        _block("Open pull requests", [*map(_pull_request, prs)], "open pull requests"),
        _block("TODOs", [*map(_todo, todos)], "TODOs"),
    ]
    counts = {
        "commits": len(commits),
        "open_prs": len(prs),
        "blocked_prs": sum(pr.get("blocked", False) for pr in prs),
        "todos": len(todos),
        "high_priority_todos": sum(todo.get("priority") == "high" for todo in todos),
    }
    return {"brief": "\n\n".join(filter(None, blocks)), "counts": counts}


def _problems(facts: dict[str, Any]) -> Iterator[str]:
    for name, fields in _FIELDS.items():
        if not isinstance(facts.get(name), list):
            yield f"{name} must be an array" if name in facts else f"{name} is required"
        for position, item in enumerate(facts[name]):
            if not isinstance(item, dict):
                yield f"{name}[{position}] must be an object"
            yield from _field_problems(item, fields, f"{name}[{position}].")
    yield from _field_problems(facts, {"context?": _STRING}, "")


def _field_problems(item: dict[str, Any], fields: dict[str, Check], path: str) -> Iterator[str]:
    for field, (is_valid, message) in fields.items():
        key = field.rstrip("?")
        if (key in item or key == field) and not is_valid(item.get(key)):
            yield f"{path}{key} {message}"


def _block(heading: str, items: list[str], things: str) -> str:
    body = "\n".join(f"- {item}" for item in items) or f"No {things} supplied."
    return f"## {heading}\n{body}"


def _pull_request(pr: dict[str, Any]) -> str:
    number = int(pr["number"]) if pr["number"] < 1e21 else float(pr["number"])
    return f"#{number} {pr['title']}{' [blocked]' if pr.get('blocked') else ''}"


def _todo(todo: dict[str, Any]) -> str:
    source = f" ({todo['source']})" if _is_present(todo.get("source", "")) else ""
    return f"{'[high] ' if todo.get('priority') == 'high' else ''}{todo['text']}{source}"


def _is_present(text: str) -> bool:
    return bool(text.strip(_WHITESPACE))
