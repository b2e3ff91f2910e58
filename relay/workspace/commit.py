"""Make one commit through `git commit`, so that the user's hooks and signing apply."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from relay.errors import CommitFailed
from relay.workspace.repo import Repo
from relay.workspace.stage import Stage, set_entries, staging, store_blob

DEFAULT_TIMEOUT = 120


class RewrittenByHook(CommitFailed):
    """A hook changed what was being committed, so the commit was taken back."""


@dataclass(frozen=True)
class Commit:
    """A commit to make: a tree, with some paths from the working tree and some given outright."""

    repo: Repo
    message: str
    tree: str | None = None
    paths: tuple[str, ...] = ()
    contents: Mapping[str, bytes] = field(default_factory=dict)
    executables: tuple[str, ...] = ()
    moves: tuple[tuple[str, str], ...] = ()
    hooks_may_rewrite: Callable[[str], bool] = lambda path: True

    @property
    def record(self) -> dict[str, Any]:
        """What recovery needs to know, should relay be killed."""
        return {"message": self.message, "moves": self.moves}

    def make(self, parent: str | None, on_start: Callable[[int], None]) -> str:
        repo = self.repo
        with staging(repo) as stage:
            expected = self._stage(stage, parent)
            reply = stage.attempt(
                *("commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-"),
                stdin=self.message.encode(),
                timeout=timeout(),
                env={"RELAY_COMMITTING": "1"},
                on_start=on_start,
            )
        commit = repo.head()
        if commit is None or commit == parent or not is_ours(repo, parent, self.message):
            raise _explain(reply.complaint, timed_out=reply.code < 0)
        changes = repo.changes(expected, commit)
        if rewritten := [one.path for one in changes if not self.hooks_may_rewrite(one.path)]:
            undo = ("HEAD", parent, commit) if parent else ("-d", "HEAD", commit)
            repo.run("update-ref", "-m", "relay: a hook rewrote the commit", *undo)
            raise RewrittenByHook(
                f"A git hook changes {', '.join(rewritten[:5])} on every commit.",
                "Make the hook leave finished files alone, then repeat the command.",
            )
        return commit

    def _stage(self, stage: Stage, parent: str | None) -> str:
        stage.reset(self.tree or parent)
        for source, target in self.moves:
            (stage.root / target).parent.mkdir(parents=True, exist_ok=True)
            stage.run("mv", "--", source, target)
        stage.add(self.paths)
        put_contents(stage, self.contents, self.executables)
        return stage.tree()


def put_contents(
    repo: Repo, contents: Mapping[str, bytes], executables: tuple[str, ...] = ()
) -> None:
    set_entries(
        repo,
        [
            ("100755" if path in executables else "100644", store_blob(repo, content), path)
            for path, content in contents.items()
        ],
    )


def timeout() -> float:
    """Seconds to wait for hooks and signing."""
    setting = os.environ.get("RELAY_COMMIT_TIMEOUT", "")
    return int(setting) if setting.isdigit() else DEFAULT_TIMEOUT


def is_ours(repo: Repo, parent: str | None, message: str) -> bool:
    """Whether HEAD is the commit with this message on this parent. Hooks may add to a message."""
    last_line = message.strip().rpartition("\n")[2].strip()
    return any(
        newest.parents == ((parent,) if parent else ()) and last_line in newest.message
        for newest in repo.log("-1")
    )


def update_index(repo: Repo, parent: str | None) -> None:
    """Bring the user's index up to HEAD for the committed paths, or their next commit reverts."""
    changes = repo.changes(parent or repo.empty_tree, "HEAD")
    set_entries(repo, [(change.new_mode, change.new_blob, change.path) for change in changes])


def _explain(complaint: str, *, timed_out: bool) -> CommitFailed:
    if timed_out:
        return CommitFailed(
            f"{complaint}: a hook is slow, or signing is waiting for a passphrase.",
            "Unlock the signing key, or raise RELAY_COMMIT_TIMEOUT (seconds); then repeat this.",
        )
    if "user.email" in complaint or "empty ident" in complaint:
        return CommitFailed(
            "git does not know who you are.",
            "Set `git config user.name NAME` and `git config user.email ADDRESS`, and repeat this.",
        )
    cause = "signing" if "failed to write commit" in complaint else "a hook or git"
    return CommitFailed(
        f"The commit failed in {cause}:\n{complaint or '(it printed nothing)'}",
        "Mend what it reports, then repeat the command.",
    )
