"""Describe a tool's arguments once, for both its JSON schema and the checking of calls."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from relay.errors import RelayError

if TYPE_CHECKING:
    from relay.engines.result import Result
    from relay.state.waiting import Waiting

Schema = dict[str, Any]

_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "boolean": (bool,),
    "integer": (int,),
    "number": (int, float),
    "array": (list,),
    "object": (dict,),
}


@dataclass(frozen=True)
class Call:
    """One call of a tool: its checked arguments, and what the connection knows besides."""

    arguments: Mapping[str, Any]
    root: str
    model: str | None
    session: str | None
    waiting: "Waiting"

    def pick(self, *names: str, **renamed: str) -> dict[str, Any]:
        """Keyword arguments for an engine: those that were given, under the engine's names."""
        wanted = {**{name: name for name in names}, **renamed}
        return {
            ours: self.arguments[theirs]
            for ours, theirs in wanted.items()
            if theirs in self.arguments
        }

    @property
    def caller(self) -> dict[str, Any]:
        return {"model": self.model, "session": self.session}


@dataclass(frozen=True)
class Tool:
    """One that `replaces_another` checks its own arguments, and gives that tool's results.

    The answer of one that `judges_files` holds only for the files as they were.
    """

    name: str
    description: str
    run: Callable[[Call], "Result"]
    properties: Mapping[str, Schema] = field(default_factory=dict)
    required: tuple[str, ...] = ()
    read_only: bool = False
    replaces_another: bool = False
    judges_files: bool = False

    @property
    def schema(self) -> Schema:
        required = {"required": list(self.required)} if self.required else {}
        root = {} if self.replaces_another else {"root": text()}
        return {"type": "object", "properties": {**self.properties, **root}, **required}

    def checked(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The known arguments. Clients add unknown ones, and send null for "not given"."""
        if self.replaces_another:
            return dict(arguments)
        given = known_arguments(self.schema["properties"], arguments)
        if missing := [name for name in self.required if name not in given]:
            raise RelayError(f"{self.name} needs `{missing[0]}`.", "Repeat the call with it.")
        return given


def text(description: str = "") -> Schema:
    return _typed("string", description)


def flag(description: str = "") -> Schema:
    return _typed("boolean", description)


def number(description: str = "") -> Schema:
    return _typed("number", description)


def integer(description: str = "") -> Schema:
    return _typed("integer", description)


def texts(description: str = "") -> Schema:
    return {**_typed("array", description), "items": text()}


def one_of(*choices: str) -> Schema:
    return {"type": "string", "enum": list(choices)}


def _typed(kind: str, description: str) -> Schema:
    return {"type": kind, **({"description": description} if description else {})}


def known_arguments(
    properties: Mapping[str, Schema], values: Mapping[str, Any], prefix: str = ""
) -> dict[str, Any]:
    return {
        name: _checked(expected, values[name], prefix + name)
        for name, expected in properties.items()
        if values.get(name) is not None
    }


def _checked(schema: Schema, value: Any, name: str) -> Any:
    kind = schema["type"]
    if kind == "array" and isinstance(value, str):
        value = [value]
    if type(value) not in _TYPES[kind]:
        raise RelayError(f"`{name}` must be of type {kind}.", "Correct it and repeat the call.")
    if kind == "array":
        return [_checked(schema["items"], item, f"{name}[]") for item in value]
    return known_arguments(schema["properties"], value, f"{name}.") if kind == "object" else value
