"""`relay run --dry-run`: what a run would do, with nothing changed and nothing started."""

from relay.engines.run import order, preflight
from relay.engines.run.budget import Budget, caps_not_enforced
from relay.engines.run.disclosures import disclosures
from relay.engines.run.options import Options
from relay.engines.run.report import PlannedAgent, PlannedTask, RunPlan
from relay.lifecycle.queue import Queue
from relay.state.project import Project


def plan_run(project: Project, options: Options) -> RunPlan:
    queue, settings = Queue(project), options.settings
    preflight.check_setup(project, options)
    likely = preflight.check_tasks(queue, options)
    taken = [task.id for task in likely]
    agents = []
    for agent in options.agents:
        dollars = Budget(options).dollars_for_a_session()
        launch = agent.launch(project, taken[0] if taken else "TASK", dollars)
        planned = PlannedAgent(
            name=agent.name,
            command=tuple(launch.command),
            environment=launch.environment,
            files={str(path): text for path, text in launch.files.items()},
        )
        agents.append(planned)
    limits = {name: value for name, value in settings._asdict().items() if _is_a_limit(value)}
    return RunPlan(
        order=tuple(PlannedTask(id=task.id, title=task.headline) for task in likely),
        agents=tuple(agents),
        not_taken=order.left_out(queue, options, taken, taken),
        limits=limits,
        disclosures=tuple(disclosures(project, options)),
        notices=(
            *caps_not_enforced(options),
            *preflight.uncommitted_files(project),
        ),
    )


def _is_a_limit(value: object) -> bool:
    return isinstance(value, int | float) and value > 0
