"""init, onboard, restructure and sync."""

from pathlib import Path
from typing import Any

import click

import relay
from relay.cli.command import engine_command, model_option
from relay.documents.manifest import LANGUAGES
from relay.engines.result import Result

_LANGUAGES = click.Choice(LANGUAGES)


@click.command()
@click.argument("folder", metavar="[DIR]", required=False)
@click.option("--name", default="", help="The project's name. [default: the folder's]")
@click.option("--preset", default="python", help="python (default), node, minimal or a folder.")
@click.option("--lang", type=_LANGUAGES, default="en", help="The language of the files.")
@click.option("--docs", is_flag=True, help="Add a docs folder for each phase.")
@click.option("--force", is_flag=True, help="Go ahead in a folder that holds work.")
@engine_command
def init(root: str | None, folder: str | None, **options: Any) -> Result:
    """Start a new project, green from its first commit.

    Example: relay init shop --preset node
    """
    return relay.init(Path(root or ".", folder or "."), **options)


@click.command()
@click.option("--dry-run", is_flag=True, help="Say what would change.")
@click.option("--no-commit", is_flag=True, help="Write the files, and commit nothing.")
@click.option(
    "--workflow/--no-workflow", default=None, help="Add the GitHub workflow. [default: at first]"
)
@click.option("--test-command", metavar="CMD", default="", help="How to run the tests.")
@click.option("--accept-failures", is_flag=True, help="Run the tests; tolerate those that fail.")
@click.option(
    "--checks", is_flag=True, help="Add the linters and format checks that pass to the gate."
)
@click.option("--lang", type=_LANGUAGES, help="The language of the files.")
@click.option("--message", default="", help="The commit's message, if a hook rejects relay's.")
@engine_command
def onboard(no_commit: bool, **options: Any) -> Result:
    """Add relay to an existing project, keeping all that you wrote.

    Example: relay onboard --test-command "make test"
    """
    return relay.onboard(commit=not no_commit, **options)


@click.command()
@click.option("--confirm", is_flag=True, help="Carry the plan out, in one commit.")
@click.option("--message", default="", help="The commit's message, if a hook rejects relay's.")
@model_option
@engine_command
def restructure(**options: Any) -> Result:
    """Plan moving loose code into src/, tests/ and scripts/.

    Example: relay restructure --confirm
    """
    return relay.restructure(**options)


@click.command()
@click.option("--check", is_flag=True, help="Change nothing; exit 1 if a sync would.")
@click.option("--fold", is_flag=True, help="Apply and remove the files in .relay/pending/.")
@click.option("--from", "source", metavar="DIR|GIT-URL", help="Copy a team's templates and rules.")
@engine_command
def sync(**options: Any) -> Result:
    """Generate AGENTS.md, CLAUDE.md and GEMINI.md afresh, and mend what merges leave.

    Example: relay sync --check
    """
    return relay.sync(**options)
