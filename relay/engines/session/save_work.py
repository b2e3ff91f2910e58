"""Save unfinished work as a commit on a ref, leaving the index and the branch alone."""

from dataclasses import dataclass, field, replace

from relay.gate.checks.secrets import secrets_in
from relay.gate.snapshot import (
    ANOTHER_REPOSITORY,
    HIDDEN,
    IN_A_SUBMODULE,
    TOO_LARGE,
    Selection,
    take_snapshot,
)
from relay.state.parked import PARKED, parked_refs
from relay.state.project import Project
from relay.wording import first_few
from relay.workspace.repo import Change, Repo
from relay.workspace.stage import staging, store_commit

_SECRETS = "secrets"


@dataclass(frozen=True)
class Keepsake:
    """`ref` is empty when there was nothing to save.

    `fingerprints` say how the saved files stood, and `not_saved` why others could not be saved.
    `earlier` is the commit that the ref held before, if that has work which this one lacks.
    """

    ref: str = ""
    changes: tuple[Change, ...] = ()
    fingerprints: dict[str, str] = field(default_factory=dict)
    not_saved: dict[str, str] = field(default_factory=dict)
    earlier: str = ""

    def omissions(self, lead: str) -> list[str]:
        """A sentence for each reason why files were not saved."""
        sentences = []
        for reason in dict.fromkeys(self.not_saved.values()):
            paths = [path for path, why in self.not_saved.items() if why == reason]
            sentences.append(f"{lead}, as {reason}: {first_few(paths)}.")
        return sentences


def keep(
    project: Project, selection: Selection, ref: str, message: str, *, again: bool = False
) -> Keepsake:
    """Save the uncommitted changes, less secrets, large files and the protocol's documents.

    With `again`, a ref that has them all stays: the rest of its work may be half cleared away.
    """
    repo = project.require_repo()
    with staging(repo, quarantine=True) as stage:
        snapshot = take_snapshot(project, stage, replace(selection, skip_large_files=True))
        base = snapshot.head or stage.empty_tree
        changes = [c for c in stage.changes(base, snapshot.tree) if not project.is_document(c.path)]
        not_saved = {path: _SECRETS for path, _ in secrets_in(stage, changes)}
    for path, reason in snapshot.left_out.items():
        if reason in (HIDDEN, IN_A_SUBMODULE, TOO_LARGE, ANOTHER_REPOSITORY):
            not_saved[path] = reason
    changes = [change for change in changes if change.path not in not_saved]
    if not changes:
        return Keepsake(not_saved=not_saved)
    tree = _store_tree(repo, snapshot.head, changes)
    saved = Keepsake(ref, tuple(changes), snapshot.dirty, not_saved)
    return _put_on_ref(repo, saved, snapshot.head, tree, message, again)


def _store_tree(repo: Repo, head: str | None, changes: list[Change]) -> str:
    # A second stage, so that only these files leave the quarantine and no secret reaches `.git`.
    with staging(repo) as stage:
        stage.reveal()
        stage.reset(head)
        stage.remove([change.path for change in changes if change.deleted])
        stage.add([change.path for change in changes if not change.deleted])
        return stage.tree()


def _put_on_ref(
    repo: Repo, saved: Keepsake, head: str | None, tree: str, message: str, again: bool
) -> Keepsake:
    ref, name = saved.ref, saved.ref.rpartition("/")[2]
    while ref.startswith(PARKED) and repo.checkout.using(ref.removeprefix("refs/heads/")):
        # Moving a branch that is checked out would change the files under whoever is on it.
        ref = f"{ref.removesuffix(name)}again/{name}"
    current = repo.resolve(ref)
    paths = {change.path for change in saved.changes}
    if current:
        differing = {change.path for change in repo.changes(current, tree)}
        if not differing or (again and differing.isdisjoint(paths)):
            return replace(saved, ref=ref)
    # Every earlier keepsake stays reachable, another clone's too.
    newest = parked_refs(repo).get(name) if ref.startswith(PARKED) else None
    previous = repo.resolve(newest or ref)
    parents = dict.fromkeys(filter(None, (head, previous, current)))
    repo.run("update-ref", ref, store_commit(repo, tree, parents, message), current or "")
    has_more = previous and previous != head and _changed_paths(repo, previous) - paths
    return replace(saved, ref=ref, earlier=previous if previous and has_more else "")


def _changed_paths(repo: Repo, commit: str) -> set[str]:
    parent = repo.resolve(f"{commit}^") or repo.empty_tree
    return {change.path for change in repo.changes(parent, commit)}
