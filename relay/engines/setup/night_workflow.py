"""The GitHub workflow in which several workers turn labelled issues into pull requests."""

import re
import shlex
from dataclasses import replace

from relay.agents.launch import HEADLESS_TOOLS
from relay.engines.setup import workflows
from relay.engines.setup.runner_installs import installs_for
from relay.projection import templates
from relay.state import layout, survey
from relay.state.project import Project
from relay.testing.suites import suites_of
from relay.workspace import files

# These tools sign in with a token that is not among the keys by which they are billed.
_SIGNS_IN_WITH = {"cursor": "CURSOR_API_KEY", "copilot": "COPILOT_GITHUB_TOKEN"}
_HEADER = (
    "# Written by relay. Yours to edit: `relay connect actions` renews it only\n"
    "# while it is unchanged, which it tells by the checksum {}.\n"
)


def workflow_text(project: Project) -> str:
    source = workflows.require_source(project, layout.NIGHT_WORKFLOW, "relay connect actions")
    paths, tools = survey.project_files(project), _tools(project)
    installs = installs_for(project, paths, suites_of(project, paths))
    flags = shlex.join(word for agent in _agents(project) for word in ("--agent", agent))
    body = templates.render(
        project,
        "workflow-night.yml",
        # Most coding tools come from npm.
        installs=workflows.install_steps(project, source, replace(installs, needs_node=True)),
        tools={name: HEADLESS_TOOLS[name].how_to_install for name in tools},
        keys=[_key_of(name) for name in tools],
        agents=workflows.without_expression(flags, "run.agents"),
    )
    return _with_header(body)


def is_unedited(text: str) -> bool:
    text = text.replace("\r\n", "\n")
    return text == _with_header(re.sub(r"\A(#.*\n){2}", "", text))


def steps_for_a_person(project: Project) -> str:
    """Return what must be done on GitHub before the workflow can work."""
    keys = dict.fromkeys(map(_key_of, _tools(project)))
    steps = ["Commit these changes, and push them to the default branch."]
    steps += [f"Add the repository secret {key}." for key in keys]
    if own := [one.partition("=")[0] for one in _agents(project) if "=" in one]:
        steps.append(f"In the workflow, install what {', '.join(own)} needs.")
    steps.append(
        'Turn on "Allow GitHub Actions to create and approve pull requests" in the settings; or '
        "add a token as RELAY_GITHUB_TOKEN, so that checks also start by themselves. Then label "
        "some issues `relay`."
    )
    return " ".join(steps)


def _agents(project: Project) -> tuple[str, ...]:
    return project.manifest.run.agents or ("claude",)


def _tools(project: Project) -> list[str]:
    """Return the coding tools among the agents and the reviewers, but not the user's commands."""
    names = (name.strip().lower() for name in (*_agents(project), *project.manifest.run.reviewers))
    return [name for name in dict.fromkeys(names) if name in HEADLESS_TOOLS]


def _key_of(tool: str) -> str:
    return _SIGNS_IN_WITH.get(tool) or HEADLESS_TOOLS[tool].billing_keys[0]


def _with_header(body: str) -> str:
    return _HEADER.format(files.digest(body)[:8]) + body
