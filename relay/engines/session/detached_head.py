"""A task that is finished on a detached HEAD gets its branch, so that it can land."""

from relay.engines.session.context import HandoffContext
from relay.errors import Refused
from relay.state.layout import BRANCH
from relay.workspace.repo import Repo


def require_free_branch(context: HandoffContext) -> None:
    """Refuse beforehand if the task's branch could not be advanced to the new commit."""
    repo, branch = context.project.require_repo(), BRANCH + context.handoff.done
    if repo.branch() or not context.handoff.done:
        return
    if not _can_advance(repo, branch, "HEAD"):
        raise Refused(
            f"HEAD is detached, and {branch} is in use or has other commits: this could not land.",
            "Run `git switch -c NAME` to put the work on a branch, then repeat the command.",
        )


def keep_on_a_branch(context: HandoffContext, commit: str) -> list[str]:
    """After a handoff's commit. Return what the user should know."""
    repo, task = context.project.require_repo(), context.handoff.done
    if repo.branch():
        return []
    branch = BRANCH + task
    if not task or not _can_advance(repo, branch, commit):
        return ["HEAD is detached, so this commit is on no branch; `git switch -c NAME` makes one."]
    repo.run("update-ref", f"refs/heads/{branch}", commit)
    return [f"HEAD is detached, so it was put on {branch}; `relay land {task}` merges it."]


def _can_advance(repo: Repo, branch: str, commit: str) -> bool:
    tip = repo.resolve(f"refs/heads/{branch}")
    return tip is None or (repo.is_ancestor(tip, commit) and not repo.checkout.using(branch))
