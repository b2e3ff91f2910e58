"""verify, rules and allow."""

import os
from pathlib import Path
from typing import Any

import click

import relay
from relay import render
from relay.cli import output
from relay.cli.command import TEXT, engine_command, model_option, session_option
from relay.engines.result import Result


@click.command()
@click.option("--fast", is_flag=True, help="Leave out R5, R6 and R8.")
@click.option("--gate", is_flag=True, help="Run the tests as `session end` would; commit nothing.")
@click.option("--base", metavar="REF", help="Judge everything since this commit.")
@click.option("--strict", is_flag=True, help="Exit 3 on changes that need a person's review.")
@click.option("--format", "style", type=click.Choice(["text", "github"]), help="github: annotate.")
@model_option
@session_option
@engine_command
def verify(style: str | None, **options: Any) -> Result:
    """Check the project's rules.

    Example: relay verify --gate --base origin/main
    """
    waiting = output.waiting() if options["gate"] else None
    result = relay.verify(**options, waiting=waiting)
    if style is None and os.environ.get("GITHUB_ACTIONS") == "true":
        style = "github"
    if style == "github":
        from relay.render.checks import github_log

        _add_to_job_summary(result)
        click.get_current_context().meta[TEXT] = github_log(result)
    return result


def _add_to_job_summary(result: Result) -> None:
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(summary).open("a", encoding="utf-8") as stream:
            stream.write(f"## relay verify\n\n{render.as_text(result)}\n")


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
