"""Count the commits of real repositories that relay's secret scan would hold.

python benchmarks/false_alarms.py [--commits 500] GIT_DIRECTORY...

Each of the newest commits that is no merge is judged against its parent. Every alarm is listed,
without the secret, because only reading it tells a true one from a false one.
"""

from pathlib import Path

from harness import count_holds

from relay.errors import GitError
from relay.gate.checks.secrets import secrets_in
from relay.secrets import KnownSecrets
from relay.workspace.checkout import Checkout
from relay.workspace.repo import Repo

NO_SECRETS_OF_OUR_OWN = KnownSecrets((), is_public=lambda value: False)


def measure(git_directory: Path, limit: int) -> tuple[int, int]:
    """Print a repository's alarms. Returns how many commits were scanned, and how many held."""
    repo = Repo(git_directory, Checkout(git_directory, git_directory, git_directory))
    rows = repo.text("rev-list", "--no-merges", "--parents", f"-{limit}", "HEAD").split("\n")
    scanned, held = 0, 0
    print(git_directory)
    for row in rows:
        commit, _, parent = row.partition(" ")
        try:
            changes = repo.changes(parent or repo.empty_tree, commit)
            alarms = list(secrets_in(repo, changes, NO_SECRETS_OF_OUR_OWN))
        except GitError as error:
            print(f"  {commit[:9]} is not counted: {error.message}")
            continue
        scanned += 1
        held += bool(alarms)
        for path, what in alarms:
            print(f"  {commit[:9]} {path}{what}")
    print(f"  {held} of {scanned} commits held, from {rows[-1][:7]} to {rows[0][:7]}", flush=True)
    return scanned, held


if __name__ == "__main__":
    count_holds(measure, "Count the commits that the secret scan holds.")
