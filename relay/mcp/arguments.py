"""Read a call's arguments as models really write them, and let none be dropped in silence."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

from relay.errors import RelayError
from relay.mcp.schema import Schema, Tool, checked_value, text
from relay.wording import first_few

# `task_id` is this much like `task`.
_LEAST_LIKENESS = 0.72


@dataclass
class Arguments:
    """The checked values, by the tool's own names; and the names that it does not know."""

    values: dict[str, Any] = field(default_factory=dict)
    unknown: list[str] = field(default_factory=list)


def read_arguments(tool: Tool, given: Mapping[str, Any]) -> Arguments:
    schemas = {"root": text(), "model": text(), "session": text()}
    schemas.update({**tool.properties, **tool.unlisted})
    arguments = Arguments()
    for written, value in _flattened(schemas, given).items():
        if value is None:  # Clients send null for "not given".
            continue
        name = written.lstrip("-").replace("-", "_")
        name = tool.aliases.get(name, name)
        if name in schemas:
            _add(arguments.values, name, checked_value(schemas[name], value, written))
            continue
        if not tool.read_only:
            _refuse_a_near_miss(written, [*schemas, *tool.aliases])
        arguments.unknown.append(written)
    for name in tool.required:
        if name not in arguments.values:
            raise RelayError(f"{tool.name} needs `{name}`.", "Repeat the call with it.")
    return arguments


def ignored_notice(names: list[str]) -> str:
    quoted = [f"`{name[:60]}`" for name in names]
    return f"Ignored, as this call has no use for it: {first_few(quoted, 10)}."


def _refuse_a_near_miss(written: str, known: list[str]) -> None:
    if meant := get_close_matches(written.lower(), known, 1, _LEAST_LIKENESS):
        raise RelayError(
            f"There is no argument `{written[:60]}`. Nothing was done.",
            f"If you meant `{meant[0]}`, repeat the call with that; or else leave it out.",
        )


def _flattened(schemas: Mapping[str, Schema], given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments with `next: {title}` as `next_title`, as the command line has it."""
    flat = {}
    for name, value in given.items():
        if schemas.get(name, {}).get("type") == "object" and isinstance(value, dict):
            flat.update({f"{name}_{key}": inner for key, inner in value.items()})
        else:
            flat[name] = value
    return flat


def _add(values: dict[str, Any], name: str, value: Any) -> None:
    """An argument may come twice, under two of its names."""
    earlier = values.get(name)
    if isinstance(earlier, list):
        value = [*earlier, *(item for item in value if item not in earlier)]
    elif earlier and value and earlier != value:
        raise RelayError(f"`{name}` is given twice, with different values.", "Give it once.")
    values[name] = value or earlier or value
