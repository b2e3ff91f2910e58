"""The diff that a person is shown, with every secret in it hidden."""

from collections.abc import Sequence

from relay import secrets
from relay.workspace.repo import Repo

# With more, the command line could be too long.
_PATHS_AT_ONCE = 200


def shown_diff(
    repo: Repo, old: str, new: str, paths: Sequence[str], known: secrets.KnownSecrets
) -> str:
    """The changes to some paths between two trees. Files that are named as secrets are left out."""
    paths = [path for path in paths if not secrets.has_secret_name(path)]
    diff = ""
    for first in range(0, len(paths), _PATHS_AT_ONCE):
        diff += repo.diff(old, new, paths[first : first + _PATHS_AT_ONCE])
    wanted = set(paths)
    changes = [change for change in repo.changes(old, new) if change.path in wanted]
    return known.hide(secrets.redact_diff(diff, repo.all_versions(changes)))
