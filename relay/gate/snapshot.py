"""The tree that would be committed, built without touching the user's index."""

from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

from relay.caching import cached_property
from relay.gate.isolation import IgnoredFiles, sort_ignored, why_isolated
from relay.gate.selection import HIDDEN, IN_A_SUBMODULE, Selection
from relay.state import layout, survey
from relay.state.project import Project
from relay.state.tree import OverlayTree
from relay.state.view import ProjectView
from relay.testing import created_files
from relay.workspace import files, letter_case
from relay.workspace.repo import Change
from relay.workspace.stage import Stage, set_entries, tree_without_paths
from relay.workspace.status import Status
from relay.workspace.submodules import edited_submodules

_BOOKKEEPING = (layout.TASKS, layout.LOG, layout.PENDING)


@dataclass(frozen=True)
class Snapshot:
    """A tree to judge, and how it relates to the checkout. Without git, it is simply the folder."""

    checkout: Project
    # The files as they would be committed.
    project: ProjectView
    # The private index that holds the tree; None without git.
    stage: Stage | None = None
    head: str | None = None
    tree: str = ""
    # How the working tree differed from HEAD; None for a merge.
    status: Status | None = None
    # The changed paths that are in the tree, and those that are not, with the reason.
    taken: tuple[str, ...] = ()
    left_out: dict[str, str] = field(default_factory=dict)
    # Each changed file's fingerprint, by which an edit during the test run is noticed.
    dirty: dict[str, str] = field(default_factory=dict)
    ignored: IgnoredFiles = field(default_factory=IgnoredFiles)
    # Why the tests cannot run in the working tree, if they cannot.
    isolation: str = ""
    # The changes in the tree that the working tree lacks, as those of held work may.
    not_on_disk: tuple[Change, ...] = ()
    # A merge is checked out nowhere. Its `worktree`, if any, is where the branch was made.
    is_merge: bool = False
    worktree: Path | None = None

    @cached_property
    def packages_from(self) -> Project:
        """The checkout whose ignored files the tests get. For a merge, that is always the main."""
        return _main_checkout_of(self.checkout) if self.is_merge else self.checkout

    @property
    def fingerprints(self) -> dict[str, str]:
        """How the files that it takes stood, apart from the handoff's own bookkeeping."""
        return {path: self.dirty[path] for path in self.taken if not layout.is_bookkeeping(path)}

    @cached_property
    def files(self) -> list[str]:
        if self.stage:
            return self.stage.files_in(self.tree)
        return survey.project_files(self.checkout)

    @cached_property
    def code_tree(self) -> str:
        """Its identity: the tree less TASKS and LOG, which the handoff has yet to write."""
        if self.stage:
            return self.code_tree_of(self.tree)
        paths = [path for path in self.files if not layout.is_bookkeeping(path)]
        return files.digest([files.fingerprint(self.checkout.root / path) for path in paths], paths)

    def code_tree_of(self, tree: str) -> str:
        assert self.stage is not None
        return tree_without_paths(self.stage, tree, _BOOKKEEPING)


def take_snapshot(checkout: Project, stage: Stage | None, selection: Selection) -> Snapshot:
    """HEAD with the selected changes of the working tree."""
    if stage is None:
        return Snapshot(checkout=checkout, project=checkout)
    head = stage.head()
    hidden = stage.reveal()
    renamed, kept = _sort_spellings(stage, selection, hidden)
    status, on_disk = letter_case.respell(stage.status(ignored=True), renamed, kept)
    created = created_files.among(checkout, status.untracked)
    taken, left_out, dirty = [], {}, {}
    for path in status.changed:
        fingerprint = files.fingerprint(checkout.root / path)
        # By its name on disk, so that both halves of a rename are taken, or neither.
        reason = selection.why_left_out(
            checkout, on_disk.get(path, path), fingerprint, created_by_tests=path in created
        )
        if path in hidden:
            reason = HIDDEN
        if reason:
            left_out[path] = reason
        else:
            taken.append(path)
        # The tests may write their own files again without that counting as an edit.
        if not (reason and path in created):
            dirty[path] = fingerprint
    project = _as_committed(checkout, stage, frozenset(left_out))
    for path in (*status.dirty_submodules, *edited_submodules(stage)):
        left_out[f"{path}/"] = IN_A_SUBMODULE
    ignored = sort_ignored(checkout, status.ignored, selection.work.started)
    isolation = why_isolated(checkout.require_repo(), selection, status, left_out, ignored)
    if kept and not isolation:
        isolation = f"git has {min(kept)}, which is spelled {kept[min(kept)]} here"
    snapshot = Snapshot(
        checkout=checkout,
        project=project,
        stage=stage,
        head=head,
        tree=stage.tree_of(head, status, taken),
        status=status,
        taken=tuple(taken),
        left_out=left_out,
        dirty=dirty,
        ignored=ignored,
        isolation=isolation,
    )
    return _with_pinned_changes(snapshot, stage, selection)


def _sort_spellings(
    stage: Stage, selection: Selection, hidden: set[str]
) -> tuple[dict[str, str], dict[str, str]]:
    """Return the files that the work renamed in letter case alone, and those that git keeps as is.

    An older difference may be no rename: after a pull, a folder can still have its old spelling.
    """
    renamed, kept = {}, {}
    for path, spelled in letter_case.spellings_on_disk(stage).items():
        is_older = spelled in selection.work.dirty and not selection.everything
        if is_older or path in hidden:
            kept[path] = spelled
        else:
            renamed[path] = spelled
    return renamed, kept


def _with_pinned_changes(snapshot: Snapshot, stage: Stage, selection: Selection) -> Snapshot:
    if not selection.pinned:
        return snapshot
    set_entries(stage, [change.new_entry for change in selection.pinned])
    tree = stage.tree()
    lacking = [change for change in selection.pinned if change.path not in (selection.only or ())]
    if not lacking:
        return replace(snapshot, tree=tree)
    paths = {change.path for change in lacking}
    files = OverlayTree(snapshot.project.tree, paths, cache(partial(stage.show, tree)))
    return replace(
        snapshot,
        tree=tree,
        project=ProjectView(files, snapshot.checkout.root.name),
        isolation="the held work is not in the working tree",
        not_on_disk=tuple(lacking),
    )


def snapshot_of_merge(
    checkout: Project, stage: Stage, *, base: str, tree: str, worktree: Path | None
) -> Snapshot:
    main = _main_checkout_of(checkout)
    ignored = main.require_repo().status(ignored=True).ignored
    return Snapshot(
        checkout=checkout,
        project=checkout.at(tree),
        stage=stage,
        head=base,
        tree=tree,
        # Nothing there is the branch's own work, and a runner's settings are never copied.
        ignored=sort_ignored(main, ignored, work_began=float("inf"))._replace(runner_settings=()),
        is_merge=True,
        worktree=worktree,
    )


def _main_checkout_of(checkout: Project) -> Project:
    """A bare repository has none, and then any checkout must do."""
    main = Project(checkout.main_root)
    return main if main.repo else checkout


def _as_committed(checkout: Project, stage: Stage, left_out: frozenset[str]) -> ProjectView:
    """The working tree, with HEAD's version of each file that is left out.

    Not the git tree itself: reading the disk is quicker, and a project may ignore relay's files.
    """
    if not left_out:
        return checkout
    in_head = cache(partial(stage.show, "HEAD"))
    return ProjectView(OverlayTree(checkout.tree, left_out, in_head), checkout.root.name)
