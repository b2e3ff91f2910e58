"""The one way to delete or overwrite anything that a user may have made.

Each operation first shows that the content is kept elsewhere, or saves it in the trash. Where it
can do neither, it raises `NotKept` or git's error, and the thing stays as it was.

`relay task add` imports this module, so whatever runs git is imported only where it is used.
"""

import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from relay.errors import Refused
from relay.wording import first_few
from relay.workspace import compare, files
from relay.workspace.trash import KEPT_DAYS, Trash

if TYPE_CHECKING:
    from relay.workspace.checkout import Checkout
    from relay.workspace.repo import Change, Repo
    from relay.workspace.status import Status

# In a worktree's git folder while relay removes it, so that a killed removal can be completed.
_BEING_REMOVED = "relay-removing"


class NotKept(Refused):
    """Something would be destroyed that exists nowhere else."""


def require_unchanged(path: Path, expected: bytes | None) -> None:
    """Refuse if a file no longer holds what the caller has read. None stands for no file."""
    if files.read_bytes(path) != expected:
        raise NotKept(f"{path} changed while relay read it.", "Repeat the command.")


def replace_if_unchanged(
    path: Path, expected: bytes | None, content: bytes | None, mode: int | None = None
) -> None:
    """Replace a file that holds just what the caller has read. None stands for no file."""
    require_unchanged(path, expected)
    if content is None:
        path.unlink(missing_ok=True)
    else:
        files.replace(path, content, mode, durable=True)


def is_half_removed(worktree: "Checkout") -> bool:
    """Whether relay was killed after moving a worktree away, and before git forgot it."""
    return (worktree.git_dir / _BEING_REMOVED).exists() and not worktree.top.exists()


