"""The GitHub workflow that checks each change, and what it shares with the nightly one."""

import json
import re

from relay.engines.setup.relay_source import relay_source
from relay.engines.setup.runner_installs import Installs, installs_for
from relay.errors import Refused
from relay.projection import templates
from relay.projection.scaffold import Piece
from relay.state import layout, survey
from relay.state.default_branch import default_branch
from relay.state.project import Project
from relay.testing.suites import suites_of

ADD_WORKFLOW = "relay onboard --workflow"
_VERSION_FILES = (".python-version", ".nvmrc", ".node-version", ".ruby-version")


def verify_workflow(project: Project, files: list[str]) -> tuple[list[Piece], list[str]]:
    """Return the piece that adds the workflow, if one can work, and notices. It replaces none."""
    has_one = project.raw(layout.WORKFLOW) is not None
    try:
        source = require_source(project, layout.WORKFLOW, ADD_WORKFLOW)
    except Refused as refusal:
        notice = f"No GitHub workflow was added. {refusal.message} {refusal.fix}"
        return [], [] if has_one else [notice]
    suites = suites_of(project, files)
    installs = installs_for(project, files, suites)
    text = templates.render(
        project,
        "workflow.yml",
        install_from=json.dumps(source),
        # In a filter, these characters would be read as a pattern.
        branch=json.dumps(re.sub(r"[+!]", r"\\\g<0>", default_branch(project))),
        gate_for=survey.languages(files) if installs.suffice else [],
        installs=install_steps(project, source, installs if installs.suffice else None),
    )
    notices = []
    if suites and not installs.suffice and not has_one:
        notices.append(
            "The workflow checks only the rules, since relay cannot tell all that your tests "
            f"need. To run the gate too, install that in {layout.WORKFLOW} and add `--gate`."
        )
    # One that was deleted by hand is also replaced in the commit.
    return [Piece(layout.WORKFLOW, lambda old: text, only_creates=has_one)], notices


def require_source(project: Project, path: str, command: str) -> str:
    """Return where a workflow at `path` gets relay. Refuse if no such workflow could work."""
    if project.checkout and project.checkout.top != project.root:
        raise Refused(
            "GitHub reads no workflow in a subfolder.",
            "Run relay from a workflow of your own at the top of the repository.",
        )
    if project.inside(path) is None:
        raise Refused(f"{path} leads outside the project.", f"Remove the link; run `{command}`.")
    if source := project.manifest.install_from or relay_source():
        return without_expression(source, "installFrom")
    raise Refused(
        "CI could not install relay, which came neither from a git URL nor from a clone of one.",
        f"Set installFrom in {layout.MANIFEST} to relay's git URL, such as "
        f'"git+https://example.com/relay.git", and run `{command}`.',
    )


def install_steps(project: Project, source: str, installs: Installs | None) -> str:
    """Return the YAML of the steps that install relay and, if given, the project."""
    scripts = installs.scripts if installs else {}
    without_expression(json.dumps(scripts), "A folder or a dependency")
    steps = templates.render(
        project,
        "workflow-installs.yml",
        install_from=json.dumps(source),
        scripts=scripts,
        node=bool(installs and installs.needs_node),
        ruby=bool(installs and installs.needs_ruby),
        pinned=[name for name in _VERSION_FILES if project.tree.is_file(name)],
    )
    return steps.rstrip("\n")


def without_expression(text: str, what: str) -> str:
    """Return a text that is to go into a workflow, unless GitHub would evaluate part of it."""
    if "${{" in text:
        raise Refused(f"{what} holds `${{{{`, which GitHub would evaluate.", "Take that out.")
    return text
