"""Choose the definitions that a test must notice when they are emptied."""

import re

from relay.gate.proof.work import WorkParts
from relay.syntax.definitions import Definition, is_called_by_a_framework, names_used_by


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
    # Any test fails when a route is emptied, whatever the function behind it does.
    behind_routes = [one for one in added if not _is_a_route(work, one, added)]
    return behind_routes or added or definitions


def _is_a_route(work: WorkParts, function: Definition, added: list[Definition]) -> bool:
    """Whether a function calls another new one, and is itself called only by a framework."""
    others = {one.short_name for one in added if one != function and one.is_function}
    used = names_used_by(function)
    if not function.is_function or others.isdisjoint(used):
        return False
    if is_called_by_a_framework(function) and not function.short_name.startswith("__"):
        return function.short_name != "constructor"
    call = re.compile(rf"(?<!def )(?<!function )\b{re.escape(function.short_name)}\(")
    code = [source.content.decode(errors="replace") for source in work.product.new_sources]
    return not any(map(call.search, [*code, *map(work.code_of, work.own_tests)]))
