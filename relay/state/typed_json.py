"""Turn JSON into typed values and back, tolerating what another version of relay wrote.

An unknown key is ignored. An item of the wrong shape is dropped, and a field that is missing or of
the wrong shape gets its default. Strict reading refuses the whole value instead.
"""

from contextlib import AbstractContextManager, nullcontext, suppress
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


def from_json(kind: Any, data: Any, *, strict: bool = False) -> Any:
    """Read `data` as a plain type, a literal, a union, a collection or a record.

    With `strict`, raise WrongShape rather than drop an item or fall back on a default.
    """
    container, parameters = get_origin(kind), get_args(kind)
    if kind is Any:
        return data
    if container in (UnionType, Union):
        for option in parameters:
            with suppress(WrongShape):
                return from_json(option, data, strict=strict)
    elif container is Literal:
        if data in parameters:
            return data
    elif container is dict and isinstance(data, dict):
        return _mapping(parameters[1], data, strict)
    elif container in (list, tuple) and isinstance(data, list):
        return container(_items(parameters[0], data, strict))
    elif _is_record(kind) and isinstance(data, dict):
        return _record(kind, data, strict)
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


def _tolerance(strict: bool) -> AbstractContextManager[None]:
    """Return a context that passes over a part of the wrong shape, unless reading is strict."""
    return nullcontext() if strict else suppress(WrongShape)


def _mapping(kind: Any, data: dict[str, Any], strict: bool) -> dict[str, Any]:
    mapping = {}
    for key, item in data.items():
        with _tolerance(strict):
            mapping[key] = from_json(kind, item, strict=strict)
    return mapping


def _items(kind: Any, data: list[Any], strict: bool) -> list[Any]:
    items = []
    for item in data:
        with _tolerance(strict):
            items.append(from_json(kind, item, strict=strict))
    return items


def _record(kind: Any, data: dict[str, Any], strict: bool) -> Any:
    values = {}
    for name, field_kind in _fields_of(kind).items():
        if name in data:
            with _tolerance(strict):
                values[name] = from_json(field_kind, data[name], strict=strict)
        elif strict:
            raise WrongShape(f"{kind.__name__} lacks {name}")
    try:
        return kind(**values)
    except TypeError as error:  # A field that has no default is missing.
        raise WrongShape(str(error)) from None
