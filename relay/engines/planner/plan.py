"""Have an agent plan a request, and keep its plan."""

from relay.engines import arguments
from relay.engines.planner.keeping import keep
from relay.engines.planner.prompt import plan_prompt, what_to_plan
from relay.engines.planner.proposal import PlannersDocuments
from relay.engines.run.consult import Consultation, NoAnswer, consult
from relay.engines.run.context import FrontEnd, Run
from relay.engines.run.options import Options
from relay.engines.run.report import Planned
from relay.engines.run.single_step import run_for_one_step
from relay.engines.tasks.criteria import read_spec, stale_links
from relay.engines.tasks.views import TaskView
from relay.errors import Refused
from relay.lifecycle import actions
from relay.lifecycle.queue import Queue
from relay.state.project import Project

# What the story of a run shows for the planner in place of a task's title.
PLANNING = "Plan what SPEC.md has that no task covers"


def plan(project: Project, text: str | None, options: Options, front_end: FrontEnd) -> Planned:
    """Plan a text or, with none, whatever SPEC.md has that no task covers."""
    request = what_to_plan(project) if text is None else arguments.text("TEXT", text, required=True)
    if not request:
        raise Refused(
            "There is nothing to plan: SPEC.md is empty, or each of its criteria has a task.",
            'Say what you want: `relay plan "…"`.',
        )
    with run_for_one_step(project, options, front_end) as run:
        return plan_in(run, request)


def plan_in(run: Run, request: str) -> Planned:
    """Plan a request with the run's agents. If none leaves a plan, the status is an error."""
    project = run.project()
    documents, criteria_before = PlannersDocuments(project), read_spec(project)
    consultation = Consultation(
        role="plan",
        task="",
        title=PLANNING,
        commit=project.require_repo().text("rev-parse", "HEAD"),
        prompt=plan_prompt(project, request),
        set_up=documents.lay_out,
        read=documents.read,
        say=run.say,
    )
    try:
        agent, proposal = consult(run, run.options.agents, consultation)
    except NoAnswer as failure:
        output = project.run_state.output_folder("plan")
        return Planned(
            usage=run.budget.used_by("plan"),
            status="error",
            message=f"There is no plan, as {failure}.",
            fix=f"Repeat the command, or name another agent. The output is in {output}",
        )
    tasks, commit, notices = keep(run.project(), proposal, agent.name)
    after = run.project()
    queue, criteria = Queue(after), read_spec(after).criteria
    for_a_person = [actions.answer(task.id) for task in tasks if task.field("blocked")]
    for task, proposed in zip(tasks, proposal.tasks, strict=True):
        if proposed.may_change:
            for_a_person.append(actions.allow_changes(task.id, proposed.may_change))
    return Planned(
        agent=agent.name,
        criteria=tuple(one.text for one in criteria if not criteria_before.linked_by(one.text)),
        tasks=tuple(TaskView.of(task, queue) for task in tasks),
        actions=tuple(for_a_person),
        commit=commit,
        usage=run.budget.used_by("plan"),
        notices=(*proposal.notices, *notices, *stale_links(after)),
    )
