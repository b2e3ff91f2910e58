"""Keep the user's stash as they left it. Every worktree shares it, and agents push and pop."""

import threading
from collections.abc import Callable
from pathlib import Path

from relay.state.layout import BRANCH
from relay.state.project import Project
from relay.workspace import files
from relay.workspace.checkout import find_checkout
from relay.workspace.destroy import Destroyer
from relay.workspace.repo import Repo
from relay.workspace.stage import staging
from relay.workspace.stash import StashEntry, changes_of, is_applied, stash_entries


class StashGuard:
    """All jobs share it. What it has seen is stored, so that a killed run loses no entry."""

    def __init__(self, root: Path, notify: Callable[[str], None]) -> None:
        self._project = Project(root)
        checkout = self._project.require_repo().checkout
        self._repo = Repo(checkout.top, checkout)
        self._record = self._project.run_state.stash
        self._notify = notify
        self._lock = threading.RLock()
        # Entries that went missing, and whose changes may still lie in the worktree that took them.
        self._popped: list[StashEntry] = []

    def look(self) -> list[StashEntry]:
        """Remember the user's entries. Return those that were seen before and are gone."""
        with self._lock:
            seen, entries = self._record.read() or {}, stash_entries(self._repo)
            present = {
                one.commit: one.message for one in reversed(entries) if not _is_an_agents(one)
            }
            gone = [StashEntry(*one) for one in seen.items() if one[0] not in present]
            # The user has popped one themselves if their own checkout has its changes.
            gone = [entry for entry in gone if not self._is_in_the_main_checkout(entry)]
            if (remembered := {**dict(gone), **present}) != seen:
                self._record.write(remembered)
            return gone

    def restore(self) -> None:
        with self._lock:
            for entry in self.look():
                self._repo.run(
                    "stash", "store", "--quiet", "--message", entry.message, entry.commit
                )
                self._notify(f"Your stash entry went missing, and is put back: {entry.message}")
                self._popped.append(entry)

    def take_out_of(self, worktree: Path) -> None:
        """Restore the stash, and undo a popped entry in a worktree that has it just as it was.

        The gate holds work in which it has been edited since.
        """
        with self._lock:
            self.restore()
            if not self._popped or (checkout := find_checkout(worktree)) is None:
                return
            repo = Repo(checkout.top, checkout)
            for entry in list(self._popped):
                if _undo(repo, entry, Destroyer(repo.root, repo, self._project.destroyer().trash)):
                    self._popped.remove(entry)

    def clear_away(self, task: str) -> None:
        """Move a task's own entries to the trash, or the user's next pop would take one."""
        with self._lock:
            self.restore()
            trash = self._project.destroyer().trash
            for position, entry in reversed(list(enumerate(stash_entries(self._repo)))):
                name = f"stash@{{{position}}}"
                if entry.branch == BRANCH + task and self._repo.resolve(name) == entry.commit:
                    trash.keep_commit(self._repo, entry.commit)
                    self._repo.run("stash", "drop", "--quiet", name)
                    self._notify(
                        f"{task} left a stash entry; `git stash apply {entry.commit[:12]}` has it."
                    )

    def close(self) -> None:
        self.restore()
        self._record.delete()

    def _is_in_the_main_checkout(self, entry: StashEntry) -> bool:
        if self._repo.resolve(entry.commit) is None:  # git has collected it.
            return True

        def versions_of(path: str) -> tuple[None, bytes]:
            file = self._repo.root / path
            return None, (files.read_bytes(file) or b"") if file.is_file() else b""

        return is_applied(self._repo, entry, versions_of)


def _is_an_agents(entry: StashEntry) -> bool:
    return entry.branch.startswith(f"{BRANCH}T")


def _undo(repo: Repo, entry: StashEntry, destroyer: Destroyer) -> bool:
    """Put back each file that holds the entry's very version. Return whether there was one."""
    stashed = {change.path: change.new_blob for change in changes_of(repo, entry)}
    seen = {path: files.fingerprint(repo.root / path) for path in stashed}
    with staging(repo) as stage:
        stage.add([path for path in stage.status().changed if path in stashed])
        changes = stage.changes("HEAD", stage.tree())
    popped = [change for change in changes if stashed.get(change.path) == change.new_blob]
    destroyer.undo_changes(popped, seen)
    return bool(popped)
