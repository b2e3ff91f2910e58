"""Find secrets in everything that changed since the baseline, commits on the way included."""

from collections.abc import Iterator

from relay import secrets
from relay.gate import blob_reader
from relay.gate.baseline import Baseline
from relay.gate.verdict import Hold
from relay.workspace.repo import ABSENT, SUBMODULE, Change, Repo, Revision

_LINK = "120000"


def secret_holds(baseline: Baseline) -> list[Hold]:
    stage = baseline.stage
    found = {path: f"{path}{what}" for path, what in secrets_in(stage, baseline.changes)}
    for commit in reversed(baseline.commits_since):
        for path, what in _brought_by(stage, commit).items():
            found.setdefault(path, f"{path}{what} in commit {commit.id[:7]}")
    # No paths: a hold's paths are shown as a diff.
    return [Hold(f"Secret: {reason}", grave=True) for reason in found.values()]


def in_commits(repo: Repo, *selection: str) -> list[str]:
    """The paths to which some commit of a `git log` selection added a secret."""
    found = (path for commit in repo.log(*selection) for path in _brought_by(repo, commit))
    return list(dict.fromkeys(found))


def _brought_by(repo: Repo, commit: Revision) -> dict[str, str]:
    """The secrets that none of a commit's parents has. A merge can add one of its own."""
    first, *others = commit.parents or (repo.empty_tree,)
    changes = repo.changes(first, commit.id)
    for parent in others:
        paths = {change.path for change in changes}
        differing = [change for change in repo.changes(parent, commit.id) if change.path in paths]
        new_here = {path for path, _ in secrets_in(repo, differing)}
        changes = [change for change in changes if change.path in new_here]
    return dict(secrets_in(repo, changes))


def secrets_in(repo: Repo, changes: list[Change]) -> Iterator[tuple[str, str]]:
    """Each changed path that brings a secret, with what is wrong, to follow the path."""
    existed = [change for change in changes if change.old_mode not in (ABSENT, SUBMODULE)]
    edited = {change.path: change.old_blob for change in existed if change.old_mode != _LINK}
    moved = {_file_name(change): change.old_blob for change in existed if change.deleted}
    # A rename, or a change of mode, brings nothing that was not committed before.
    committed = {change.old_blob for change in existed}
    fresh = [
        change
        for change in changes
        if change.new_mode not in (ABSENT, SUBMODULE) and change.new_blob not in committed
    ]
    contents = blob_reader.contents(repo, [change.new_blob for change in fresh])
    for change, content in zip(fresh, contents, strict=True):
        earlier_blob = edited.get(change.path) or moved.get(_file_name(change))
        earlier = blob_reader.streamed(repo, earlier_blob) if earlier_blob else None
        # Of a link git stores only where it leads, whatever it is called.
        name = "" if change.new_mode == _LINK else change.path
        if what := secrets.in_file(name, content, earlier):
            yield change.path, what


def _file_name(change: Change) -> str:
    return change.path.rpartition("/")[2]
