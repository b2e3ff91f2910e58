"""A team's store: a git repository, of which relay keeps a clone."""

import random
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from relay.errors import Refused
from relay.exchange.manifest import Json, Package
from relay.exchange.store import Store
from relay.workspace import files
from relay.workspace.git import Git
from relay.workspace.stage import store_commit

_ATTEMPTS = 30
# The remote's newest commit that this clone has seen.
_FETCHED = "refs/relay/fetched"
_PACKAGE_FOLDERS = ("blobs", "packages")

T = TypeVar("T")


@dataclass(frozen=True)
class GitStore(Store):
    """A store whose `root` is a clone of `url`. A read fetches first, and a write is pushed."""

    url: str

    @contextmanager
    def reading(self) -> Iterator[str]:
        with self.locked():
            fetch_error = self._refresh()
            if not fetch_error:
                yield ""
            elif self._fetched_commit():
                yield "The store cannot be reached; this is from the last fetch."
            else:
                raise _unreachable(fetch_error)

    def add(self, package: Json, contents: Mapping[str, bytes]) -> str:
        message = f"Publish {package['id']}@{package['version']}"
        return self._push(message, lambda: self._write(package, contents))

    def withdraw(self, package: Package, reason: str) -> None:
        self._push(f"Withdraw {package.reference}", lambda: self._mark_withdrawn(package, reason))

    @property
    def _git(self) -> Git:
        return Git(self.root)

    @property
    def _clean_marker(self) -> Path:
        """A file that names the checked-out commit, for as long as the folder equals it."""
        return self.root / ".git" / "relay-clean"

    def _fetched_commit(self) -> str | None:
        return self._git.ask("rev-parse", "-q", "--verify", _FETCHED)

    def _push(self, message: str, change: Callable[[], T]) -> T:
        """Make a change on top of the remote's newest commit, again if another gets in first."""
        git = self._git
        last_error = ""
        tried_parents: set[str | None] = set()
        with self.locked():
            for _ in range(_ATTEMPTS):
                if fetch_error := self._refresh():
                    raise _unreachable(fetch_error)
                parent = self._fetched_commit()
                # If the remote has not moved and its ref was not locked, we lost no race.
                if parent in tried_parents and "lock" not in last_error:
                    break
                tried_parents.add(parent)

                self._clean_marker.unlink(missing_ok=True)
                result = change()
                commit = self._commit(parent, message)
                refspec = f"{commit}:{self._branch()}"
                push_error = git.talk("push", "--quiet", "--", self.url, refspec)
                if push_error is None:
                    git.run("update-ref", _FETCHED, commit)
                    return result

                last_error = push_error
                # A random wait, so that two publishers do not collide again.
                time.sleep(random.random() / 5)
            self._check_out()
        raise Refused(
            f"The store would not take the push: {last_error}", "Check your access to it."
        )

    def _commit(self, parent: str | None, message: str) -> str:
        git = self._git
        # git refuses to add a path that does not exist.
        folders = [name for name in _PACKAGE_FOLDERS if (self.root / name).exists()]
        git.run("add", "--all", "--force", "--", *folders)
        parents = [parent] if parent else []
        return store_commit(git, git.text("write-tree"), parents, message)

    def _refresh(self) -> str | None:
        """Fetch and check out the remote's newest commit. Return git's error if it cannot."""
        git = self._git
        self._create_clone_if_missing()
        refspec = "+refs/heads/*:refs/remotes/store/*"
        fetch_error = git.talk(
            "fetch", "--quiet", "--prune", "--no-tags", "--", self.url, refspec, patience=8
        )
        if fetch_error is None:
            tracking = self._branch().replace("refs/heads/", "refs/remotes/store/", 1)
            if tip := git.ask("rev-parse", "-q", "--verify", tracking):
                git.run("update-ref", _FETCHED, tip)
        self._check_out()
        return fetch_error

    def _create_clone_if_missing(self) -> None:
        # This file is written last, so it shows that the clone is complete.
        attributes = self.root / ".git" / "info" / "attributes"
        if attributes.exists():
            return
        git = self._git
        git.run("init", "--quiet", "--template=")
        git.run("config", "core.symlinks", "false")
        # Bytes must arrive as they were hashed, whatever the user's or the store's settings.
        files.replace(attributes, b"* -text -filter -ident -working-tree-encoding\n")

    def _check_out(self) -> None:
        """Make the folder equal the last fetch, undoing any publish that was cut short."""
        tip = self._fetched_commit() or ""
        if files.read_bytes(self._clean_marker) == tip.encode():
            return
        self._announce_change()
        git = self._git
        # A new store has no commit. `mktree` with no input gives the empty tree.
        git.run("read-tree", "--reset", "-u", tip or git.text("mktree"))
        git.run("clean", "-fdxq", "--", *_PACKAGE_FOLDERS)
        files.replace(self._clean_marker, tip.encode())

    def _branch(self) -> str:
        """The ref of the remote's default branch, which is remembered once it is known."""
        git = self._git
        if branch := git.ask("config", "relay.branch"):
            return branch
        listing = git.online("ls-remote", "--symref", "--", self.url, "HEAD").text
        head = re.match(r"ref: (\S+)", listing)
        if head is None:
            # An empty repository lists no HEAD.
            return "refs/heads/main"
        git.run("config", "relay.branch", head[1])
        return head[1]


def _unreachable(error: str) -> Refused:
    return Refused(f"The store cannot be reached: {error}", "Check its URL and your access to it.")
