"""Save unfinished work as a commit on a ref, leaving the index and the branch alone."""

from dataclasses import dataclass

from relay.gate.secret_guard import secrets_in
from relay.gate.snapshot import Selection, take_snapshot
from relay.state.parked import PARKED, parked_refs
from relay.state.project import Project
from relay.workspace.repo import Change
from relay.workspace.stage import staging, store_commit


@dataclass(frozen=True)
class Keepsake:
    """`ref` is empty when there was nothing to save."""

    ref: str = ""
    changes: tuple[Change, ...] = ()
    secrets: tuple[str, ...] = ()
    code_tree: str = ""


def keep(
    project: Project, selection: Selection, ref: str, message: str, *, again: bool = False
) -> Keepsake:
    """Save the uncommitted changes, less secrets and the protocol's documents.

    With `again`, a ref that has them all stays: the rest of its work may be half cleared away.
    """
    repo = project.require_repo()
    with staging(repo, quarantine=True) as stage:
        snapshot = take_snapshot(project, stage, selection)
        base = snapshot.head or stage.empty_tree
        changes = [c for c in stage.changes(base, snapshot.tree) if not project.is_document(c.path)]
        secret = tuple(path for path, _ in secrets_in(stage, changes))
        code_tree = snapshot.code_tree
        changes = [change for change in changes if change.path not in secret]
    if not changes:
        return Keepsake(secrets=secret, code_tree=code_tree)
    # A second stage, so that only these files leave the quarantine and no secret reaches `.git`.
    with staging(repo) as stage:
        stage.reveal()
        stage.reset(snapshot.head)
        stage.add([change.path for change in changes if not change.deleted])
        stage.remove([change.path for change in changes if change.deleted])
        tree = stage.tree()
    previous = repo.resolve(parked_refs(repo).get(ref.removeprefix(PARKED), ref))
    paths = {change.path for change in changes}
    if not repo.resolve(ref) or any(
        one.path in paths or not again for one in repo.changes(ref, tree)
    ):
        # The earlier keepsake stays reachable: it may hold work that this one lacks.
        parents = filter(None, (snapshot.head, previous))
        repo.run("update-ref", ref, store_commit(repo, tree, parents, message))
    return Keepsake(ref, tuple(changes), secret, code_tree)
