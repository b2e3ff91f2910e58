"""What all commands share: --root, --json, leases and the handling of failure."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

import click

from relay.cli import output
from relay.cli.heartbeat import Heartbeat
from relay.engines.arguments import require_own_words
from relay.engines.result import Result
from relay.errors import RelayError

# Keys in click's `Context.meta`, by which a command changes how its result is printed.
ALWAYS_JSON = "relay.always_json"
TEXT = "relay.text"

model_option = click.option("--model", help="Who you are. [default: RELAY_MODEL, or detected]")
session_option = click.option(
    "--session", help="The id that `claim` gave. [default: RELAY_SESSION]"
)


def engine_command(function: Callable[..., Result]) -> Callable[..., None]:
    """Turn a function that returns a result into the body of a command.

    Running it renews the caller's leases. On a pipe, it has a heartbeat.
    """

    @wraps(function)
    def renew_and_run(**arguments: Any) -> Result:
        with click.get_current_context().ensure_object(Heartbeat).beating():
            if not arguments.get("facts"):  # `brief --input` reads nothing but its input.
                _renew_leases(arguments)
            return function(**arguments)

    return read_only_command(renew_and_run)


def read_only_command(function: Callable[..., Result]) -> Callable[..., None]:
    """The same for a command that promises to change nothing, not even a lease."""

    @click.option("--root", metavar="DIR", help="The project. [default: the nearest one upwards]")
    @click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
    @wraps(function)
    def command(as_json: bool, **arguments: Any) -> None:
        try:
            _require_filled_in(arguments)
            result = function(**arguments)
        except (click.ClickException, click.Abort):
            raise
        except Exception as error:
            result = output.failure(error, root=arguments["root"])
        meta = click.get_current_context().meta
        as_json = as_json or meta.get(ALWAYS_JSON, False)
        output.finish(result, as_json=as_json, text=meta.get(TEXT))

    return command


def _require_filled_in(arguments: dict[str, Any]) -> None:
    for parameter in click.get_current_context().command.params:
        is_option = isinstance(parameter, click.Option)
        name = parameter.opts[0] if is_option else parameter.human_readable_name
        given = arguments.get(parameter.name or "")
        for value in given if isinstance(given, tuple) else (given,):
            if isinstance(value, str):
                require_own_words(name, value)


def complete_task(ctx: click.Context, parameter: click.Parameter, typed: str) -> list[Any]:
    """Shell completion: the unfinished tasks whose ids start with what was typed."""
    from click.shell_completion import CompletionItem

    from relay.state.project import open_project

    try:
        tasks = open_project(ctx.params.get("root")).tasks
    except (RelayError, OSError):
        return []
    items = []
    for task in tasks:
        if not task.finished and task.id.startswith(typed.upper()):
            first_line = task.title.partition("\n")[0]
            items.append(CompletionItem(task.id, help=first_line[:60]))
    return items


def _renew_leases(arguments: dict[str, Any]) -> None:
    from relay.state.leases import renew_leases

    with suppress(RelayError):  # The command itself will report what is wrong.
        renew_leases(arguments["root"], arguments.get("model"), arguments.get("session"))
