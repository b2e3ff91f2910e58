"""Give a second checkout its submodules, from the first one's copies and without the network."""

from collections.abc import Iterator
from pathlib import Path

from relay.workspace.git import Git
from relay.workspace.repo import SUBMODULE, Repo, open_repo
from relay.workspace.stage import staging


def submodules_in(repo: Repo, tree: str) -> dict[str, str]:
    """The commit of each submodule, by its path from the top of the checkout."""
    entries = repo.whole.entries_in(tree)
    return {path: entry.blob for path, entry in entries.items() if entry.mode == SUBMODULE}


def open_submodule(folder: Path) -> Repo | None:
    """None if the submodule is not checked out: git would then answer for the outer repository."""
    if folder.is_symlink() or not (folder / ".git").exists():
        return None
    return open_repo(folder)


def has_edits(submodule: Repo) -> bool:
    """Whether it, or one inside it, has uncommitted files, hidden ones included."""
    with staging(submodule) as stage:
        stage.reveal()
        if stage.status().changed:
            return True
    return bool(edited_submodules(submodule))


def edited_submodules(repo: Repo) -> list[str]:
    """The submodules below the repository's root that have uncommitted files."""
    if not (repo.checkout.top / ".gitmodules").exists():
        return []
    edited = []
    for path in _submodules_in_index(repo):
        submodule = open_submodule(repo.root / path)
        if submodule and has_edits(submodule):
            edited.append(path)
    return edited


def _submodules_in_index(repo: Repo) -> list[str]:
    rows = repo.fields("ls-files", "-z", "--stage")
    paths = [row.partition("\t")[2] for row in rows if row.startswith(SUBMODULE)]
    return list(dict.fromkeys(paths))  # One with a conflict is listed once for each side.


def clone_submodule(source: Path, target: Path, commit: str) -> bool:
    """Check a commit of the submodule at `source` out in `target`; False if it has none such."""
    lender = open_submodule(source)
    if lender is None or lender.resolve(commit) is None:
        return False
    Git(target).run("clone", "--quiet", "--no-checkout", "--", str(lender.checkout.git_dir), ".")
    clone = open_submodule(target)
    assert clone is not None
    if clone.resolve(commit) is None:  # A shallow repository is cloned by its branches alone.
        clone.run("fetch", "--quiet", "--update-shallow", "origin", commit)
    clone.run("update-ref", "--no-deref", "HEAD", commit)
    clone.run("read-tree", "--reset", "-u", commit)
    if url := lender.config("remote.origin.url"):
        clone.run("config", "remote.origin.url", url)
    for path, inner in submodules_in(clone, commit).items():
        clone_submodule(source / path, target / path, inner)
    return True


def commits_to_fetch(
    source: Path, target: Path, wanted: dict[str, str]
) -> Iterator[tuple[Repo, Repo | None, str]]:
    """The `wanted` commits, and those of nested submodules, that only the `source` checkout has.

    Each comes after the submodule that has it and the one, if any, that lacks it.
    """
    for path, commit in wanted.items():
        owner = open_submodule(source / path)
        other = open_submodule(target / path)
        if owner is None or owner.resolve(commit) is None:
            continue
        if other is None or other.resolve(commit) is None:
            yield owner, other, commit
        yield from commits_to_fetch(source / path, target / path, submodules_in(owner, commit))
