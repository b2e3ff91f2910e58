"""What there is to plan, and what a planner is told."""

from relay.engines.tasks.criteria import criteria_progress, read_spec
from relay.state.known_secrets import known_secrets
from relay.state.project import Project
from relay.wording import fenced

_MOST_TASKS_LISTED = 100

_INSTRUCTIONS = """\
You are the planner. Turn the request below into acceptance criteria and a queue of tasks. Other \
agents will then do the tasks unattended, one at a time, and a reviewer will check each against \
its own words. Write no code and no tests. This folder is a copy of the project, and relay keeps \
only the tasks that you add and the lines that you add to SPEC.md. The project's instructions on \
claiming tasks and handing over are not for you.

1. Read SPEC.md and enough of the code to see what exists, and how it is tested.
2. If SPEC.md does not yet say what is wanted, add the request under its intent, and add one line \
under its acceptance criteria for each thing that must be true for a user, as `- [ ] Criterion`. \
Leave its other lines as they are.
3. Add the tasks in order. Each prints its id. If you have the tool `relay_task`, you may use that.

   relay task add "Title" --notes "…" --acceptance test:PATH --spec NUMBER --after T001

Make each task a small change that a user could notice, with its own tests, and that leaves the \
project working. Its agent sees only the task and the project, so say in --notes all that it must \
do, and nothing that another task does. Ask for no more than the request needs, since the reviewer \
holds the work to every word. --acceptance names a new test file, in the project's own manner, \
which that agent will write. For work that no test can show, such as a document, give `--proof \
optional` in its place. --spec is the number of a criterion, counted from 1, and every criterion \
needs a task. --after names a task whose work this one needs, or which changes the same lines. \
Both may be repeated.

Nobody can answer you now, so choose what users would expect where the request is silent. Where \
only a person can decide, give the task that needs the answer `--blocked "your question"`.

If a task must change what an existing test expects, a person has to allow that. Say so with a \
line `  May change: tests/test_name.py` under that task in TASKS.md, and relay will ask them."""


def what_to_plan(project: Project) -> str:
    """Return the request that SPEC.md makes: its criteria with no task, or else its intent."""
    spec = read_spec(project)
    if not spec.criteria:
        return "Plan what SPEC.md describes. It has no criteria yet." if spec.has_prose else ""
    ticked = {criterion.number for criterion in spec.criteria if criterion.is_ticked}
    rows = [
        f"{criterion.number}. {criterion.text}"
        for criterion in criteria_progress(project)
        if criterion.state == "no task" and criterion.number not in ticked
    ]
    return "\n".join(["Plan these criteria of SPEC.md, which have no task:", *rows]) if rows else ""


def plan_prompt(project: Project, request: str) -> str:
    parts = [_INSTRUCTIONS, "# The request", fenced(request)]
    if queued := [f"- {task.id} {task.headline}" for task in project.tasks if not task.finished]:
        parts += ["# Already in the queue", "\n".join(queued[:_MOST_TASKS_LISTED])]
    return known_secrets(project).hide("\n\n".join(parts) + "\n")
