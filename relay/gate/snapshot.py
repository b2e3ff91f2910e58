"""The tree that a handoff would commit, built without touching the index or `.git`."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path

from relay.documents.globs import is_under, matcher
from relay.state import layout, survey
from relay.state.project import Project
from relay.state.run_records import Work
from relay.testing import created_files
from relay.testing.file_kinds import SETTINGS, SUPPORT, Protection, is_in_a_dependency
from relay.workspace import files
from relay.workspace.repo import Repo
from relay.workspace.stage import Stage
from relay.workspace.status import Status
from relay.workspace.submodules import edited_submodules

CREATED_BY_TESTS = "created by the tests"
ALREADY_DIRTY = "already changed when the work began"
ANOTHER_REPOSITORY = "another git repository"
HIDDEN = "hidden from git by skip-worktree or assume-unchanged"
IN_A_SUBMODULE = "uncommitted files inside a submodule"
# An ignored folder of data can hold millions of files.
_MOST_SEEN = 5000
LARGE_FILE_BYTES = 50 * files.MEGABYTE
TOO_LARGE = f"over {LARGE_FILE_BYTES // files.MEGABYTE} MB"


@dataclass(frozen=True)
class Selection:
    """Which changes to take. `belongs_to` names who else owns a path, if anyone does.

    With `only`, just those paths are taken, as when a person has approved them.
    """

    work: Work
    everything: bool = False
    exclude: tuple[str, ...] = ()
    always: tuple[str, ...] = ()
    belongs_to: Callable[[str], str | None] | None = None
    only: frozenset[str] | None = None
    skip_large_files: bool = False


@dataclass(frozen=True)
class Snapshot:
    """With no `stage` there is no git, and the snapshot is simply the folder.

    `isolation` says why the working tree cannot stand in for the snapshot, if it cannot; with
    `isolate` it is some other tree altogether.
    `lendable` are the ignored paths that a scratch checkout may borrow, and `hidden_settings`
    those that configure a test runner. `worktree` is where a branch that is landing was made.
    """

    project: Project
    stage: Stage | None = None
    head: str | None = None
    tree: str = ""
    taken: tuple[str, ...] = ()
    left_out: dict[str, str] = field(default_factory=dict)
    dirty: dict[str, str] = field(default_factory=dict)
    isolation: str = ""
    isolate: bool = False
    lendable: tuple[str, ...] = ()
    hidden_settings: tuple[str, ...] = ()
    status: Status | None = None
    worktree: Path | None = None

    @property
    def fingerprints(self) -> dict[str, str]:
        """How the files that it takes stood, apart from the handoff's own bookkeeping."""
        return {path: self.dirty[path] for path in self.taken if not layout.is_bookkeeping(path)}

    @cached_property
    def files(self) -> list[str]:
        return self.stage.files_in(self.tree) if self.stage else survey.project_files(self.project)

    @cached_property
    def code_tree(self) -> str:
        """The snapshot's identity, which the handoff's own bookkeeping does not change."""
        if self.stage:
            return self.code_tree_of(self.tree)
        paths = [path for path in self.files if not layout.is_bookkeeping(path)]
        return files.digest([files.fingerprint(self.project.root / path) for path in paths], paths)

    def code_tree_of(self, tree: str) -> str:
        assert self.stage is not None
        self.stage.reset(tree)
        self.stage.run("rm", "-rfq", "--cached", "--ignore-unmatch", "--", *_BOOKKEEPING)
        return self.stage.tree()


_BOOKKEEPING = (layout.TASKS, layout.LOG, layout.PENDING)


def take_snapshot(project: Project, stage: Stage | None, selection: Selection) -> Snapshot:
    if stage is None:
        return Snapshot(project)
    head = stage.head()
    hidden = stage.reveal()
    status = stage.status(ignored=True)
    dirty = {path: files.fingerprint(project.root / path) for path in status.changed}
    created = created_files.among(project, status.untracked)
    reasons = {path: _why_left_out(project, selection, path, dirty, created) for path in dirty}
    left_out = {path: reason for path, reason in reasons.items() if reason}
    left_out.update({path: HIDDEN for path in dirty if path in hidden})
    for path in (*status.dirty_submodules, *edited_submodules(stage)):
        left_out[f"{path}/"] = IN_A_SUBMODULE
    taken = tuple(path for path in dirty if path not in left_out)
    # The gate must judge by the settings that will be committed.
    if settings := [path for path in left_out if layout.is_setting(path)]:
        project = project.overlaid({path: stage.show("HEAD", path) for path in settings})
    ignored = [path for path in status.ignored if not path.startswith(".relay/")]
    hidden_settings = tuple(path for path in ignored if _configures_a_runner(path))
    hidden_work = [path for path in ignored if _is_new_work(project, path, selection.work.started)]
    lendable = [path for path in ignored if path not in (*hidden_settings, *hidden_work)]
    return Snapshot(
        project,
        stage,
        head,
        tree=stage.tree_of(head, status, taken),
        taken=taken,
        left_out=left_out,
        dirty={path: mark for path, mark in dirty.items() if path in taken or path not in created},
        isolation=_why_isolated(selection, status, left_out, hidden_work)
        or _code_elsewhere(project),
        lendable=tuple(path.rstrip("/") for path in lendable if is_lendable(path)),
        hidden_settings=hidden_settings,
        status=status,
    )