class Destroyer:
    """Deletes and overwrites for one command, first saving in the trash what has no other copy.

    `notices` then tell the user what was saved, and where.
    """

    def __init__(self, root: Path, repo: "Repo | None", trash: Trash) -> None:
        self.root = root
        self.trash = trash
        self._repo = repo
        self._saved_files: list[str] = []
        self._saved_commits: list[str] = []

    @property
    def repo(self) -> "Repo":
        assert self._repo is not None
        return self._repo

    @property
    def notices(self) -> list[str]:
        if not self._saved_files:
            return list(self._saved_commits)
        names = first_few(self._saved_files, 8)
        saved = f"Saved for {KEPT_DAYS} days in {self.trash.folder}, as git has no copy: {names}."
        return [*self._saved_commits, saved]

    def keep_content(self, name: str, content: bytes) -> None:
        """Make sure that a file's content outlives the file: in HEAD, or else in the trash."""
        if self._repo and self._repo.show("HEAD", name) == content:
            return
        files.replace(self.trash.place_for(name), content, durable=True)
        self.trash.hide_from_node(name)
        self._saved_files.append(name)

    def keep_staged(self, status: "Status", paths: Iterable[str]) -> None:
        """Before index entries are overwritten: save the versions that only the index has."""
        from relay.workspace.stage import set_entries, staging, store_commit

        names = [path for path in dict.fromkeys(paths) if path in status.staged_only]
        if not names:
            return
        head = self.repo.head()
        with staging(self.repo) as stage:
            stage.reset(head)
            entries = []
            for name in names:
                mode, blob = status.staged_only[name]
                entries.append((mode, blob, name))
            set_entries(stage, entries)
            parents = [head] if head else []
            commit = store_commit(stage, stage.tree(), parents, "Staged versions\n")
        self.trash.keep_commit(self.repo, commit)
        self._saved_commits.append(
            f"An earlier version of {', '.join(names[:5])} was staged. It is kept for {KEPT_DAYS} "
            f"days in the commit {commit[:12]}."
        )

    def undo_changes(self, changes: "Sequence[Change]", seen: Mapping[str, str]) -> dict[str, str]:
        """Take changes that a commit has saved out of the index and the working tree.

        `seen` has each file's fingerprint from before it was saved. Return what had to be left
        as it is, with the reason.
        """
        status = self.repo.status()
        left = {}
        to_undo = []
        for change in changes:
            if reason := self._why_not_undo(change, status, seen):
                left[change.path] = reason
            else:
                to_undo.append(change)
        if not to_undo:
            return left

        paths = [change.path for change in to_undo]
        self.keep_staged(status, paths)
        self._unstage(paths)
        left.update(self._undo_in_working_tree(to_undo, seen))
        self._refresh_index([change for change in to_undo if change.path not in left])
        return left

    def make_room_for(self, changes: "Sequence[Change]", merged: Sequence[str]) -> None:
        """Refuse to check changes out over uncommitted, hidden or ignored files.

        Clutter in their way goes to the trash. `merged` are the files whose uncommitted edits
        the caller carries across.
        """
        from relay.workspace.overwrites import clutter_in_the_way, paths_in_the_way

        checkout = self.repo.checkout
        in_the_way = paths_in_the_way(checkout, changes, merged)
        if in_the_way:
            raise NotKept(
                f"That would overwrite {', '.join(in_the_way[:5])} in {checkout.top}, which holds "
                "something uncommitted, hidden or ignored there. Nothing has changed.",
                "Put it away with `git stash -u`, or move it aside if git ignores it, then repeat "
                "the command.",
            )
        for name in clutter_in_the_way(checkout.top, changes):
            shutil.move(checkout.top / name, self.trash.place_for(name))

    def delete_ref(self, ref: str, commit: str) -> None:
        """Delete a ref that is still at `commit`. That and its reflog's commits stay a while."""
        branch = ref.removeprefix("refs/heads/")
        if ref.startswith("refs/heads/"):
            checkout = self.repo.checkout.using(branch)
            if checkout:
                raise NotKept(
                    f"it is checked out in {checkout.top}", "Check another branch out there."
                )
        self.trash.keep_commit(self.repo, commit)
        self.trash.keep_abandoned_commits(self.repo, ref, commit)
        self.repo.run("update-ref", "-d", ref, commit)
        self._saved_commits.append(
            f"{branch} was at {commit[:12]}. For {KEPT_DAYS} days, "
            f"`git branch NAME {commit[:12]}` brings it back."
        )

    def remove_worktree(self, worktree: "Checkout") -> None:
        """Remove a worktree. Each file that is not in its commit or the main checkout is saved."""
        from relay.workspace.repo import Repo
        from relay.workspace.trashed_worktree import delete_duplicates

        if (worktree.git_dir / "locked").exists():
            raise NotKept("it is locked", f"Run `git worktree unlock {worktree.top}`.")
        name = worktree.top.name
        if not is_half_removed(worktree):
            repo = Repo(worktree.top, worktree)
            head = repo.text("rev-parse", "HEAD")
            committed = repo.entries_in(head)
            self.trash.keep_abandoned_commits(repo, "HEAD", head)
            if not worktree.branch:
                self.trash.keep_commit(repo, head)
            (worktree.git_dir / _BEING_REMOVED).touch()
            # All at once, and only then compared, so that an edit saved meanwhile is not missed.
            moved = Path(shutil.move(worktree.top, self.trash.place_for(name)))
            self._saved_files += delete_duplicates(moved, committed, worktree.main_top)
            self.trash.hide_from_node(name)
        # git keeps the repositories of a worktree's submodules here, and deletes them with it.
        modules = worktree.git_dir / "modules"
        if modules.is_dir():
            shutil.move(modules, self.trash.place_for(f"{name}-submodule-repositories"))
            self._saved_files.append(f"{name}-submodule-repositories/")
        self.repo.run("worktree", "remove", "--force", str(worktree.top))
        for folder in (worktree.top.parent, self.trash.folder):
            with suppress(OSError):
                folder.rmdir()

    def fill_worktree(self, worktree: "Checkout") -> None:
        """Check a worktree's files out for the first time, or again after that was interrupted."""
        from relay.workspace.repo import Repo

        repo = Repo(worktree.top, worktree)
        present = [
            path for path in compare.files_under(worktree.top) if path != worktree.top / ".git"
        ]
        committed = repo.entries_in("HEAD") if present else {}
        for path in present:
            name = path.relative_to(worktree.top).as_posix()
            if name in committed and not compare.matches_blob(path, committed[name].blob):
                self._save_copy(path, f"{worktree.top.name}/{name}")
        repo.run("reset", "--quiet", "--hard", "--no-recurse-submodules")

    def _save_copy(self, path: Path, name: str) -> None:
        shutil.copy2(path, self.trash.place_for(name), follow_symlinks=False)
        self.trash.hide_from_node(name)
        self._saved_files.append(name)

    def _unstage(self, paths: list[str]) -> None:
        from relay.workspace.git import nul_separated

        from_stdin = ("--pathspec-from-file=-", "--pathspec-file-nul")
        self.repo.run("--literal-pathspecs", "reset", "-q", *from_stdin, stdin=nul_separated(paths))

    def _undo_in_working_tree(
        self, changes: "list[Change]", seen: Mapping[str, str]
    ) -> dict[str, str]:
        """Put files back as the index has them. Return those that were left, with the reason."""
        from relay.workspace.git import nul_separated
        from relay.workspace.git_version import despite_sparseness

        added = [change for change in changes if change.added]
        to_restore = [change for change in changes if not change.added]
        left = {}
        with tempfile.TemporaryDirectory(prefix="relay-originals-") as folder:
            # Not in place: there git would also delete whatever stands in a file's way.
            options = (*despite_sparseness(), f"--prefix={folder}/", "-z", "--stdin")
            paths = [change.path for change in to_restore]
            self.repo.run("checkout-index", *options, stdin=nul_separated(paths))
            # New files first, since one may stand where a deleted file's folder is to return.
            for change in added + to_restore:
                original = Path(folder, self.repo.prefix, change.path)
                if reason := self._undo_file(change, original, seen[change.path]):
                    left[change.path] = reason
        return left

    def _refresh_index(self, undone: "list[Change]") -> None:
        """The index still has the old files' sizes, by which git would call them changed."""
        from relay.workspace.stage import set_entries

        set_entries(self.repo, [change.old_entry for change in undone if not change.added])
        self.repo.attempt("update-index", "-q", "--unmerged", "--refresh")

    def _why_not_undo(self, change: "Change", status: "Status", seen: Mapping[str, str]) -> str:
        from relay.workspace.repo import SUBMODULE

        place = self.root / change.path
        if SUBMODULE in (change.old_mode, change.new_mode):
            return "it is a submodule"
        if change.path in status.unmerged:
            return "it has a conflict"
        if change.path in status.untracked_on_purpose and compare.is_file_or_link(place):
            return "it was taken out of git, so its content was not saved"
        if files.fingerprint(place) != seen[change.path]:
            return "it was edited meanwhile"
        return ""

    def _undo_file(self, change: "Change", original: Path, seen: str) -> str:
        """Put one file back as HEAD has it; or return why not."""
        place = self.root / change.path
        folders = [self.root / folder for folder in Path(change.path).parents[:-1]]
        parent_is_a_file = any(compare.is_file_or_link(folder) for folder in folders)
        if parent_is_a_file or (change.deleted and os.path.lexists(place)):
            return "something that was not saved stands in its place"
        if not change.deleted:
            if files.fingerprint(place) != seen:
                return "it was edited meanwhile"
            # A filter, or the conversion of line ends, can make git's copy differ from the file.
            if not compare.matches_blob(place, change.new_blob):
                self._save_copy(place, change.path)
        if change.added:
            place.unlink()
            files.remove_empty_folders_above(place, self.root)
        else:
            files.replace_with_copy(place, original)
        return ""
