"""What a run says before it starts anything: what the manifest has it run, and who is billed."""

import os
import shlex
from collections.abc import Iterator

from relay import secrets
from relay.engines.run.options import Options
from relay.state import layout
from relay.state.project import Project


def disclosures(project: Project, options: Options) -> list[str]:
    commands = [f"{key}: {value}" for key, value in _commands_in_the_manifest(project, options)]
    return [
        *(secrets.redact(f"From {layout.MANIFEST}, {one}") for one in commands),
        *_billing(options),
    ]


def _commands_in_the_manifest(project: Project, options: Options) -> Iterator[tuple[str, str]]:
    """Yield each command in the manifest with its key, since a stranger may have written it."""
    manifest = project.manifest
    for key in options.named_by_the_manifest:
        yield from ((f"run.{key}", agent) for agent in getattr(manifest.run, key))
    for agent in options.every_agent:
        if arguments := manifest.run.arguments.get(agent.name):
            yield f"run.arguments.{agent.name}", shlex.join(arguments)
    yield from (("run.allow", command) for command in manifest.run.allow)
    yield from (("acceptance.commands", command) for command in manifest.acceptance_commands)
    for key, words in (
        ("worktree.setup", manifest.worktree_setup),
        ("worktree.teardown", manifest.worktree_teardown),
        ("gate.setup", manifest.gate.setup),
    ):
        if words:
            yield key, shlex.join(words)
    for key, suites in (
        ("gate.suites", manifest.gate.suites or ()),
        ("gate.checks", manifest.gate.checks),
    ):
        for suite in suites:
            steps = filter(None, (suite.build, (*suite.env, *suite.command)))
            yield key, " && ".join(map(shlex.join, steps))


def _billing(options: Options) -> Iterator[str]:
    for agent in options.every_agent:
        if key := agent.billing_key(os.environ):
            yield (
                f"{agent.name} may be billed to the API key in {key}, and not to a subscription. "
                f"--max-cost is ${options.settings.max_cost:g}. To keep the key from it, "
                f"run `env -u {key} relay run …`."
            )
