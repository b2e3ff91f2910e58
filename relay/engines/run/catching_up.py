"""How `relay run --pr` begins: with what `relay pr` does, and on the remote's newest base."""

from relay.engines.pull_requests import base_branch
from relay.engines.run.context import Run
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import attempted_tasks
from relay.state import remote


def catch_up_with_the_forge(run: Run) -> None:
    """Bring the base and the pull requests up to date. A forge that is down stops nothing.

    A base for which no pull request can be made is refused.
    """
    project = run.project()
    sync, queue = run.sync, Queue(project)
    # The run has yet to review these.
    unreviewed = [
        task
        for task in attempted_tasks(project)
        if task in queue.unmerged and not (task in queue.shared and queue.shared[task].handoff)
    ]
    try:
        sync.fetch(base=run.base_name)
        run.notices += base_branch.catch_up(run.project(), run.base_name)
        base_branch.require_code_pushed(run.project(), run.base_name, "HEAD")
        synced = sync.everything(but=unreviewed)
    except remote.RemoteRefused as error:
        run.forge_problem = error.message
    else:
        run.notices += synced.notices
        run.forge_problem = synced.message
    if run.forge_problem:
        run.notices.append(f"Not all pull requests are up to date. {run.forge_problem}")
