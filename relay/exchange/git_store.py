"""A team's store: a git repository, of which relay keeps a clone."""

import random
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from relay.errors import Refused
from relay.exchange.manifest import Json, Package
from relay.exchange.store import Store
from relay.workspace import files
from relay.workspace.git import Git
from relay.workspace.stage import store_commit

_ATTEMPTS = 30
_FETCHED = "refs/relay/fetched"

T = TypeVar("T")


def is_git_url(location: str) -> bool:
    return bool(re.search(r"^[\w+]+://|^[\w.-]+@[\w.-]+:|\.git/?$", location))


@dataclass(frozen=True)
class GitStore(Store):
    url: str

    @contextmanager
    def reading(self) -> Iterator[str]:
        with self.locked():
            complaint = self._refresh()
            if complaint and not self._git.ask("rev-parse", "-q", "--verify", _FETCHED):
                raise _unreachable(complaint)
            yield "The store cannot be reached; this is from the last fetch." if complaint else ""

    def add(self, package: Json, contents: Mapping[str, bytes]) -> str:
        message = f"Publish {package['id']}@{package['version']}"
        return self._push(message, lambda: self._write(package, contents))

    def withdraw(self, package: Package, reason: str) -> None:
        self._push(f"Withdraw {package.reference}", lambda: self._mark_withdrawn(package, reason))

    @property
    def _git(self) -> Git:
        return Git(self.root)

    def _push(self, message: str, change: Callable[[], T]) -> T:
        """Make a change on top of the remote's newest commit, again if another gets in first."""
        git, complaint, tried = self._git, "", set[str | None]()
        with self.locked():
            for _ in range(_ATTEMPTS):
                if failure := self._refresh():
                    raise _unreachable(failure)
                parent = git.ask("rev-parse", "-q", "--verify", _FETCHED)
                if parent in tried and "lock" not in complaint:
                    break
                tried.add(parent)
                (self.root / ".git" / "relay-clean").unlink(missing_ok=True)
                result = change()
                git.run(
                    "add",
                    "--all",
                    "--force",
                    "--",
                    *(n for n in ("blobs", "packages") if (self.root / n).exists()),
                )
                commit = store_commit(git, git.text("write-tree"), filter(None, [parent]), message)
                if (
                    said := git.talk(
                        "push", "--quiet", "--", self.url, f"{commit}:{self._branch()}"
                    )
                ) is None:
                    git.run("update-ref", _FETCHED, commit)
                    return result
                complaint = said
                time.sleep(random.random() / 5)
            self._check_out()
        raise Refused(f"The store would not take the push: {complaint}", "Check your access to it.")

    def _refresh(self) -> str | None:
        git = self._git
        if not (self.root / ".git" / "info" / "attributes").exists():
            git.run("init", "--quiet", "--template=")
            git.run("config", "core.symlinks", "false")
            # Bytes must arrive as they were hashed, whatever the user's or the store's settings.
            files.replace(
                self.root / ".git/info/attributes",
                b"* -text -filter -ident -working-tree-encoding\n",
            )
        refspec = "+refs/heads/*:refs/remotes/store/*"
        complaint = git.talk(
            "fetch", "--quiet", "--prune", "--no-tags", "--", self.url, refspec, patience=8
        )
        if complaint is None:
            tracking = self._branch().replace("refs/heads/", "refs/remotes/store/", 1)
            if tip := git.ask("rev-parse", "-q", "--verify", tracking):
                git.run("update-ref", _FETCHED, tip)
        self._check_out()
        return complaint

    def _check_out(self) -> None:
        """Make the folder equal the last fetch, undoing any publish that was cut short."""
        git, marker = self._git, self.root / ".git" / "relay-clean"
        tip = git.ask("rev-parse", "-q", "--verify", _FETCHED) or ""
        if files.read_bytes(marker) != tip.encode():
            self._announce_change()
            git.run("read-tree", "--reset", "-u", tip or git.text("mktree"))
            git.run("clean", "-fdxq", "--", "blobs", "packages")
            files.replace(marker, tip.encode())

    def _branch(self) -> str:
        if branch := self._git.ask("config", "relay.branch"):
            return branch
        named = re.match(
            r"ref: (\S+)", self._git.online("ls-remote", "--symref", "--", self.url, "HEAD").text
        )
        if named:
            self._git.run("config", "relay.branch", named[1])
        return named[1] if named else "refs/heads/main"


def _unreachable(complaint: str) -> Refused:
    return Refused(
        f"The store cannot be reached: {complaint}", "Check its URL and your access to it."
    )
