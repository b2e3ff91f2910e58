"""Keep rejected work under a ref, as one commit whose cherry-pick brings its code back."""

import shlex

from relay.lifecycle.unmerged import tip_of
from relay.state import layout
from relay.state.parked import REJECTED
from relay.state.project import Project
from relay.state.run_records import Held
from relay.wording import first_few
from relay.workspace.stage import set_entries, staging, store_commit


def keep_held_work(project: Project, held: Held) -> str:
    """Return the ref, or nothing if the hold has no commit."""
    if project.repo is None or not held.snapshot:
        return ""
    return _keep(project, held.name, held.snapshot)


def keep_branch(project: Project, task: str, branch: str) -> str:
    """Return the ref. The branch's tasks and log are left out, as they say that it is done."""
    if not branch or (tip := tip_of(project, branch)) is None:
        return ""
    repo = project.require_repo()
    fork = repo.text("merge-base", "HEAD", tip)
    with staging(repo) as stage:
        stage.reset(tip)
        records = [one for one in stage.changes(fork, tip) if layout.is_bookkeeping(one.path)]
        set_entries(stage, [change.old_entry for change in records])
        commit = store_commit(stage, stage.tree(), [fork, tip], f"Rejected: {task}\n")
    return _keep(project, task, commit)


def already_committed(project: Project, ref: str) -> list[str]:
    """A notice, if held files lay in the tree and went into someone else's commit."""
    repo = project.require_repo()
    start = repo.text("rev-parse", "--short", f"{ref}^")
    in_head = {change.new_entry for change in repo.changes(start, "HEAD")}
    paths = [change.path for change in repo.changes(start, ref) if change.new_entry in in_head]
    if not paths:
        return []
    take_back = shlex.join(["git", "restore", f"--source={start}", "--", *paths])
    return [
        f"A later commit has {first_few(paths)} as it was held, and that stays. To take it back, "
        f"run `{take_back}` and commit."
    ]


def _keep(project: Project, name: str, commit: str) -> str:
    ref = f"{REJECTED}{name}/{commit[:7]}"
    project.require_repo().run("update-ref", ref, commit)
    return ref
