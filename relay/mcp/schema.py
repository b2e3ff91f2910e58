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
        """Keyword arguments for an engine: those of `names` that the client gave.

        `done="done_task"` passes the client's `done_task` as the engine's `done`.
        """
        picked = {name: self.arguments[name] for name in names if name in self.arguments}
        for engine_name, client_name in renamed.items():
            if client_name in self.arguments:
                picked[engine_name] = self.arguments[client_name]
        return picked

    @property
    def caller(self) -> dict[str, Any]:
        return {"model": self.model, "session": self.session}


@dataclass(frozen=True)
class Tool:
    """A tool that the server offers."""

    name: str
    description: str
    run: Callable[[Call], "Result"]
    properties: Mapping[str, Schema] = field(default_factory=dict)
    required: tuple[str, ...] = ()
    read_only: bool = False
    # It stands in for another server's tool: it checks its own arguments, and keeps that format.
    replaces_another: bool = False
    # Its answer holds only for the files as they were when it ran.
    judges_files: bool = False
    # It may make or end a claim, which the connection must follow.
    changes_claims: bool = False

    @property
    def schema(self) -> Schema:
        properties = dict(self.properties)
        if not self.replaces_another:
            properties["root"] = text()
        schema: Schema = {"type": "object", "properties": properties}
        if self.required:
            schema["required"] = list(self.required)
        return schema

    def checked(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        if self.replaces_another:
            return dict(arguments)
        given = known_arguments(self.schema["properties"], arguments)
        for name in self.required:
            if name not in given:
                raise RelayError(f"{self.name} needs `{name}`.", "Repeat the call with it.")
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
    schema = {"type": kind}
    if description:
        schema["description"] = description
    return schema


def known_arguments(
    properties: Mapping[str, Schema], values: Mapping[str, Any], prefix: str = ""
) -> dict[str, Any]:
    """The known arguments, checked. Clients add unknown ones, and send null for "not given"."""
    known = {}
    for name, schema in properties.items():
        if values.get(name) is not None:
            known[name] = _checked(schema, values[name], prefix + name)
    return known


def _checked(schema: Schema, value: Any, name: str) -> Any:
    kind = schema["type"]
    if kind == "array" and isinstance(value, str):
        value = [value]  # Models often send a single item bare.
    if type(value) not in _TYPES[kind]:  # Not isinstance, to which True is an integer.
        raise RelayError(f"`{name}` must be of type {kind}.", "Correct it and repeat the call.")
    if kind == "array":
        return [_checked(schema["items"], item, f"{name}[]") for item in value]
    if kind == "object":
        return known_arguments(schema["properties"], value, prefix=f"{name}.")
    return value
