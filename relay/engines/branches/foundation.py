"""The commit from which a task starts when the tasks that it comes after have not landed."""

from typing import NamedTuple

from relay.documents.tasks import Task
from relay.engines.branches.merge import merged_tree
from relay.engines.branches.own_work import own_start, start_unless_in_base
from relay.errors import Refused
from relay.lifecycle.queue import Queue
from relay.lifecycle.stacking import finishing_handoff
from relay.state import history, layout, remote
from relay.state.run_records import Held
from relay.wording import first_few
from relay.workspace.repo import Repo
from relay.workspace.stage import set_entries, staging, store_commit


class Foundation(NamedTuple):
    """A commit, and the id of each unlanded handoff whose work it has, by task."""

    commit: str
    built_on: dict[str, str]


def foundation_for(queue: Queue, task: Task) -> Foundation:
    """Return HEAD with the work of the tasks that this one waits for, and HEAD's own settings."""
    project, repo = queue.project, queue.project.require_repo()
    head = commit = repo.text("rev-parse", "HEAD")
    built_on = {}
    for earlier in _unlanded_below(queue, task):
        commit = _with_work_of(queue, earlier, commit)
        built_on[earlier] = finishing_handoff(project, earlier)
    return Foundation(_with_settings_of(repo, head, commit) if built_on else head, built_on)


def _unlanded_below(queue: Queue, task: Task) -> list[str]:
    """Return the tasks that it waits for, each after those that it was itself built on."""
    found: list[str] = []
    for earlier in queue.waiting_for(task):
        found += [*queue.built_on(earlier), earlier]
    return [one for one in dict.fromkeys(found) if one in queue.held or one in queue.unmerged]


def _with_work_of(queue: Queue, task: str, commit: str) -> str:
    project, repo = queue.project, queue.project.require_repo()
    if (pushed := queue.shared.get(task)) and pushed.handoff:
        if pushed.merged_into:  # That task's branch has it.
            return commit
        tip = remote.branch_tip(project, pushed.branch) or pushed.head
        start = start_unless_in_base(repo, pushed.start, base=commit, tip=tip)
    else:
        if held := queue.held.get(task):
            tip = _commit_of_held_work(repo, held)
        else:
            tip = repo.text("rev-parse", f"refs/heads/{queue.unmerged[task].branch}")
        start = own_start(project, task, base=commit, tip=tip)
    if start is None and repo.is_ancestor(commit, tip):
        return tip
    with staging(repo) as stage:
        tree, conflicts = merged_tree(project, stage, base=commit, tip=tip, start=start)
    if conflicts:
        raise Refused(
            f"It waits for {task}, whose work conflicts with other work in {first_few(conflicts)}.",
            f"See to {task} first: `relay review {task}`.",
        )
    return store_commit(repo, tree, (commit, tip), _message(f"Build on {task}"))


def _commit_of_held_work(repo: Repo, held: Held) -> str:
    """Return a commit of the held code that says so, and lacks the earlier attempts' history."""
    message = _message(f"Build on the held work of {held.name}")
    message += f"{history.HELD_WORK}: {held.name} {held.handoff_id}\n"
    return store_commit(repo, f"{held.snapshot}^{{tree}}", [f"{held.snapshot}^"], message)


def _with_settings_of(repo: Repo, head: str, commit: str) -> str:
    """Return the commit with the base's settings, so that no unlanded work sets another's rules."""
    changed = [change for change in repo.changes(head, commit) if layout.is_setting(change.path)]
    if not changed:
        return commit
    with staging(repo) as stage:
        stage.reset(commit)
        set_entries(stage, [change.old_entry for change in changed])
        return store_commit(stage, stage.tree(), [commit], _message("Use the base's settings"))


def _message(subject: str) -> str:
    return f"{subject}\n\nRelay-Gate: {history.SKIPPED}\n"
