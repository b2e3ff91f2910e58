"""Building on work that has not landed: which work may be built on, and whether it still stands.

A task's branch records the handoffs that it was built on. A handoff keeps its id from being held
to being landed, and any other attempt gets a new one.
"""

from relay.documents.tasks import DONE, DROPPED
from relay.lifecycle.record import TaskRecord, tasks_with_a_branch
from relay.state.project import Project
from relay.state.run_records import Held, HoldKind
from relay.state.shared_work import all_shared_work
from relay.state.view import ProjectView

# The holds that leave the code itself in no doubt.
_KINDS_TO_BUILD_ON: set[HoldKind] = {"old tests", "sign-off"}


def may_be_built_on(held: Held) -> bool:
    """Whether a held handoff finishes its task, and is held only for old tests or a sign-off."""
    return held.is_a_saved_finish and bool(held.kinds) and _KINDS_TO_BUILD_ON.issuperset(held.kinds)


def outdated_tasks(project: Project) -> dict[str, tuple[str, ...]]:
    """Return the tasks that were built on work which was since rejected or changed, with whose."""
    main, outdated = project, {}
    if project.root != project.main_root:
        main = Project(project.main_root)
    for task in tasks_with_a_branch(project):
        built_on = TaskRecord(project, task).branch.built_on
        fallen = [
            one for one, handoff in built_on.items() if finishing_handoff(main, one) != handoff
        ]
        if fallen:
            outdated[task] = tuple(fallen)
    return outdated


def finishing_handoff(main: Project, task_id: str) -> str:
    """Return the id of the handoff that finishes a task now: held, on any branch or landed."""
    task, record = main.find_task(task_id), TaskRecord(main, task_id)
    if task is None or task.mark == DROPPED:
        return ""
    if task.mark == DONE:
        return _newest_finish(main, task_id)
    if held := record.held:
        return held.handoff_id
    finish = record.finish
    if finish and (tip := main.require_repo().resolve(f"refs/heads/{finish.branch}")):
        return record.branch.finished_by or _newest_finish(main.at(tip), task_id)
    shared = all_shared_work(main).get(task_id)
    return shared.handoff if shared else ""


def _newest_finish(project: ProjectView, task: str) -> str:
    entry = project.finishing_entries.get(task)
    return entry.handoff_id if entry else ""
