"""Save work in a commit under a ref, find it again, and say how to restore it.

Whatever the reason, the commit's first parent is what the work began from. Its further parents
keep earlier saves reachable.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from relay.workspace.repo import Repo

Reason = Literal["checkpoint", "parked", "held", "rejected"]

# Parked work is on branches, so that it can be pushed.
_PREFIXES: dict[Reason, str] = {
    "checkpoint": "refs/relay/notes/",
    "parked": "refs/heads/relay/parked/",
    "held": "refs/relay/held/",
    "rejected": "refs/relay/rejected/",
}
_PARKED_ELSEWHERE = "refs/remotes/*/relay/parked/*"
REASONS = tuple(_PREFIXES)


class SavedWork(NamedTuple):
    """The work of the task or session `name`, as it was set aside."""

    name: str
    reason: Reason
    ref: str
    commit: str

    @property
    def short_ref(self) -> str:
        return _short(self.ref)

    @property
    def restore_command(self) -> str:
        return restore_command(self.ref)


def ref_for(reason: Reason, name: str) -> str:
    return _PREFIXES[reason] + name


def save(repo: Repo, ref: str, tree: str, parents: Iterable[str | None], message: str) -> str:
    """Commit a tree under a ref, and return the commit. What the ref held stays reachable."""
    from relay.workspace.stage import store_commit

    previous = repo.resolve(ref)
    commit = store_commit(repo, tree, dict.fromkeys(filter(None, (*parents, previous))), message)
    repo.run("update-ref", ref, commit, previous or "")
    return commit


def keep_as_rejected(repo: Repo, name: str, commit: str) -> str:
    """Give a commit a ref that no later rejection replaces, and return that."""
    ref = f"{ref_for('rejected', name)}/{commit[:7]}"
    repo.run("update-ref", ref, commit)
    return ref


def saved_here(repo: Repo, *reasons: Reason) -> list[SavedWork]:
    """Return what this clone has saved for these reasons, oldest first."""
    return [saved for reason in reasons for saved in _find(repo, reason, _PREFIXES[reason])]


def newest_parked(repo: Repo) -> dict[str, SavedWork]:
    """Return the newest parked work of each task or session, from this clone or another."""
    found = _find(repo, "parked", _PREFIXES["parked"], _PARKED_ELSEWHERE)
    return {saved.name: saved for saved in found}


def restore_command(ref: str) -> str:
    # -m 1, since earlier saves are further parents, and git so takes the commit for a merge.
    return f"git cherry-pick -n -m 1 {_short(ref)}"


def _find(repo: Repo, reason: Reason, *patterns: str) -> list[SavedWork]:
    found = []
    for ref, commit in repo.refs("--sort=committerdate", *patterns).items():
        name = ref.split("/")[-2 if reason == "rejected" else -1]
        found.append(SavedWork(name, reason, ref, commit))
    return found


def _short(ref: str) -> str:
    return ref.removeprefix("refs/heads/").removeprefix("refs/remotes/")
