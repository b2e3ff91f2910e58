"""Hold secrets in anything that changed since the baseline, and in the commits on the way."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from relay import secrets
from relay.gate import blob_reader
from relay.gate.baseline import Baseline
from relay.gate.candidate import Candidate
from relay.gate.receipt import Receipt
from relay.gate.verdict import CheckResult, Hold, subject
from relay.secrets import KnownSecrets
from relay.workspace.repo import ABSENT, LINK, SUBMODULE, Change, Repo, Revision


def check(candidate: Candidate, receipt: Receipt) -> CheckResult:
    return CheckResult(holds=secret_holds(candidate), stops_before_tests=True)


def secret_holds(candidate: Candidate) -> tuple[Hold, ...]:
    """Return a hold for each file and each commit message that has a secret.

    A file's subjects are its versions that added one.
    """
    if (baseline := candidate.baseline) is None:
        return ()
    stage, known = baseline.stage, candidate.known_secrets
    findings = dict(secrets_in(stage, baseline.changes, known))
    versions: defaultdict[str, set[str]] = defaultdict(set)
    if findings:
        for change in _uncommitted_with_secrets(baseline, known):
            versions[change.path].add(change.new_blob)
    for commit in reversed(baseline.commits_since):
        for change, finding in _added_by(stage, commit, known).items():
            findings.setdefault(change.path, f"{finding} in commit {commit.id[:7]}")
            versions[change.path].add(change.new_blob)
    holds = []
    for path, finding in findings.items():
        subjects = tuple(subject("secret", path, blob) for blob in sorted(versions[path]))
        # With no paths, since those are shown as a diff.
        reason = f"Secret: {known.redact(path)}{finding}"
        holds.append(
            Hold(reason=reason, grave=True, subjects=subjects, kind="secret", secret_in=path)
        )
    for commit, kind in messages_with_secrets(baseline.commits_since, known):
        reason = f"Secret: the message of commit {commit.id[:7]} holds {kind}"
        subjects = (subject("secret", commit.message),)
        holds.append(Hold(reason=reason, grave=True, subjects=subjects, kind="secret"))
    return tuple(holds)


def messages_with_secrets(
    commits: Iterable[Revision], known: KnownSecrets
) -> Iterator[tuple[Revision, str]]:
    """Yield each commit whose message has a secret, with the kind of that."""
    for commit in commits:
        if kind := known.kind_in(commit.message):
            yield commit, kind


def paths_with_secrets(repo: Repo, commits: list[Revision], known: KnownSecrets) -> list[str]:
    """The paths to which any of these commits added a secret."""
    paths = []
    for commit in commits:
        paths += [change.path for change in _added_by(repo, commit, known)]
    return list(dict.fromkeys(paths))


def _uncommitted_with_secrets(baseline: Baseline, known: KnownSecrets) -> list[Change]:
    stage = baseline.stage
    tip = stage.resolve(baseline.tip) or stage.empty_tree
    return list(_findings_by_change(stage, stage.changes(tip, baseline.snapshot_tree), known))


def _added_by(repo: Repo, commit: Revision, known: KnownSecrets) -> dict[Change, str]:
    """The secrets that none of a commit's parents has. A merge can add one of its own."""
    first_parent, *other_parents = commit.parents or (repo.empty_tree,)
    changes = repo.changes(first_parent, commit.id)
    for parent in other_parents:
        paths = {change.path for change in changes}
        differing = [change for change in repo.changes(parent, commit.id) if change.path in paths]
        new_to_this_parent = dict(secrets_in(repo, differing, known))
        changes = [change for change in changes if change.path in new_to_this_parent]
    return _findings_by_change(repo, changes, known)


def _findings_by_change(
    repo: Repo, changes: list[Change], known: KnownSecrets
) -> dict[Change, str]:
    findings = dict(secrets_in(repo, changes, known))
    return {change: findings[change.path] for change in changes if change.path in findings}


def secrets_in(repo: Repo, changes: list[Change], known: KnownSecrets) -> Iterator[tuple[str, str]]:
    """Each changed path that brings a secret, with what is wrong, to follow the path."""
    in_names = {one.path: known.kind_in(one.path) for one in changes if one.added}
    yield from ((path, f" has {kind} in its name") for path, kind in in_names.items() if kind)
    changes = [change for change in changes if not in_names.get(change.path)]
    existed = [change for change in changes if change.old_mode not in (ABSENT, SUBMODULE)]
    edited = {change.path: change.old_blob for change in existed if change.old_mode != LINK}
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
        name = "" if change.new_mode == LINK else change.path
        if what := secrets.in_file(name, content, earlier, known):
            yield change.path, what


def _file_name(change: Change) -> str:
    return change.path.rpartition("/")[2]
