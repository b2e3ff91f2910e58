"""Describe a tool's arguments once, for both its JSON schema and the checking of calls."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from relay.errors import RelayError

if TYPE_CHECKING:
    from relay.engines.result import Result
    from relay.state.deadline import Waiting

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
    # The coding tool that is calling, as `claim_task` takes it.
    client: str | None = None
    # The arguments that the tool has asked for.
    used: set[str] = field(default_factory=lambda: {"root", "model", "session"})

    def get(self, name: str, default: Any = None) -> Any:
        self.used.add(name)
        return self.arguments.get(name, default)

    def pick(self, *names: str, **renamed: str) -> dict[str, Any]:
        """Keyword arguments for an engine: those of `names` that the client gave.

        `done="done_task"` passes the client's `done_task` as the engine's `done`.
        """
        wanted = {**{name: name for name in names}, **renamed}
        return {ours: self.get(name) for ours, name in wanted.items() if name in self.arguments}

    @property
    def unused(self) -> list[str]:
        """The arguments that the tool never asked for, less empty ones, which some clients send."""
        return [name for name, value in self.arguments.items() if value and name not in self.used]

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
    # The command line's names work too. They are not listed, since every session pays for the list.
    aliases: Mapping[str, str] = field(default_factory=dict)
    unlisted: Mapping[str, Schema] = field(default_factory=dict)
    required: tuple[str, ...] = ()
    read_only: bool = False
    # It writes, but no argument makes it take away or overwrite what someone else made.
    only_adds: bool = False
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


def known_arguments(properties: Mapping[str, Schema], values: Mapping[str, Any]) -> dict[str, Any]:
    """The known arguments, checked. Clients add unknown ones, and send null for "not given"."""
    known = {}
    for name, schema in properties.items():
        if values.get(name) is not None:
            known[name] = checked_value(schema, values[name], name)
    return known


def checked_value(schema: Schema, value: Any, name: str) -> Any:
    kind = schema["type"]
    if kind == "array" and isinstance(value, str):
        value = [value]  # Models often send a single item bare.
    if type(value) not in _TYPES[kind]:  # Not isinstance, to which True is an integer.
        raise RelayError(f"`{name}` must be of type {kind}.", "Correct it and repeat the call.")
    if kind == "array":
        return [checked_value(schema["items"], item, f"{name}[]") for item in value]
    return value
