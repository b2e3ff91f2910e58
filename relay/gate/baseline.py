"""The baseline: the commit whose tests a piece of work inherits."""

import re
from dataclasses import dataclass

from relay.caching import cached_property
from relay.documents.manifest import Manifest
from relay.documents.tasks import Task
from relay.errors import GitError, RelayError
from relay.state import history, layout
from relay.state.run_records import Work
from relay.state.tree import GitTree
from relay.state.view import ProjectView
from relay.syntax.source import Source, parse
from relay.workspace.merge_commits import merge_commits
from relay.workspace.repo import Change, Repo, Revision
from relay.workspace.stage import Stage, store_commit

# Reflog subjects of commits that this clone made, as opposed to those that it moved to.
_MADE_HERE = re.compile(
    r"(commit|cherry-pick|revert|am)\b"
    r"|[^:]*\((pick|reword|squash|fixup|continue|edit)\)|.*: Merge made"
)
# More commit ids than this could overrun the length of a command line.
_MOST_ARGUMENTS = 200


@dataclass(frozen=True)
class Baseline:
    """A baseline, and how the tree that is being judged differs from it."""

    stage: Stage
    # The empty tree where there was no commit yet.
    commit: str
    snapshot_tree: str
    # The last commit of the work.
    tip: str = "HEAD"

    @cached_property
    def project(self) -> ProjectView:
        return ProjectView(GitTree(self.stage, self.commit), self.stage.root.name)

    @cached_property
    def manifest(self) -> Manifest | None:
        """The baseline's manifest; None if it has none, or a broken one that this work may mend."""
        try:
            if not self.project.raw(layout.MANIFEST):
                return None
            return self.project.manifest
        except GitError:
            raise
        except RelayError:
            return None

    def task(self, task_id: str) -> Task | None:
        try:
            return self.project.tasks.by_id.get(task_id)
        except GitError:
            raise
        except RelayError:
            return None

    @cached_property
    def files(self) -> frozenset[str]:
        return frozenset(self.stage.files_in(self.commit))

    def has(self, path: str) -> bool:
        """Whether the baseline has a file, or a folder, of this name."""
        return path in self.files or any(file.startswith(f"{path}/") for file in self.files)

    @cached_property
    def changes(self) -> list[Change]:
        """All that differs between the baseline and the snapshot, committed or not."""
        return self.stage.changes(self.commit, self.snapshot_tree)

    @cached_property
    def changed(self) -> frozenset[str]:
        return frozenset(change.path for change in self.changes)

    def sources(self, change: Change) -> tuple[Source | None, Source | None]:
        """A changed file before and after, where it can be parsed."""
        old, new = self.stage.versions(change)
        return parse(change.path, old), parse(change.path, new)

    @cached_property
    def commits_since(self) -> list[Revision]:
        """Every commit of the work, also one that changes no file of this project."""
        return self.stage.log(_range(self.stage, self.commit, self.tip), "--")

    @property
    def commits_in_the_project(self) -> list[Revision]:
        """Those of `commits_since` that change a file in the project's folder."""
        # Without --full-history, git skips a side branch whose changes cancel out.
        commits = _range(self.stage, self.commit, self.tip)
        return self.stage.log("--full-history", commits, "--", ".")


def work_without_a_record(repo: Repo | None) -> Work:
    """Return the start of work that no claim or `session start` recorded: the last gated commit."""
    if repo is None:
        return Work()
    gated = history.last_commit_with_gate(repo, history.PASSED, history.APPROVED, history.SETUP)
    if gated:
        return Work(started=gated.time, baseline=gated.id)
    if newest := repo.log("-1"):
        return Work(started=newest[0].time, baseline=newest[0].id)
    return Work(baseline=repo.empty_tree)


def current_baseline(repo: Repo, recorded: str | None) -> str:
    """The baseline that was recorded, moved past the commits that others have vouched for.

    The session's own commits never move it, or weakening a test and committing would do the trick.
    """
    if not recorded or not repo.has_object(recorded):
        recorded = work_without_a_record(repo).baseline or repo.empty_tree
    commits = repo.log("--topo-order", "--reverse", _range(repo, recorded, "HEAD"))
    trusted = _trusted(repo, commits)
    if not trusted:
        return recorded
    baseline = recorded
    for tip in repo.text("merge-base", "--independent", *trusted[-_MOST_ARGUMENTS:]).split():
        if baseline == repo.empty_tree or repo.is_ancestor(baseline, tip):
            baseline = tip
        else:
            baseline = _merged(repo, baseline, tip)
    return baseline


def _trusted(repo: Repo, commits: list[Revision]) -> list[str]:
    """Return the ids of the commits that passed the gate or are not the session's.

    `commits` must be oldest first.
    """
    if not commits:
        return []
    fetched = _fetched(repo, commits)
    trusted, untrusted = [], set[str]()
    for commit in commits:
        is_gated = history.passed_the_gate(commit) and not _was_amended(repo, commit)
        # Someone else's commit on top of our own pushed one does not vouch for ours.
        is_not_ours = commit.id in fetched or _is_a_rejection(repo, commit)
        if is_gated or (is_not_ours and untrusted.isdisjoint(commit.parents)):
            trusted.append(commit.id)
        else:
            untrusted.add(commit.id)
    return trusted


def _is_a_rejection(repo: Repo, commit: Revision) -> bool:
    return commit.trailer("Relay-Gate") == history.REVERTED and not _was_amended(repo, commit)


def _was_amended(repo: Repo, commit: Revision) -> bool:
    """Whether a commit was made by amending. That keeps the trailers, so only the reflog tells."""
    return any(visited == commit.id and "(amend)" in action for visited, action in repo.reflog)


def _fetched(repo: Repo, commits: list[Revision]) -> set[str]:
    """Return the ids of the commits that are on a remote, and were not made in this clone."""
    remote_tips = list(repo.refs("refs/remotes").values())
    # `git pull URL` leaves no other trace than FETCH_HEAD.
    if (repo.checkout.git_dir / "FETCH_HEAD").exists() and (pulled := repo.resolve("FETCH_HEAD")):
        remote_tips.append(pulled)
    if not remote_tips:
        return set()
    exclusions = "".join(f"^{tip}\n" for tip in remote_tips).encode()
    only_here = repo.text("rev-list", "HEAD", "--stdin", stdin=exclusions).split()
    made_here = {visited for visited, action in repo.reflog if _MADE_HERE.match(action)}
    return {commit.id for commit in commits} - made_here - set(only_here)


def _merged(repo: Repo, baseline: str, tip: str) -> str:
    """A commit with the changes of both; the baseline itself if they conflict."""
    try:
        merged = merge_commits(repo, baseline, tip)
    except GitError:
        return baseline  # An older baseline only makes the gate stricter.
    if merged.conflicts:
        return baseline
    return store_commit(repo, merged.tree, (baseline, tip), "baseline")


def _range(repo: Repo, start: str, tip: str) -> str:
    if start == repo.empty_tree:
        return tip
    return f"{start}..{tip}"
