"""The branch that pull requests are for: bring it up to date here, and see what it has."""

from relay.engines.branches.advance import advance
from relay.errors import Refused
from relay.state import remote
from relay.state.project import Project
from relay.wording import first_few
from relay.workspace.fast_forward import BranchMoved


def catch_up(main: Project, base: str) -> list[str]:
    """Fast-forward the local base to the remote's as last fetched, or refuse. Return notices."""
    repo, name = main.require_repo(), remote.address(main).name
    here, there = repo.resolve(f"refs/heads/{base}"), require_on_the_remote(main, base)
    if here is None or repo.is_ancestor(there, here):
        return []
    if not repo.is_ancestor(here, there):
        raise Refused(
            f"{base} and {name}/{base} each have commits that the other lacks.",
            f"On {base}, run `git pull --rebase --autostash {name} {base}` and, if TASKS.md then "
            "has conflicts, `relay sync`. Then repeat the command.",
        )
    try:
        return advance(repo, base, old=here, new=there)
    except BranchMoved:
        raise Refused(f"{base} has just moved.", "Repeat the command.") from None


def require_on_the_remote(main: Project, base: str) -> str:
    """Return the base's last commit on the remote."""
    if tip := remote.branch_tip(main, base):
        return tip
    name = remote.address(main).name
    raise Refused(
        f"{name} has no branch {base} for pull requests to go into.",
        f"Push it with `git push {name} {base}`, or switch to the branch that they are for.",
    )


def require_code_pushed(main: Project, base: str, commit: str) -> None:
    """Refuse a commit of the local base that has code which the remote lacks.

    Work that began from it was tested with that code, which its pull request would not have.
    """
    repo, name = main.require_repo(), remote.address(main).name
    fork = repo.ask("merge-base", require_on_the_remote(main, base), commit) or repo.empty_tree
    changed = [repo.from_here(change.path) for change in repo.whole.changes(fork, commit)]
    if unpushed := [path for path in changed if not main.is_document(path)]:
        raise Refused(
            f"{base} has changes that {name} lacks, in {first_few(unpushed)}.",
            f"relay never pushes {base}. Run `git push {name} {base}`, then repeat the command.",
        )


def is_closed_on_the_remote(main: Project, base: str, task: str) -> bool:
    """Whether the remote's base, as last fetched, has the task done or dropped."""
    tip = remote.branch_tip(main, base)
    found = main.at(tip).find_task(task) if tip else None
    return found is not None and found.finished
