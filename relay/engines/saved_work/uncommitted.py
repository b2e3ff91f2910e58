"""Save unfinished work as a commit on a ref, leaving the index and the branch alone."""

from dataclasses import dataclass, field, replace

from relay.engines.saved_work import store
from relay.gate.checks.secrets import secrets_in
from relay.gate.selection import ANOTHER_REPOSITORY, HIDDEN, IN_A_SUBMODULE, TOO_LARGE, Selection
from relay.gate.snapshot import take_snapshot
from relay.state.known_secrets import known_secrets
from relay.state.project import Project
from relay.wording import first_few
from relay.workspace.moves import Moves, moves_between
from relay.workspace.repo import Change, Repo
from relay.workspace.stage import staging

_SECRETS = "secrets"


@dataclass(frozen=True)
class SavedChanges:
    """What `note` or `--park` saved."""

    # Empty when there was nothing to save.
    ref: str = ""
    changes: tuple[Change, ...] = ()
    moves: Moves = field(default_factory=dict)
    # How the changed files stood just before they were saved.
    fingerprints: dict[str, str] = field(default_factory=dict)
    # The files that could not be saved, with the reason.
    not_saved: dict[str, str] = field(default_factory=dict)
    # The commit that the ref held before, if that has work which this one lacks.
    earlier: str = ""

    @property
    def branch(self) -> str:
        return self.ref.removeprefix("refs/heads/")

    @property
    def paths(self) -> list[str]:
        return [change.path for change in self.changes]

    def omissions(self, lead: str) -> list[str]:
        """A sentence for each reason why files were not saved."""
        sentences = []
        for reason in dict.fromkeys(self.not_saved.values()):
            paths = [path for path, why in self.not_saved.items() if why == reason]
            sentences.append(f"{lead}, as {reason}: {first_few(paths)}.")
        return sentences


def save_uncommitted(
    project: Project,
    selection: Selection,
    *,
    reason: store.Reason,
    name: str,
    message: str = "Checkpoint\n",
    is_repeat: bool = False,
) -> SavedChanges:
    """Save the uncommitted changes, less secrets, large files and the protocol's documents."""
    repo = project.require_repo()
    with staging(repo, quarantine=True) as stage:
        snapshot = take_snapshot(project, stage, replace(selection, skip_large_files=True))
        changes = stage.changes(snapshot.head or stage.empty_tree, snapshot.tree)
        changes = [change for change in changes if not project.is_document(change.path)]
        known = known_secrets(project)
        not_saved = {path: _SECRETS for path, _ in secrets_in(stage, changes, known)}
    for path, why in snapshot.left_out.items():
        if why in (HIDDEN, IN_A_SUBMODULE, TOO_LARGE, ANOTHER_REPOSITORY):
            not_saved[path] = why
    changes = [change for change in changes if change.path not in not_saved]
    not_saved = {known.redact(path): why for path, why in not_saved.items()}
    if not changes:
        return SavedChanges(not_saved=not_saved)
    tree = _store_tree(repo, snapshot.head, changes)
    saved = SavedChanges(
        ref=_not_checked_out(repo, store.ref_for(reason, name)),
        changes=tuple(changes),
        moves=moves_between(repo, snapshot.head, tree, changes) if snapshot.head else {},
        fingerprints=snapshot.dirty,
        not_saved=not_saved,
    )
    if _is_saved_already(repo, saved, tree, is_repeat):
        return saved
    previous = repo.resolve(saved.ref)
    if reason == "parked" and (newest := store.newest_parked(repo).get(name)):
        previous = newest.commit  # Another clone may have parked the same task more recently.
    store.save(repo, saved.ref, tree, (snapshot.head, previous), message)
    if previous and previous != snapshot.head and _changed_paths(repo, previous) - set(saved.paths):
        return replace(saved, earlier=previous)
    return saved


def _store_tree(repo: Repo, head: str | None, changes: list[Change]) -> str:
    # A second stage, so that only these files leave the quarantine and no secret reaches `.git`.
    with staging(repo) as stage:
        stage.reveal()
        stage.reset(head)
        stage.remove([change.path for change in changes if change.deleted])
        stage.add([change.path for change in changes if not change.deleted])
        return stage.tree()


def _not_checked_out(repo: Repo, ref: str) -> str:
    """Return the ref, or another if moving it would change the files under whoever is on it."""
    while repo.checkout.using(ref.removeprefix("refs/heads/")):
        folder, _, name = ref.rpartition("/")
        ref = f"{folder}/again/{name}"
    return ref


def _is_saved_already(repo: Repo, saved: SavedChanges, tree: str, is_repeat: bool) -> bool:
    if not repo.resolve(saved.ref):
        return False
    differing = {change.path for change in repo.changes(saved.ref, tree)}
    # If `--clean` was killed halfway, the ref rightly has more than is left in the working tree.
    return not differing or (is_repeat and differing.isdisjoint(saved.paths))


def _changed_paths(repo: Repo, commit: str) -> set[str]:
    parent = repo.resolve(f"{commit}^") or repo.empty_tree
    return {change.path for change in repo.changes(parent, commit)}
