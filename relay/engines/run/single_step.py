"""A run that starts only a reviewer or a planner, for a command of its own."""

from collections.abc import Iterator
from contextlib import contextmanager

from relay.engines.run import preflight
from relay.engines.run.agent import RUN_VARIABLE
from relay.engines.run.budget import caps_not_enforced
from relay.engines.run.context import FrontEnd, Run
from relay.engines.run.disclosures import disclosures
from relay.engines.run.options import Options
from relay.engines.run.own_agents import require_not_a_runs_agent
from relay.state.project import Project
from relay.workspace import descendants


@contextmanager
def run_for_one_step(project: Project, options: Options, front_end: FrontEnd) -> Iterator[Run]:
    """Yield a run that has made its checks and disclosures, and leaves nothing running."""
    require_not_a_runs_agent(project)
    preflight.require_a_committed_manifest(project)
    preflight.require_agents_installed(project, options)
    run = Run(project.root, options, front_end)
    for notice in (*disclosures(project, options), *caps_not_enforced(options)):
        run.say(notice)
    with descendants.watchdog(RUN_VARIABLE, run.id):
        yield run
