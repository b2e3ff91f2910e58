"""Keep rejected work under a ref, as one commit whose cherry-pick brings its code back."""

import shlex

from relay.engines.branches.own_work import own_start, tip_of
from relay.engines.saved_work import store
from relay.state import layout
from relay.state.project import Project
from relay.state.run_records import Held
from relay.wording import first_few
from relay.workspace.stage import set_entries, staging, store_commit


def keep_held_work(project: Project, held: Held) -> str:
    """Keep a hold's commit as rejected. Return the ref, or nothing if it has no commit."""
    if project.repo is None or not held.snapshot:
        return ""
    return store.keep_as_rejected(project.repo, held.name, held.snapshot)


def keep_branch(project: Project, task: str, branch: str) -> str:
    """Keep a branch's own code as rejected, and return the ref. Its log says done, so that goes."""
    if not branch or (tip := tip_of(project, branch)) is None:
        return ""
    repo = project.require_repo()
    fork = own_start(project, task, base="HEAD", tip=tip) or repo.text("merge-base", "HEAD", tip)
    with staging(repo) as stage:
        stage.reset(tip)
        records = [one for one in stage.changes(fork, tip) if layout.is_bookkeeping(one.path)]
        set_entries(stage, [change.old_entry for change in records])
        commit = store_commit(stage, stage.tree(), [fork, tip], f"Rejected: {task}\n")
    return store.keep_as_rejected(repo, task, commit)


def already_committed(project: Project, ref: str) -> list[str]:
    """Return a notice if held files lay in the tree and went into someone else's commit."""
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
