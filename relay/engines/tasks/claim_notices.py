"""What a task's new holder should know."""

from relay import agents
from relay.documents.tasks import Task
from relay.engines.saved_work import store
from relay.lifecycle.record import TaskRecord
from relay.state.claims import Claim
from relay.state.patterns import without_a_file
from relay.state.project import Project


def how_to_reach_worktree(claim: Claim) -> list[str]:
    """Say how to let a coding tool write in a worktree, outside the folder it started in."""
    how = agents.named(claim.tool.partition(":")[0]).how_to_add_folder
    if not how:
        return []
    return [f"If you may not write there, ask the user for {how.format(folder=claim.checkout)}."]


def patterns_with_no_file(project: Project, claim: Claim) -> list[str]:
    unmatched = without_a_file(project, claim.owns)
    if not unmatched:
        return []
    return [
        f"No file matches {', '.join(unmatched)} yet. If that is a mistake, claim again with "
        "--resume and one --owns for each pattern, written from the project's top."
    ]


def about_held_work(project: Project, task: str) -> list[str]:
    if (held := TaskRecord(project, task).held) is None:
        return []
    notice = f"It is held for a person, and a new handoff would replace that: {held.reasons[0]}."
    if held.snapshot:
        notice += (
            f" If its work is not here, `{store.restore_command(store.ref_for('held', task))}`."
        )
    return [notice]


def about_rejected_work(project: Project, task: Task) -> list[str]:
    if not task.field("rejected") or project.repo is None:
        return []
    if saved := [one for one in store.saved_here(project.repo, "rejected") if one.name == task.id]:
        restore = saved[-1].restore_command
        return [f"To start from the rejected attempt, if it is not here: `{restore}`."]
    return []


def about_parked_work(project: Project, task: str) -> list[str]:
    if project.repo and (saved := store.newest_parked(project.repo).get(task)):
        return [f"Earlier work on it is parked; if it is not here, `{saved.restore_command}`."]
    return []