def is_code(path: str) -> bool:
    return survey.is_source(path) or Protection().kind(path) is not None


def is_lendable(path: str) -> bool:
    """Whether an ignored path is part of the environment: dependencies, `.env`, generated code."""
    name = path.rstrip("/").rpartition("/")[2]
    if path.endswith("/"):
        return name in survey.DEPENDENCY_FOLDERS or name.endswith(".egg-info")
    return (
        name.startswith((".env", ".pnp."))
        or survey.is_source(name)
        or name.endswith((".so", ".pyd"))
    )


def _why_left_out(
    project: Project, selection: Selection, path: str, dirty: dict[str, str], created: set[str]
) -> str | None:
    if selection.only is not None and not layout.is_bookkeeping(path):
        return None if path in selection.only else "not part of what was approved"
    if project.is_document(path) or layout.is_setting(path):
        return None
    if selection.skip_large_files and _size(project.root / path) > LARGE_FILE_BYTES:
        return TOO_LARGE
    if layout.BACKUP_MARK in path or _is_own_link(project, path):
        return "relay's own"
    if path.endswith("/"):
        return ANOTHER_REPOSITORY
    if any(is_under(path, one) for one in selection.always):
        return None
    if path in selection.exclude or matcher(selection.exclude)(path):
        return "excluded"
    if selection.belongs_to and (owner := selection.belongs_to(path)):
        return owner
    if selection.everything:
        return None
    if path in created:
        return CREATED_BY_TESTS
    return ALREADY_DIRTY if selection.work.dirty.get(path) == dirty[path] else None


def _size(path: Path) -> int:
    return path.lstat().st_size if path.is_file() else 0


def _is_own_link(project: Project, path: str) -> bool:
    link = project.root / path
    return link.is_symlink() and link.readlink() == project.main_root / path


def _configures_a_runner(path: str) -> bool:
    return Protection().kind(path) == SETTINGS and not is_in_a_dependency(path)


def _is_new_work(project: Project, path: str, started: float) -> bool:
    """Whether an ignored path holds code written since the work began, which no commit will."""
    name, place = path.rstrip("/").rpartition("/")[2], project.root / path
    if path.endswith("/"):
        candidates = [] if survey.is_artefact(name) else list(islice(_below(place), _MOST_SEEN))
    else:
        candidates = [] if is_in_a_dependency(path) or layout.BACKUP_MARK in name else [place]
    is_test_data = Protection().kind(path) == SUPPORT
    return any(
        (is_test_data or survey.is_source(one.name)) and one.lstat().st_ctime > started
        for one in candidates
    )


def _below(folder: Path) -> Iterator[Path]:
    for inner, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not survey.is_artefact(name)]
        yield from (Path(inner, name) for name in names)


def _code_elsewhere(project: Project) -> str:
    """In a monorepo: uncommitted code beside the project, which its tests may use."""
    repo = project.require_repo()
    if not repo.prefix:
        return ""
    for path in Repo(repo.checkout.top, repo.checkout).status().changed:
        if not path.startswith(repo.prefix) and survey.is_source(path):
            return f"{path} has changed outside the project's folder, and so is not in the commit"
    return ""


def _why_isolated(
    selection: Selection, status: Status, left_out: dict[str, str], hidden_work: list[str]
) -> str:
    for path, reason in left_out.items():
        is_leftover = reason == CREATED_BY_TESTS and not survey.is_source(path)
        may_hold_code = reason == ANOTHER_REPOSITORY and not is_in_a_dependency(path)
        if not is_leftover and (is_code(path) or may_hold_code or path not in status.untracked):
            return f"{path} is left out of the commit ({reason})"
    if hidden_work:
        return f"git ignores {hidden_work[0]}, so it will not be in the commit"
    return "other agents are editing this working tree" if selection.belongs_to else ""
