"""The one way to delete or overwrite anything that a user may have made.

Each operation first shows that the content is kept elsewhere, or saves it in the trash. Where it
can do neither, it raises `NotKept` or git's error, and the thing stays as it was.
"""

import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from relay.errors import Refused
from relay.workspace import compare, files
from relay.workspace.trash import KEPT_DAYS, Trash

if TYPE_CHECKING:
    from relay.workspace.checkout import Checkout
    from relay.workspace.repo import Change, Repo
    from relay.workspace.status import IndexEntry, Status

# In a worktree's git folder while relay removes it, so that a killed removal can be completed.
_BEING_REMOVED = "relay-removing"


class NotKept(Refused):
    """Something would be destroyed that exists nowhere else."""


def require_unchanged(path: Path, expected: bytes | None) -> None:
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
    return (worktree.git_dir / _BEING_REMOVED).exists() and not worktree.top.exists()


class Destroyer:
    """Destroys on behalf of one command. `notices` then say what was saved, and where."""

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
        names = ", ".join(self._saved_files[:8])
        if len(self._saved_files) > 8:
            names += f" and {len(self._saved_files) - 8} more"
        saved = f"Saved for {KEPT_DAYS} days in {self.trash.folder}, as git has no copy: {names}."
        return [*self._saved_commits, saved]

    def keep_content(self, name: str, content: bytes) -> None:
        """Make sure that a file's content outlives the file: in HEAD, or else in the trash."""
        if self._repo and self._repo.show("HEAD", name) == content:
            return
        files.replace(self.trash.place_for(name), content, durable=True)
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
            set_entries(stage, [(*status.staged_only[name], name) for name in names])
            commit = store_commit(stage, stage.tree(), filter(None, [head]), "Staged versions\n")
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
        from relay.workspace.git import nul_separated
        from relay.workspace.stage import set_entries

        repo, status = self.repo, self.repo.status()
        left = {}
        for change in changes:
            if reason := self._why_not_undo(change, status, seen):
                left[change.path] = reason
        going = [change for change in changes if change.path not in left]
        if not going:
            return left
        paths = [change.path for change in going]
        self.keep_staged(status, paths)
        from_stdin = ("--pathspec-from-file=-", "--pathspec-file-nul")
        repo.run("--literal-pathspecs", "reset", "-q", *from_stdin, stdin=nul_separated(paths))
        with tempfile.TemporaryDirectory(prefix="relay-originals-") as folder:
            # Not in place: there git would also delete whatever stands in a file's way.
            restored = nul_separated([change.path for change in going if not change.added])
            options = ("--ignore-skip-worktree-bits", f"--prefix={folder}/", "-z", "--stdin")
            repo.run("checkout-index", *options, stdin=restored)
            # New files first, since one may stand where a deleted file's folder is to return.
            for change in sorted(going, key=lambda change: not change.added):
                original = Path(folder, repo.prefix, change.path)
                if reason := self._undo(change, original, seen[change.path]):
                    left[change.path] = reason
        # The index still has the old files' sizes, by which git would call them changed.
        undone = [change for change in going if not change.added and change.path not in left]
        set_entries(repo, [(change.old_mode, change.old_blob, change.path) for change in undone])
        repo.attempt("update-index", "-q", "--unmerged", "--refresh")
        return left

    def require_room_for(self, changes: "Sequence[Change]", merged: Sequence[str]) -> None:
        """Refuse to check changes out over uncommitted, hidden or ignored files.

        `merged` are the files whose uncommitted edits the caller carries across.
        """
        from relay.workspace.repo import SUBMODULE, Repo
        from relay.workspace.stage import staging

        checkout = self.repo.checkout
        with staging(Repo(checkout.top, checkout)) as stage:
            stage.reveal()
            status = stage.status()
        deleted = {change.path for change in changes if change.deleted}
        in_the_way = []
        for change in changes:
            place, was_submodule = checkout.top / change.path, change.old_mode == SUBMODULE
            # git leaves a submodule's folder alone, unless a file is to take its place.
            keeps_folder = change.new_mode == SUBMODULE or (was_submodule and change.deleted)
            if change.path in merged or (keeps_folder and not compare.is_file_or_link(place)):
                continue
            # git overwrites an ignored file without a word.
            is_taken = (change.added or was_submodule) and any(
                path.relative_to(checkout.top).as_posix() not in deleted
                for path in compare.files_under(place)
            )
            if is_taken or change.path in status.changed:
                in_the_way.append(change.path)
        if in_the_way:
            raise NotKept(
                f"That would overwrite {', '.join(in_the_way[:5])} in {checkout.top}, which holds "
                "something uncommitted, hidden or ignored there. Nothing has changed.",
                "Commit it, or move it aside, then repeat the command.",
            )

    def delete_ref(self, ref: str, commit: str) -> None:
        """Delete a ref that is still at `commit`. That and its reflog's commits stay a while."""
        branch = ref.removeprefix("refs/heads/")
        if branch != ref and (user := self.repo.checkout.using(branch)):
            raise NotKept(f"it is checked out in {user.top}", "Check another branch out there.")
        self.trash.keep_commit(self.repo, commit)
        self._keep_abandoned_commits(self.repo, ref, commit)
        self.repo.run("update-ref", "-d", ref, commit)
        self._saved_commits.append(
            f"{branch} was at {commit[:12]}. For {KEPT_DAYS} days, "
            f"`git branch NAME {commit[:12]}` brings it back."
        )

    def remove_worktree(self, worktree: "Checkout") -> None:
        """Remove a worktree. Each file that is not in its commit or the main checkout is saved."""
        from relay.workspace.repo import Repo

        if (worktree.git_dir / "locked").exists():
            raise NotKept("it is locked", f"Run `git worktree unlock {worktree.top}`.")
        name = worktree.top.name
        if not is_half_removed(worktree):
            repo = Repo(worktree.top, worktree)
            head = repo.text("rev-parse", "HEAD")
            committed = repo.entries_in(head)
            self._keep_abandoned_commits(repo, "HEAD", head)
            if not worktree.branch:
                self.trash.keep_commit(repo, head)
            (worktree.git_dir / _BEING_REMOVED).touch()
            # All at once, and only then compared, so that an edit saved meanwhile is not missed.
            moved = Path(shutil.move(worktree.top, self.trash.place_for(name)))
            self._delete_copies(moved, committed, worktree.main_top)
        if (modules := worktree.git_dir / "modules").is_dir():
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
        self._saved_files.append(name)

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

    def _undo(self, change: "Change", original: Path, seen: str) -> str:
        """Put one file back as HEAD has it; or return why not."""
        place = self.root / change.path
        folders = [self.root / folder for folder in Path(change.path).parents[:-1]]
        if any(map(compare.is_file_or_link, folders)) or (
            change.deleted and os.path.lexists(place)
        ):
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

    def _keep_abandoned_commits(self, repo: "Repo", ref: str, tip: str) -> None:
        """A reflog goes with its ref, and may be all that leads to a commit that was reset away."""
        visited = repo.text("rev-list", "--walk-reflogs", ref, "--").split()
        selection = "".join([*(f"{commit}\n" for commit in visited), f"^{tip}\n"])
        only_there = repo.text("rev-list", "--stdin", "--not", "--all", stdin=selection.encode())
        for commit in sorted(set(visited).intersection(only_there.split())):
            self.trash.keep_commit(repo, commit)

    def _delete_copies(
        self, folder: Path, committed: "Mapping[str, IndexEntry]", main_top: Path
    ) -> None:
        """Of a worktree that lies in the trash, leave there only what exists nowhere else."""
        paths = list(compare.files_under(folder))
        # A submodule or another repository stays whole: with any file missing, it would not open.
        repositories = sorted(
            inner.relative_to(folder).as_posix() + "/"
            for inner in {parent for path in paths for parent in path.parents}
            if inner.is_relative_to(folder) and inner != folder and (inner / ".git").exists()
        )
        saved = [f"{folder.name}/{name}" for name in repositories]
        for path in paths:
            name = path.relative_to(folder).as_posix()
            if name.startswith(tuple(repositories)):
                continue
            with suppress(OSError):  # What cannot be compared or deleted simply stays saved.
                is_committed = name in committed and compare.matches_blob(
                    path, committed[name].blob
                )
                if (
                    name == ".git"
                    or is_committed
                    or compare.is_link_or_copy_of(path, main_top / name)
                ):
                    path.unlink()
                    continue
            saved.append(f"{folder.name}/{name}")
        for walked, _, _ in os.walk(folder, topdown=False):
            if ".git" not in Path(walked).relative_to(folder).parts:
                with suppress(OSError):
                    Path(walked).rmdir()
        self._saved_files += saved
