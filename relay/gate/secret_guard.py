"""Find secrets in everything that changed since the baseline, commits on the way included."""

from collections.abc import Iterator

from relay import secrets
from relay.gate.baseline import Baseline
from relay.gate.verdict import Hold
from relay.workspace.files import decode_loosely
from relay.workspace.repo import ABSENT, SUBMODULE, Change, Repo

_BATCH = 200


def secret_holds(baseline: Baseline) -> list[Hold]:
    stage = baseline.stage
    found = {path: f"{path}{what}" for path, what in secrets_in(stage, baseline.changes)}
    for commit in reversed(baseline.commits_since):
        if len(commit.parents) > 1:
            continue
        parent = commit.parents[0] if commit.parents else stage.empty_tree
        for path, what in secrets_in(stage, stage.changes(parent, commit.id)):
            found.setdefault(path, f"{path}{what} in commit {commit.id[:7]}")
    # No paths: a hold's paths are shown as a diff.
    return [Hold(f"Secret: {reason}", grave=True) for reason in found.values()]


def secrets_in(repo: Repo, changes: list[Change]) -> Iterator[tuple[str, str]]:
    """Each changed path that brings a secret, with what is wrong, to follow the path."""
    present = [change for change in changes if change.new_mode not in (ABSENT, SUBMODULE)]
    for start in range(0, len(present), _BATCH):
        batch = present[start : start + _BATCH]
        for change, content in zip(batch, repo.blobs([c.new_blob for c in batch]), strict=True):
            if secrets.has_secret_name(change.path) and content.strip():
                yield change.path, " is named like a file of secrets"
            elif what := _in_added_lines(repo, change, decode_loosely(content)):
                yield change.path, what


def _in_added_lines(repo: Repo, change: Change, text: str) -> str | None:
    if not (found := list(secrets.find(text))):
        return None
    old = "" if change.added else decode_loosely(repo.blobs([change.old_blob])[0])
    lines, inherited = text.split("\n"), {line.strip() for line in old.split("\n")}
    for number, kind in found:
        # A key's first line is the same for every key; its body is what must be inherited.
        span = lines[number - 1 : number + (kind == "a private key")]
        if not inherited.issuperset(line.strip() for line in span):
            return f":{number} holds {kind}"
    return None
