"""verify, rules and allow."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import relay
from relay.cli import output
from relay.cli.command import TEXT, engine_command, model_option, session_option
from relay.engines.result import Result
from relay.errors import RelayError


@click.command()
@click.option("--fast", is_flag=True, help="Leave out R5, R6 and R8.")
@click.option("--gate", is_flag=True, help="Run the tests as `session end` would; commit nothing.")
@click.option("--base", metavar="REF", help="Judge all since this commit. [in CI: the event's]")
@click.option("--strict", is_flag=True, help="Exit 3 on changes that need a person's review.")
@click.option("--format", "style", type=click.Choice(["text", "github"]), help="github: annotate.")
@model_option
@session_option
@engine_command
def verify(style: str | None, **options: Any) -> Result:
    """Check the project's rules.

    Example: relay verify --gate --base origin/main
    """
    from relay.state.caller import is_started_by_a_run

    # An agent that works in a CI job inherits its variables, but does not speak for the job.
    if style is None and os.environ.get("GITHUB_ACTIONS") == "true" and not is_started_by_a_run():
        style = "github"
    waiting = output.waiting() if options["gate"] else None
    if style != "github":
        return relay.verify(**options, waiting=waiting)

    from relay.render.checks import github_log
    from relay.render.job_summary import JobSummary

    try:
        result = relay.verify(**options, waiting=waiting)
    except RelayError as error:
        _add_to_job_summary(JobSummary(_secret_hider(options["root"])).of_error(error))
        raise
    base = result.gate.branch.base if result.gate and result.gate.branch else None
    _add_to_job_summary(JobSummary(_secret_hider(options["root"], base)).of_result(result))
    click.get_current_context().meta[TEXT] = github_log(result)
    return result


def _secret_hider(root: str | None, base: str | None = None) -> Callable[[str], str]:
    """Return a function that hides the job's own secrets, and whatever looks like one."""
    from relay import secrets
    from relay.state.known_secrets import known_secrets
    from relay.state.project import Project, existing_folder

    known = known_secrets(Project(existing_folder(root)), base)
    return lambda text: secrets.redact_freely(known.hide(text))


def _add_to_job_summary(text: str) -> None:
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(summary).open("a", encoding="utf-8") as stream:
            stream.write(text)


@click.command()
@engine_command
def rules(root: str | None) -> Result:
    """List the rules, at this project's levels.

    Example: relay rules
    """
    return relay.list_rules(root)


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@engine_command
def allow(root: str | None, paths: tuple[str, ...]) -> Result:
    """Accept a top-level entry (R2), or exempt a page under docs/ (R3).

    Example: relay allow examples
    """
    return relay.allow(root, paths)
