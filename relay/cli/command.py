"""What all commands share: --root, --json, leases and the handling of failure."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

import click

from relay import render
from relay.cli import output
from relay.engines.result import Result
from relay.errors import RelayError

model_option = click.option("--model", help="Who you are. [default: RELAY_MODEL, or detected]")
session_option = click.option(
    "--session", help="The id that `claim` gave. [default: RELAY_SESSION]"
)


def engine_command(function: Callable[..., Result]) -> Callable[..., None]:
    """Turn a function that returns a result into the body of a command."""

    @click.option("--root", metavar="DIR", help="The project. [default: the nearest one upwards]")
    @click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
    @wraps(function)
    def command(as_json: bool, **arguments: Any) -> None:
        try:
            # `doctor` changes nothing, and `brief --input` reads nothing but its input.
            if function.__name__ != "doctor" and not arguments.get("facts"):
                _renew_leases(arguments)
            result = function(**arguments)
        except (click.ClickException, click.Abort):
            raise
        except Exception as error:
            if os.environ.get("RELAY_DEBUG") == "1":
                raise
            result = render.failure(error)
        meta = click.get_current_context().meta
        as_json = as_json or meta.get("always_json", False)
        output.finish(result, as_json=as_json, text=meta.get("text", render.as_text))

    return command


def complete_task(ctx: click.Context, parameter: click.Parameter, typed: str) -> list[Any]:
    from click.shell_completion import CompletionItem

    from relay.state.project import open_project

    try:
        tasks = open_project(ctx.params.get("root")).tasks
    except (RelayError, OSError):
        return []
    found = [task for task in tasks if not task.finished and task.id.startswith(typed.upper())]
    return [CompletionItem(task.id, help=task.title.partition("\n")[0][:60]) for task in found]


def _renew_leases(arguments: dict[str, Any]) -> None:
    from relay.state.leases import renew_leases

    with suppress(RelayError):
        renew_leases(arguments["root"], arguments.get("model"), arguments.get("session"))
