"""The diff that a person is shown, with every secret in it hidden."""

from collections.abc import Sequence

from relay import secrets
from relay.gate.candidate import Candidate
from relay.gate.verdict import Hold, paths_of
from relay.wording import first_few
from relay.workspace.moves import Moves, moves_between
from relay.workspace.repo import Repo

# With more, the command line could be too long.
_PATHS_AT_ONCE = 100

# A hold's record keeps its diff, and `relay review` shows the rest.
_MOST_FILES = 200


def shown_diff(
    repo: Repo, old: str, new: str, paths: Sequence[str], known: secrets.KnownSecrets
) -> str:
    """Return the changes to some paths between two trees, with secret values hidden.

    A moved file is shown as a rename, whichever of its paths is asked for.
    """
    changes = {change.path: change for change in repo.changes(old, new)}
    moves = moves_between(repo, old, new, [*changes.values()])
    came_from = {target: source for source, target in moves.items()}
    wanted = dict.fromkeys(came_from.get(path, path) for path in paths if path in changes)
    named = [path for path in wanted if _secret_names(path, moves)]
    ordinary = [path for path in wanted if not _secret_names(path, moves)]
    diff = ""
    for path in named:
        patch = repo.diff(old, new, [path], moves)
        before, _ = repo.versions(changes[path])
        _, after = repo.versions(changes[moves.get(path, path)])
        for name in _secret_names(path, moves):
            patch = secrets.redact_named_file(patch, name, before, after)
        diff += patch
    for first in range(0, len(ordinary), _PATHS_AT_ONCE):
        diff += repo.diff(old, new, ordinary[first : first + _PATHS_AT_ONCE], moves)
    shown = [changes[path] for path in {*wanted, *(moves[one] for one in wanted if one in moves)}]
    return known.hide(secrets.redact_diff(diff, repo.all_versions(shown)))


def _secret_names(path: str, moves: Moves) -> list[str]:
    """Return those of a file's old and new path that are named like a file with secrets."""
    return list(filter(secrets.has_secret_name, dict.fromkeys((path, moves.get(path, path)))))


def diff_of(candidate: Candidate, holds: tuple[Hold, ...], also: Sequence[str] = ()) -> str:
    """Return the diff that a person is shown for some holds, and `also` of some other files."""
    paths = list(dict.fromkeys((*paths_of(holds), *also)))
    if (baseline := candidate.baseline) is None or not paths:
        return ""
    trees = (baseline.commit, candidate.snapshot.tree)
    diff = shown_diff(baseline.stage, *trees, paths[:_MOST_FILES], candidate.known_secrets)
    if too_many := paths[_MOST_FILES:]:
        diff += f"Not shown here: {first_few(too_many, _MOST_FILES)}\n"
    return diff


def moves_of(candidate: Candidate, since: str | None = None) -> Moves:
    """Return the files that the work has moved since a commit, by default its baseline."""
    if (baseline := candidate.baseline) is None:
        return {}
    return moves_between(baseline.stage, since or baseline.commit, baseline.snapshot_tree)
