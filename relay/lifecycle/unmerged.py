"""A task that is finished on a branch which is not merged here: where it is, and what to do."""

from typing import NamedTuple

from relay.lifecycle.queue import finished_on
from relay.state.project import Project


class Merging(NamedTuple):
    """A command, and what it does: in a word or two, and worded to follow it."""

    label: str
    command: str
    effect: str


def how_to_merge(project: Project, task: str, branch: str) -> Merging:
    is_here = task in finished_on(project)
    if not is_here:
        return Merging(
            f"Once {branch} is merged",
            "git pull",
            f"brings it here, once {branch} is pushed and merged",
        )
    if project.manifest.pull_requests:
        remote = project.manifest.claims_remote or "origin"
        return Merging(
            "Push for a pull request", f"git push {remote} {branch}", "sends it for a pull request"
        )
    return Merging("Land", f"relay land {task}", "merges it")


def tip_of(project: Project, branch: str) -> str | None:
    """The branch's last commit, here or as last fetched."""
    if project.repo is None:
        return None
    refs = project.repo.refs(f"refs/heads/{branch}", f"refs/remotes/*/{branch}")
    return next(iter(refs.values()), None)
