"""Turn JSON into typed values and back, tolerating what another version of relay wrote.

An unknown key is ignored. An item of the wrong shape is dropped, and a field of the wrong shape
gets its default.
"""

from contextlib import suppress
from dataclasses import is_dataclass
from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin


class WrongShape(ValueError):
    """The JSON cannot be read as the wanted type."""


def to_json(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    kind: Any = type(value)
    if _is_record(kind):
        return {name: to_json(getattr(value, name)) for name in _fields_of(kind)}
    if isinstance(value, dict):
        return {key: to_json(item) for key, item in value.items()}
    return [to_json(item) for item in value]


def from_json(kind: Any, data: Any) -> Any:
    """Read `data` as a plain type, a literal, a union, a collection or a record."""
    container, parameters = get_origin(kind), get_args(kind)
    if kind is Any:
        return data
    if container in (UnionType, Union):
        for option in parameters:
            with suppress(WrongShape):
                return from_json(option, data)
    elif container is Literal:
        if data in parameters:
            return data
    elif container is dict and isinstance(data, dict):
        return _mapping(parameters[1], data)
    elif container in (list, tuple) and isinstance(data, list):
        return container(_items(parameters[0], data))
    elif _is_record(kind) and isinstance(data, dict):
        return _record(kind, data)
    elif type(data) is kind or (kind is float and type(data) is int):
        return data
    raise WrongShape(f"{type(data).__name__} is not {kind}")


def _is_record(kind: Any) -> bool:
    return is_dataclass(kind) or hasattr(kind, "_fields")


@cache
def _fields_of(kind: Any) -> dict[str, Any]:
    """The type of each of a record's fields, the inherited ones included."""
    fields: dict[str, Any] = {}
    for ancestor in reversed(kind.__mro__):
        fields.update(getattr(ancestor, "__annotations__", {}))
    return fields


def _mapping(kind: Any, data: dict[str, Any]) -> dict[str, Any]:
    mapping = {}
    for key, item in data.items():
        with suppress(WrongShape):
            mapping[key] = from_json(kind, item)
    return mapping


def _items(kind: Any, data: list[Any]) -> list[Any]:
    items = []
    for item in data:
        with suppress(WrongShape):
            items.append(from_json(kind, item))
    return items


def _record(kind: Any, data: dict[str, Any]) -> Any:
    values = {}
    for name, field_kind in _fields_of(kind).items():
        if name in data:
            with suppress(WrongShape):
                values[name] = from_json(field_kind, data[name])
    try:
        return kind(**values)
    except TypeError as error:  # A field that has no default is missing.
        raise WrongShape(str(error)) from None
