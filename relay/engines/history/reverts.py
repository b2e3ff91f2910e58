"""The handoffs that `git revert` has taken back."""

import re
from typing import NamedTuple

from relay.documents.log import LogEntry
from relay.engines.history.task_work import entries_added
from relay.state.project import Project

_MOST_REVERTS = 20
_REVERTS = re.compile(r"^This reverts commit ([0-9a-f]{7,64})", re.MULTILINE)


class Reverted(NamedTuple):
    """A handoff, its commit, and the commit that reverted it."""

    entry: LogEntry
    commit: str
    by: str


def reverted_handoffs(project: Project) -> list[Reverted]:
    """Return them newest first. A revert removes the log entry, so it is read from its commit."""
    if (repo := project.repo) is None:
        return []
    found, undone = [], set()
    for revert in repo.log(f"-{_MOST_REVERTS}", "--grep=^This reverts commit ", "HEAD", "--"):
        # A handoff's message is an agent's text, whatever it quotes.
        if revert.id in undone or revert.trailer("Relay-Gate"):
            continue
        for name in _REVERTS.findall(revert.message):
            if commit := repo.resolve(name):
                undone.add(commit)
                added = entries_added(repo, "--no-walk", "-m", "--first-parent", commit)
                found += [Reverted(one, commit, revert.id) for _, one in added if one.is_a_handoff]
    return found
