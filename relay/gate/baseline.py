"""The commit whose tests a session inherited."""

import re
from dataclasses import dataclass
from functools import cached_property

from relay.documents.manifest import Manifest
from relay.errors import GitError, RelayError
from relay.state import history, layout
from relay.state.project import Project
from relay.state.run_records import Work
from relay.state.view import ProjectView
from relay.workspace.repo import Change, Repo, Revision
from relay.workspace.stage import Stage, store_commit

# Reflog subjects of commits that this clone made, as opposed to those that it moved to.
_MADE_HERE = re.compile(
    r"(commit|cherry-pick|revert|am)\b"
    r"|[^:]*\((pick|reword|squash|fixup|continue|edit)\)|.*: Merge made"
)


@dataclass(frozen=True)
class Baseline:
    """`commit` is the empty tree where there was no commit yet."""

    stage: Stage
    commit: str
    snapshot_tree: str

    @cached_property
    def project(self) -> ProjectView:
        return Project(self.stage.root).at(self.commit, self.stage)

    @cached_property
    def manifest(self) -> Manifest | None:
        try:
            return self.project.manifest if self.project.raw(layout.MANIFEST) else None
        except GitError:
            raise
        except RelayError:
            return None

    @cached_property
    def files(self) -> frozenset[str]:
        return frozenset(self.stage.files_in(self.commit))

    @cached_property
    def changes(self) -> list[Change]:
        """All that differs between the baseline and the snapshot, committed or not."""
        return self.stage.changes(self.commit, self.snapshot_tree)

    @cached_property
    def changed(self) -> frozenset[str]:
        return frozenset(change.path for change in self.changes)

    @cached_property
    def commits_since(self) -> list[Revision]:
        return self.stage.log(_since(self.stage, self.commit), "--", ".")

    def has(self, path: str) -> bool:
        return path in self.files or any(one.startswith(f"{path}/") for one in self.files)


def work_without_a_record(repo: Repo | None) -> Work:
    """With no claim and no `session start`, the work began at the last gated commit."""
    if repo is None:
        return Work()
    gated = history.last_commit_with_gate(repo, history.PASSED, history.APPROVED, history.SETUP)
    start = gated or next(iter(repo.log("-1")), None)
    return Work(started=start.time, baseline=start.id) if start else Work(baseline=repo.empty_tree)


def advanced(repo: Repo, recorded: str | None) -> str:
    """The recorded baseline, moved past the commits that were gated, approved or fetched."""
    if not recorded or repo.ask("cat-file", "-e", recorded) is None:
        recorded = work_without_a_record(repo).baseline or repo.empty_tree
    commits = repo.log("--topo-order", "--reverse", _since(repo, recorded))
    trusted = _trusted(repo, commits) if commits else []
    if not trusted:
        return recorded
    baseline = recorded
    for tip in repo.text("merge-base", "--independent", *trusted[-200:]).split():
        is_ahead = baseline == repo.empty_tree or repo.is_ancestor(baseline, tip)
        baseline = tip if is_ahead else _merged(repo, baseline, tip)
    return baseline


def _trusted(repo: Repo, commits: list[Revision]) -> list[str]:
    fetched = _fetched(repo, commits)
    untrusted: set[str] = set()
    for commit in commits:
        gated = commit.trailer("Relay-Gate") in (history.PASSED, history.APPROVED)
        # Someone else's commit on top of our own pushed one does not vouch for ours.
        foreign = commit.id in fetched and untrusted.isdisjoint(commit.parents)
        if not foreign and not (gated and not _was_amended(repo, commit)):
            untrusted.add(commit.id)
    return [commit.id for commit in commits if commit.id not in untrusted]


def _was_amended(repo: Repo, commit: Revision) -> bool:
    return any(id == commit.id and "(amend)" in subject for id, subject in repo.reflog)


def _fetched(repo: Repo, commits: list[Revision]) -> set[str]:
    remotes = list(repo.refs("refs/remotes").values())
    if (repo.checkout.git_dir / "FETCH_HEAD").exists():
        remotes += filter(None, [repo.resolve("FETCH_HEAD")])
    if not remotes:
        return set()
    exclusions = "".join(f"^{tip}\n" for tip in remotes).encode()
    only_here = repo.text("rev-list", "HEAD", "--stdin", stdin=exclusions).split()
    made_here = {id for id, subject in repo.reflog if _MADE_HERE.match(subject)}
    return {commit.id for commit in commits} - made_here - set(only_here)


def _merged(repo: Repo, baseline: str, tip: str) -> str:
    """A commit with the changes of both; the baseline itself if they conflict."""
    merged = repo.attempt("merge-tree", "--write-tree", baseline, tip)
    # An older baseline only makes the gate stricter, so a git too old to merge may keep it too.
    return baseline if merged.code else store_commit(repo, merged.text, (baseline, tip), "baseline")


def _since(repo: Repo, commit: str) -> str:
    return "HEAD" if commit == repo.empty_tree else f"{commit}..HEAD"
