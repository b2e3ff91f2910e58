"""Find the project that a command is about, and open it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from relay.caching import cached_property
from relay.errors import RelayError
from relay.state import layout
from relay.state.run_state import RunState
from relay.state.tree import DiskTree, GitTree, OverlayTree, Tree
from relay.state.view import ProjectView
from relay.workspace import transaction
from relay.workspace.checkout import Checkout, find_checkout
from relay.workspace.journal import Scope
from relay.workspace.local_state import require_local

if TYPE_CHECKING:
    from relay.workspace.destroy import Destroyer
    from relay.workspace.repo import Repo

Root = str | os.PathLike[str] | None


def find_root(start: Root = None) -> Path | None:
    """The nearest folder upwards with a manifest, without leaving the git checkout."""
    folder = existing_folder(start)
    for candidate in (folder, *folder.parents):
        if (candidate / layout.MANIFEST).exists():
            return candidate
        if (candidate / ".git").is_file():
            break
    return None


def existing_folder(path: Root) -> Path:
    folder = Path(path or ".").expanduser().resolve()
    if not folder.is_dir():
        raise RelayError(f"{folder} is not a folder.", "Name the project's folder with --root.")
    return folder


def open_project(start: Root = None) -> Project:
    project = Project(find_root(start) or existing_folder(start))
    # First, since a crash may have been in the making or removing of the manifest.
    transaction.recover(project.scope)
    if not (project.root / layout.MANIFEST).exists():
        if outer := find_root(start):
            return open_project(outer)
        raise RelayError(
            f"{existing_folder(start)} is not in a relay project: there is no {layout.MANIFEST}.",
            "Run `relay onboard` in an existing repository or `relay init` for a new one; "
            "or name the project with --root.",
        )
    _ = project.manifest  # A broken or newer manifest stops every command before it writes.
    return project


class Project(ProjectView):
    """A project in a checkout: its files on disk, its repository and its run state."""

    def __init__(self, root: Path, tree: Tree | None = None) -> None:
        super().__init__(tree or DiskTree(root), root.name)
        self.root = root

    def at(self, revision: str, repo: Repo | None = None) -> ProjectView:
        """The project as a commit or tree has it."""
        return ProjectView(GitTree(repo or self.require_repo(), revision), self.root.name)

    def overlaid(self, contents: Mapping[str, bytes | None]) -> Project:
        """The checkout as it would be with these files written to it."""
        return Project(self.root, OverlayTree(self.tree, contents, contents.get))

    @cached_property
    def checkout(self) -> Checkout | None:
        return find_checkout(self.root)

    @cached_property
    def repo(self) -> Repo | None:
        from relay.workspace.repo import open_repo

        return open_repo(self.root)

    @property
    def why_no_git(self) -> str:
        return "git is not installed" if self.checkout else "this folder is not a git repository"

    def require_repo(self) -> Repo:
        if self.repo is None:
            fix = "Install git." if self.checkout else "Run `git init` and commit your files."
            raise RelayError(f"This needs git, but {self.why_no_git}.", fix)
        return self.repo

    @cached_property
    def main_root(self) -> Path:
        """This project in the main checkout, whose claims and lock all worktrees share."""
        if self.checkout is None:
            return self.root
        return self.checkout.main_top / self.root.relative_to(self.checkout.top)

    @property
    def branch_task(self) -> str | None:
        """The task whose own branch is checked out here, if any."""
        return layout.task_of_branch(self.checkout.branch) if self.checkout else None

    def uses_pull_requests(self, task: str | None) -> bool:
        """Whether a task's work is for a pull request: by the manifest, or by `--pr`."""
        return self.manifest.pull_requests or bool(task and self.pull_request_base(task))

    def pull_request_base(self, task: str) -> str:
        """Return the branch into which relay opens a task's pull request; "" if it opens none."""
        turn = self.run_state.turn(task).read()
        return turn.base if turn else ""

    def has_worktree_for(self, task: str) -> bool:
        return bool(self.checkout and self.checkout.top_with_branch(layout.BRANCH + task))

    @cached_property
    def _state_dir(self) -> Path:
        """The only way to the run state, so that none is read before it is known to be ours."""
        require_local(self.main_root, ".relay", layout.LOCAL_FOLDERS)
        return self.main_root / ".relay"

    @cached_property
    def run_state(self) -> RunState:
        return RunState(self._state_dir / "run")

    @property
    def claims_dir(self) -> Path:
        return self._state_dir / "claims"

    @property
    def scope(self) -> Scope:
        return Scope(self.main_root, self.run_state.folder)

    def destroyer(self) -> Destroyer:
        from relay.workspace.destroy import Destroyer
        from relay.workspace.trash import Trash

        if self.checkout is None:
            return Destroyer(self.root, None, Trash(self._state_dir / "trash"))
        # In git's folder, the trash outlives `eject` and `git clean`.
        return Destroyer(self.root, self.repo, Trash(self.checkout.common_dir / "relay-trash"))
