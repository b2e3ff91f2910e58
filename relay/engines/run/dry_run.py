"""`relay run --dry-run`: what a run would do, with nothing changed and nothing started."""

from relay.engines.planner.prompt import what_to_plan
from relay.engines.run import order, preflight
from relay.engines.run.agent import Agent, Commission
from relay.engines.run.budget import Budget, caps_not_enforced
from relay.engines.run.commands import shell_rules
from relay.engines.run.disclosures import disclosures
from relay.engines.run.more_work import how_to_get_work
from relay.engines.run.notifier import services_for
from relay.engines.run.options import Options
from relay.engines.run.report import AgentToStart, DryRun, TaskToTake
from relay.lifecycle.queue import Queue
from relay.state.caller import Role
from relay.state.credentials import notify_urls
from relay.state.project import Project


def describe_run(project: Project, options: Options) -> DryRun:
    queue, settings = Queue(project), options.settings
    preflight.check_setup(project, options)
    likely = preflight.check_tasks(queue, options)
    taken = [task.id for task in likely]
    first = taken[0] if taken else "TASK"
    to_plan = what_to_plan(project) if options.plan else ""
    services, bad_urls = services_for(notify_urls())
    limits = {name: value for name, value in settings._asdict().items() if _is_a_limit(value)}
    return DryRun(
        order=tuple(TaskToTake(id=task.id, title=task.headline) for task in likely),
        agents=tuple(
            _how_to_start(project, options, one, "author", first) for one in options.agents
        ),
        reviewers=tuple(
            _how_to_start(project, options, one, "review", first) for one in options.reviewers
        ),
        more_work="" if likely or to_plan else how_to_get_work(queue),
        not_taken=order.left_out(queue, options, taken, taken),
        limits=limits,
        disclosures=tuple(disclosures(project, options)),
        notified=len(services),
        notices=(
            *bad_urls,
            *([f"It would first ask a planner: {to_plan}"] if to_plan else []),
            *caps_not_enforced(options),
            *preflight.uncommitted_files(project),
        ),
    )


def _how_to_start(
    project: Project, options: Options, agent: Agent, role: Role, task: str
) -> AgentToStart:
    commission = Commission(role, task, session="", folder=project.root)
    most_dollars = Budget(options).dollars_for_a_session()
    rules = shell_rules(project, role)
    launch = agent.launch(project, commission, rules, options.settings, most_dollars)
    return AgentToStart(
        name=agent.name,
        command=tuple(launch.command),
        environment=launch.environment,
        files={str(path): text for path, text in launch.files.items()},
    )


def _is_a_limit(value: object) -> bool:
    return isinstance(value, int | float) and value > 0
