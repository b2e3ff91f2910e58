"""The diff that a person is shown, with every secret in it hidden."""

from collections.abc import Sequence

from relay import secrets
from relay.gate.candidate import Candidate
from relay.gate.verdict import Hold, paths_of
from relay.workspace.repo import Repo

# With more, the command line could be too long.
_PATHS_AT_ONCE = 200

# A hold's record keeps its diff, and `relay review` shows the rest.
_MOST_FILES = 200


def shown_diff(
    repo: Repo, old: str, new: str, paths: Sequence[str], known: secrets.KnownSecrets
) -> str:
    """Return the changes to some paths between two trees, less files named as secrets."""
    paths = [path for path in paths if not secrets.has_secret_name(path)]
    diff = ""
    for first in range(0, len(paths), _PATHS_AT_ONCE):
        diff += repo.diff(old, new, paths[first : first + _PATHS_AT_ONCE])
    wanted = set(paths)
    changes = [change for change in repo.changes(old, new) if change.path in wanted]
    return known.hide(secrets.redact_diff(diff, repo.all_versions(changes)))


def diff_of(candidate: Candidate, holds: tuple[Hold, ...]) -> str:
    """Return the diff that a person is shown for some holds."""
    paths = paths_of(holds)[:_MOST_FILES]
    if (baseline := candidate.baseline) is None or not paths:
        return ""
    trees = (baseline.commit, candidate.snapshot.tree)
    return shown_diff(baseline.stage, *trees, paths, candidate.known_secrets)
