"""The diff that a person is shown, with every secret in it hidden."""

from collections.abc import Sequence

from relay import secrets
from relay.gate.candidate import Candidate
from relay.gate.verdict import Hold, paths_of
from relay.workspace.moves import Moves, moves_between
from relay.workspace.repo import Repo

# With more, the command line could be too long.
_PATHS_AT_ONCE = 100

# A hold's record keeps its diff, and `relay review` shows the rest.
_MOST_FILES = 200


def shown_diff(
    repo: Repo, old: str, new: str, paths: Sequence[str], known: secrets.KnownSecrets
) -> str:
    """Return the changes to some paths between two trees, less files named as secrets.

    A moved file is shown as a rename, whichever of its paths is asked for.
    """
    changes = repo.changes(old, new)
    moves = {
        source: target
        for source, target in moves_between(repo, old, new, changes).items()
        if not secrets.has_secret_name(source) and not secrets.has_secret_name(target)
    }
    came_from = {target: source for source, target in moves.items()}
    shown = (came_from.get(path, path) for path in paths if not secrets.has_secret_name(path))
    paths = list(dict.fromkeys(shown))
    diff = ""
    for first in range(0, len(paths), _PATHS_AT_ONCE):
        diff += repo.diff(old, new, paths[first : first + _PATHS_AT_ONCE], moves)
    wanted = {*paths, *(moves[path] for path in paths if path in moves)}
    changes = [change for change in changes if change.path in wanted]
    return known.hide(secrets.redact_diff(diff, repo.all_versions(changes)))


def diff_of(candidate: Candidate, holds: tuple[Hold, ...]) -> str:
    """Return the diff that a person is shown for some holds."""
    paths = paths_of(holds)[:_MOST_FILES]
    if (baseline := candidate.baseline) is None or not paths:
        return ""
    trees = (baseline.commit, candidate.snapshot.tree)
    return shown_diff(baseline.stage, *trees, paths, candidate.known_secrets)


def moves_of(candidate: Candidate, since: str | None = None) -> Moves:
    """Return the files that the work has moved since a commit, by default its baseline."""
    if (baseline := candidate.baseline) is None:
        return {}
    return moves_between(baseline.stage, since or baseline.commit, baseline.snapshot_tree)
