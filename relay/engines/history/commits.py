"""The commits that handoffs made, and the handoffs that `git revert` has taken back."""

import re
from collections import defaultdict, deque
from collections.abc import Sequence
from typing import NamedTuple

from relay.documents.log import Log, LogEntry
from relay.gate.receipt import Receipt
from relay.state import layout
from relay.state.project import Project
from relay.workspace import files
from relay.workspace.repo import Repo, Revision

_MOST_REVERTS = 20
_REVERTS = re.compile(r"^This reverts commit ([0-9a-f]{7,64})", re.MULTILINE)


class Reverted(NamedTuple):
    """A handoff, its commit, and the commit that reverted it."""

    entry: LogEntry
    commit: str
    by: str


def commits_of(
    project: Project, entries: Sequence[LogEntry], tip: str = "HEAD"
) -> dict[LogEntry, Revision]:
    """The commit of each entry that has one. They must be all that their tasks have, or the newest.

    An entry cannot name its own commit, so both are taken in order, by task and model.
    """
    times = [entry.time.timestamp() for entry in entries if entry.time]
    if project.repo is None or not times:
        return {}
    waiting: defaultdict[tuple[str, str], deque[Revision]] = defaultdict(deque)
    selection = (f"--max-age={int(min(times))}", "--grep=^Relay-Model: ", tip, "--", ".")
    for commit in project.repo.log("--full-history", *selection):
        waiting[commit.trailer("Relay-Task"), commit.trailer("Relay-Model")].append(commit)
    found = {}
    for entry in entries:
        commits = waiting[entry.task or "", entry.model]
        is_committed = entry.is_a_handoff or entry.outcome == "rejected"
        # A commit that is older than an entry belongs to an earlier one.
        if commits and is_committed and entry.time and commits[0].time >= entry.time.timestamp():
            found[entry] = commits.popleft()
    return found


def start_of(repo: Repo, entry: LogEntry, commit: Revision) -> str:
    """Where a handoff's work began, which may be some commits made by hand earlier."""
    if not commit.parents:
        return repo.empty_tree
    parent, base = commit.parents[0], Receipt.parse(entry.receipt).base
    if base and not parent.startswith(base):
        start = repo.resolve(base)
        if start and repo.is_ancestor(start, parent):
            return start
    return parent


def reverted_handoffs(project: Project) -> list[Reverted]:
    """Newest first. Such a revert takes the log entry away too, so it is read from its commit."""
    if (repo := project.repo) is None:
        return []
    found, undone = [], set()
    for revert in repo.log(f"-{_MOST_REVERTS}", "--grep=^This reverts commit ", "HEAD", "--"):
        if revert.id in undone:  # The revert was itself reverted.
            continue
        for name in _REVERTS.findall(revert.message):
            if commit := repo.resolve(name):
                undone.add(commit)
                found += [Reverted(entry, commit, revert.id) for entry in _added_by(repo, commit)]
    return found


def _added_by(repo: Repo, commit: str) -> list[LogEntry]:
    options = ("-p", "-U0", "--text", "--no-commit-id", "--no-ext-diff", "--no-textconv")
    paths = (layout.LOG, layout.PENDING)
    parent = repo.resolve(f"{commit}^") or repo.empty_tree
    patch = files.decode_loosely(
        repo.run("diff-tree", "-r", *options, parent, commit, "--", *paths).data
    )
    added = [line[1:] for line in patch.split("\n") if re.match(r"\+(?!\+\+ )", line)]
    return [entry for entry in Log("\n".join(added)) if entry.is_a_handoff]
