"""Choose the definitions that a test must notice when they are emptied."""

import re
from collections.abc import Collection

from relay.gate.proof.work import WorkParts
from relay.syntax.definitions import (
    Definition,
    callbacks_in,
    is_called_by_a_framework,
    names_used_by,
)

_CALL = re.compile(r"(?<!def )(?<!function )\b(\w+)\(")


def changed_definitions(work: WorkParts) -> list[Definition]:
    """Return the functions that were added or changed; with none, the constants and classes."""
    functions = work.product.functions
    # A declared class is mostly its fields, even if it also says how it is printed.
    if all(function.short_name in ("__repr__", "__str__") for function in functions):
        return [*functions, *work.product.constants]
    return functions


def to_empty(work: WorkParts) -> list[Definition]:
    """Return what the work added, so that old code is not noticed in its place.

    If it added nothing, return what it changed.
    """
    definitions = changed_definitions(work)
    added = list(filter(work.product.is_added, definitions))
    return _behind_routes(work, added) or definitions


def beyond_set_up(
    work: WorkParts, targets: list[Definition], set_up: Collection[Definition]
) -> list[Definition]:
    """Return the targets, with the handlers of each function of the `set_up` in its place."""
    rest = []
    for target in targets:
        rest += callbacks_in(target) if target in set_up else [target]
    return _behind_routes(work, [one for one in rest if one not in set_up])


def has_a_route(work: WorkParts) -> bool:
    """Whether the work adds a function that a framework calls, and that leads to a new one."""
    added = work.product.added_functions
    return _behind_routes(work, added) != added


def _behind_routes(work: WorkParts, definitions: list[Definition]) -> list[Definition]:
    """Any test fails when a route is emptied, whatever the function behind it does."""
    called = _names_called(work)
    return [one for one in definitions if not _is_a_route(one, definitions, called)] or definitions


def _names_called(work: WorkParts) -> set[str]:
    """Return the names that the changed files and the work's tests call."""
    code = [source.content.decode(errors="replace") for source in work.product.new_sources]
    return set(_CALL.findall("\n".join([*code, work.code_of(work.own_tests)])))


def _is_a_route(function: Definition, added: list[Definition], called: set[str]) -> bool:
    """Whether a function leads to another new one, and is itself called by a framework."""
    name = function.short_name
    if not function.is_function or name == "constructor" or name.startswith("__"):
        return False
    others = {one.short_name for one in added if one.is_function and one != function}
    is_an_entry = is_called_by_a_framework(function) or name not in called
    return is_an_entry and not others.isdisjoint(names_used_by(function))
