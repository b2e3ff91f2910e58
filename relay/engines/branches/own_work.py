"""Which part of a task's branch is the task's own work."""

from relay.documents.tasks import DONE
from relay.lifecycle.record import TaskRecord
from relay.state import history
from relay.state.layout import is_bookkeeping
from relay.state.project import Project
from relay.workspace.merge_commits import merge_commits
from relay.workspace.repo import Repo
from relay.workspace.stage import store_commit


def tip_of(project: Project, branch: str) -> str | None:
    """Return a branch's last commit, here or as last fetched."""
    if project.repo is None:
        return None
    refs = project.repo.refs(f"refs/heads/{branch}", f"refs/remotes/*/{branch}")
    return next(iter(refs.values()), None)


def is_done_at(project: Project, task_id: str, revision: str) -> bool:
    """Whether a commit exists, and has the task ticked."""
    if not project.require_repo().resolve(revision):
        return False
    task = project.at(revision).find_task(task_id)
    return task is not None and task.mark == DONE


def last_handoff(repo: Repo, *, since: str, tip: str) -> str | None:
    """Return the newest commit of a branch, after `since`, that passed the gate."""
    commits = repo.log("--first-parent", f"{since}..{tip}", "--")
    return next((commit.id for commit in commits if history.passed_the_gate(commit)), None)


def changed_after_the_handoff(project: Project, branch: str) -> list[str]:
    """Return the code committed by hand since, of which no log entry, proof or review tells."""
    repo, tip = project.require_repo(), f"refs/heads/{branch}"
    if (handoff := last_handoff(repo, since="HEAD", tip=tip)) is None:
        return []
    changed = [repo.from_here(one.path) for one in repo.whole.changes(handoff, tip)]
    return [path for path in changed if not (is_bookkeeping(path) or project.is_mergeable(path))]


def own_start(project: Project, task: str, *, base: str, tip: str) -> str | None:
    """Return the commit that differs from `tip` by just the task's work, if `base` lacks it.

    That is so if the branch began from unlanded work, or from a commit that a person has since
    taken off the base. None means that an ordinary merge brings only the task's work.
    """
    start = _where_it_began(project, task, base, tip)
    return start_unless_in_base(project.require_repo(), start, base=base, tip=tip)


def start_unless_in_base(repo: Repo, start: str | None, *, base: str, tip: str) -> str | None:
    """Return what `own_start` does, for a branch that is known to have begun at `start`."""
    if not start or not repo.resolve(start) or not repo.is_ancestor(start, tip):
        return None
    if repo.is_ancestor(start, base):
        return None
    fork = repo.ask("merge-base", base, tip)
    if fork is None or repo.is_ancestor(fork, start):
        return start
    # The base has since been merged into the branch, and what that brought is not its work either.
    both = merge_commits(repo, start, fork)
    return start if both.conflicts else store_commit(repo, both.tree, (start, fork), "Start\n")


def _where_it_began(project: Project, task: str, base: str, tip: str) -> str | None:
    repo, branch = project.require_repo(), TaskRecord(project, task).branch
    landed_as = branch.landed_as and repo.resolve(branch.landed_as)
    if landed_as and repo.is_ancestor(landed_as, base):
        return branch.landed
    if branch.start:
        return branch.start
    # For a branch that release 0.2.0 made, the base's reflog is the only record.
    name = repo.branch() if base == "HEAD" else base
    found = repo.attempt("merge-base", "--fork-point", name or base, tip)
    return found.text if not found.code and not is_done_at(project, task, found.text) else None
