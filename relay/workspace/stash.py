"""Read git's stash, which all the worktrees of a repository share."""

import re
from collections.abc import Callable
from typing import NamedTuple

from relay.workspace.repo import Change, Repo

# A file's content before and after some work; None stands for as the stash entry found it.
Versions = Callable[[str], tuple[bytes | None, bytes]]


class StashEntry(NamedTuple):
    commit: str
    message: str

    @property
    def branch(self) -> str:
        """The branch on which it was made, as git writes it before the user's own words."""
        made_on = re.match(r"(?:WIP on|On) (\S+):", self.message)
        return made_on[1] if made_on else ""


def stash_entries(repo: Repo) -> list[StashEntry]:
    """The newest first."""
    rows = repo.fields("log", "-z", "-g", "--format=%H %gs", "--ignore-missing", "refs/stash", "--")
    return [StashEntry(*row.partition(" ")[::2]) for row in rows]


def is_applied(repo: Repo, entry: StashEntry, versions_of: Versions) -> bool:
    """Whether some work makes most of the entry's edits, line for line. `repo` is at the top."""
    stashed = shared = 0
    for change in changes_of(repo, entry):
        old, new = repo.versions(change)
        before, after = versions_of(change.path)
        edits = _edits(old, new)
        stashed += len(edits)
        shared += len(edits & _edits(old if before is None else before, after))
    return shared > stashed / 2


def changes_of(repo: Repo, entry: StashEntry) -> list[Change]:
    changes = repo.changes(f"{entry.commit}^", entry.commit)
    if untracked := repo.resolve(f"{entry.commit}^3"):
        changes += repo.changes(repo.empty_tree, untracked)
    return changes


def _edits(old: bytes, new: bytes) -> set[tuple[str, bytes]]:
    before, after = ({line.strip() for line in text.split(b"\n")} - {b""} for text in (old, new))
    return {("+", line) for line in after - before} | {("-", line) for line in before - after}
