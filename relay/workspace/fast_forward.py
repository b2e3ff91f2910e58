"""Advance a checked-out branch, as the last step of a transaction."""

from dataclasses import dataclass
from typing import Any

from relay.errors import Refused
from relay.workspace import commit
from relay.workspace.journal import Progress
from relay.workspace.repo import Repo
from relay.workspace.stage import set_entries


class BranchMoved(Exception):
    """Someone else has moved the branch first."""


@dataclass(frozen=True)
class FastForward:
    """A move of the checked-out branch, with its files, to the commit `target`.

    `carried` are files whose uncommitted edits the transaction has already merged.
    """

    repo: Repo
    target: str
    carried: tuple[str, ...]

    def record(self) -> dict[str, Any]:
        return {
            "parent": self.repo.head(),
            "branch": self.repo.branch(),
            "target": self.target,
            "carried": self.carried,
            "moves": (),
        }

    def make(self, parent: str | None, progress: Progress) -> str:
        # git leaves a changed file alone if its index entry is already the target's.
        changes = self.repo.changes("HEAD", self.target)
        entries = [change.new_entry for change in changes if change.path in self.carried]
        set_entries(self.repo, entries)
        options = ("--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore")
        merge = ("merge", *options, self.target)
        reply = self.repo.attempt(*merge, timeout=commit.timeout(), on_start=progress.record_git)
        if not self.repo.is_ancestor(self.target, "HEAD"):
            if not self.repo.is_ancestor("HEAD", self.target):
                raise BranchMoved
            raise Refused(
                f"git would not advance the branch in {self.repo.checkout.top}: {reply.complaint}",
                "Commit or stash those changes there, then repeat the command.",
            )
        return self.target
