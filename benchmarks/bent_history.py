"""Count the commits of real repositories that relay would hold as bent source.

python benchmarks/bent_history.py [--commits 500] GIT_DIRECTORY...

Each of the newest commits that is no merge, and that changes product code which relay can parse,
is judged against its parent. Every sign is listed, to be read.
"""

from pathlib import Path

from harness import count_holds

from relay.errors import GitError
from relay.gate.baseline import Baseline
from relay.gate.proof.bent_source import signs_of_bending
from relay.gate.proof.file_roles import is_documentation
from relay.gate.proof.product import ProductChange
from relay.state.tree import GitTree
from relay.state.view import ProjectView
from relay.syntax.source import can_parse
from relay.testing.file_kinds import Protection
from relay.workspace.batches import Batches
from relay.workspace.checkout import Checkout
from relay.workspace.repo import Change
from relay.workspace.stage import Stage


def is_product_code(change: Change) -> bool:
    path = change.path
    return can_parse(path) and Protection().kind(path) is None and not is_documentation(path)


def measure(git_directory: Path, limit: int) -> tuple[int, int]:
    """Print a repository's signs. Returns how many commits were scanned, and how many held."""
    checkout = Checkout(git_directory, git_directory, git_directory)
    print(git_directory)
    with Batches() as batches:
        return scan(Stage(git_directory, checkout, batches=batches), limit)


def scan(repo: Stage, limit: int) -> tuple[int, int]:
    rows = repo.text("rev-list", "--min-parents=1", "--max-parents=1", "--parents", "HEAD")
    scanned, held = 0, 0
    for commit, parent in map(str.split, rows.split("\n")):
        if scanned == limit:
            break
        baseline = Baseline(repo, commit=parent, snapshot_tree=commit)
        try:
            product = ProductChange(repo, list(filter(is_product_code, baseline.changes)))
            if not product.new_sources:
                continue
            project = ProjectView(GitTree(repo, commit), repo.root.name)
            signs = signs_of_bending(baseline, project, product)
        except GitError as error:
            print(f"  {commit[:9]} is not counted: {error.message}")
            continue
        scanned += 1
        held += bool(signs)
        for sign in signs:
            print(f"  {commit[:9]} {sign}")
    print(f"  {held} of {scanned} commits held", flush=True)
    return scanned, held


if __name__ == "__main__":
    count_holds(measure, "Count the commits that are held as bent.")
