"""Tasks whose work is on the remote: show them, add them, and pass a person's word on."""

from relay.documents.tasks import Task
from relay.state import layout, shared_claims, shared_work
from relay.state.edit import editing
from relay.state.project import Project


def with_shared_tasks(project: Project) -> Project:
    """Return the checkout as it would be with those tasks, for a command that only reads."""
    if not (missing := _missing_tasks(project)):
        return project
    return project.overlaid({layout.TASKS: project.stored_ledger.tasks.add(missing).text.encode()})


def add_shared_tasks(project: Project) -> None:
    """Add the tasks that await someone on the remote, and which only another clone has had."""
    if _missing_tasks(project):
        with editing(project) as edit:
            edit.save(edit.tasks.add(_missing_tasks(edit)))


def fetch_shared_tasks(project: Project) -> list[str]:
    """Fetch the team's claims, and add those tasks. Return a notice if that fails."""
    notices = shared_claims.refresh(project)
    add_shared_tasks(project)
    return notices


def unblock_on_the_remote(main: Project, task: Task) -> None:
    """Let agents in every clone take a task that a run has left, with the answers that it has."""
    work = shared_work.shared_work(main, task.id)
    if work and work.outcome in ("blocked", "parked"):
        from relay.engines.saved_work.on_the_remote import sent_back

        # The turn stays, so the clone that has the worktree carries on in it.
        answered = sent_back(work, "", answers=task.field("answers"))._replace(turn=work.turn)
        shared_work.save(main, task.id, work, answered, keeps_claim=True)


def _missing_tasks(project: Project) -> list[Task]:
    missing = []
    for task_id, work in sorted(shared_work.all_shared_work(project).items()):
        # Work that was rejected whole comes back only with its issue, if that is still wanted.
        is_over = work.outcome == "done" or (work.outcome == "sent back" and not work.head)
        task = shared_work.task_of(work)
        if task and task.id == task_id and not is_over and project.find_task(task_id) is None:
            missing.append(task.with_fields({"Rejected": ""}, project.language))
    return missing
