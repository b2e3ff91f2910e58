"""Make one commit through `git commit`, so that the user's hooks and signing apply."""

import os
import re
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from relay.errors import CannotCommit, CommitFailed, GitError, Refused
from relay.workspace.git import Reply
from relay.workspace.git_hooks import first_accepted, objection_to
from relay.workspace.journal import Progress
from relay.workspace.repo import Repo
from relay.workspace.stage import Stage, set_entries, staging, store_blob

DEFAULT_TIMEOUT = 120


class RewrittenByHook(CommitFailed):
    """A hook changed what was being committed, so the commit was taken back."""


class MessageRejected(CommitFailed):
    """The commit-msg hook refused the commit's message."""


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
    # What to try if the commit-msg hook rejects the message. All must have its trailers.
    rewordings: Sequence[str] = ()
    # What to tell the user if it rejects those too.
    how_to_reword: str = "Mend what it reports, then repeat the command."

    def record(self) -> dict[str, Any]:
        """What recovery needs to know, should relay be killed."""
        parent = self.repo.head()
        staged = self.repo.staged_changes(parent or self.repo.empty_tree)
        return {
            "parent": parent,
            "branch": self.repo.branch(),
            "message": self.message,
            "moves": self.moves,
            "staged": {change.path: (change.new_mode, change.new_blob) for change in staged},
        }

    def make(self, parent: str | None, progress: Progress) -> str:
        """Commit on top of `parent`, bring the user's index up to date, and return the id."""
        repo = self.repo
        with staging(repo) as stage:
            expected = self._stage(stage, parent)
            # The user's index first. Were relay killed while git commits, an index that lagged
            # behind would make the user's next commit revert this one.
            progress.record_tree(expected)
            move_index(repo, parent or repo.empty_tree, expected)
            reply = _run_commit(stage, self.message, progress)
            if reply.code > 0 and (rewording := self._reworded_if_rejected(stage)):
                reply = _run_commit(stage, rewording, progress)
        # Not simply HEAD: a post-commit hook may have made another commit.
        commit = find_commit(repo, parent, self.message, ["HEAD"])
        if commit is None:
            raise explain_failure(reply)
        changes = repo.changes(expected, commit)
        rewritten = [change.path for change in changes if not self.hooks_may_rewrite(change.path)]
        if rewritten:
            _take_back(repo, commit, parent)
            raise RewrittenByHook(
                f"A git hook changes {', '.join(rewritten[:5])} on every commit.",
                "Make the hook leave finished files alone, then repeat the command.",
            )
        set_entries_patiently(repo, [change.new_entry for change in changes])
        return commit

    def _reworded_if_rejected(self, stage: Stage) -> str | None:
        """Return a message that the commit-msg hook accepts; None if it had no objection."""
        # git does not say which hook stopped a commit, so the one for messages is asked alone.
        objection = objection_to(stage, self.message, timeout())
        if objection is None:
            return None
        if rewording := first_accepted(stage, self.rewordings, timeout()):
            return rewording
        subject = self.message.partition("\n")[0]
        raise MessageRejected(
            f"The commit-msg hook rejects the message {subject!r}:\n{objection}", self.how_to_reword
        )

    def _stage(self, stage: Stage, parent: str | None) -> str:
        if hidden := sorted(stage.hidden().intersection(self.paths)):
            raise Refused(
                f"{hidden[0]} must be committed, but skip-worktree or assume-unchanged hides it.",
                f"Run `git update-index --no-skip-worktree {hidden[0]}`, and the same with "
                "--no-assume-unchanged; then repeat the command.",
            )
        stage.reset(self.tree or parent)
        for source, target in self.moves:
            (stage.root / target).parent.mkdir(parents=True, exist_ok=True)
            stage.run("mv", "--", source, target)
        stage.add(self.paths)
        put_contents(stage, self.contents, self.executables)
        return stage.tree()


def _run_commit(stage: Stage, message: str, progress: Progress) -> Reply:
    return stage.attempt(
        "commit",
        "--quiet",
        "--allow-empty",
        "--cleanup=whitespace",
        "--file=-",
        stdin=message.encode(),
        timeout=timeout(),
        env={"RELAY_COMMITTING": "1"},
        on_start=progress.record_git,
    )


def put_contents(
    repo: Repo, contents: Mapping[str, bytes], executables: tuple[str, ...] = ()
) -> None:
    """Put files into the index. One that is executable there stays so."""
    if not contents:
        return
    rows = repo.fields("--literal-pathspecs", "ls-files", "-z", "--stage", "--", *contents)
    executables += tuple(row.partition("\t")[2] for row in rows if row.startswith("100755"))
    entries = []
    for path, content in contents.items():
        mode = "100755" if path in executables else "100644"
        entries.append((mode, store_blob(repo, content), path))
    set_entries(repo, entries)


def timeout() -> float:
    """Seconds to wait for hooks and signing."""
    setting = os.environ.get("RELAY_COMMIT_TIMEOUT", "")
    return int(setting) if setting.isdigit() else DEFAULT_TIMEOUT


def find_commit(repo: Repo, parent: str | None, message: str, tips: Sequence[str]) -> str | None:
    """The commit with this message on this parent, if one of the tips leads to it."""
    # By its trailers, since hooks may reword a message or add to it.
    last_paragraph = message.strip().rpartition("\n\n")[2]
    trailers = [line.strip() for line in last_paragraph.split("\n")]
    parents = (parent,) if parent else ()
    if not tips:
        return None
    for revision in repo.log("--ignore-missing", *tips, "--not", *parents, "--"):
        if revision.parents == parents and all(line in revision.message for line in trailers):
            return revision.id
    return None


def move_index(repo: Repo, old_tree: str, new_tree: str) -> None:
    """Give the user's index the new tree's version of each path that differs between the two."""
    changes = repo.changes(old_tree, new_tree)
    set_entries_patiently(repo, [change.new_entry for change in changes])


def set_entries_patiently(repo: Repo, entries: list[tuple[str, str, str]]) -> None:
    # Editors run `git status` after each commit, which holds the index's lock for a moment.
    for _ in range(20):
        with suppress(GitError):
            return set_entries(repo, entries)
        time.sleep(0.1)
    return set_entries(repo, entries)


def _take_back(repo: Repo, commit: str, parent: str | None) -> None:
    """Move the branch back to `parent`, provided that it is still at `commit`."""
    reason = "relay: a hook rewrote the commit"
    if parent:
        repo.run("update-ref", "-m", reason, "HEAD", parent, commit)
    else:
        repo.run("update-ref", "-m", reason, "-d", "HEAD", commit)


def explain_failure(reply: Reply) -> CommitFailed:
    """The error for a commit that git did not make."""
    complaint = reply.complaint
    if reply.code < 0:
        return CannotCommit(
            f"{complaint}: a hook is slow, or signing is waiting for a passphrase.",
            "Unlock the signing key, or raise RELAY_COMMIT_TIMEOUT (seconds); then repeat this.",
        )
    if "user.email" in complaint or "empty ident" in complaint:
        return CannotCommit(
            "git does not know who you are.",
            "Set `git config user.name NAME` and `git config user.email ADDRESS`, and repeat this.",
        )
    if re.search(r"failed to (write commit|sign)", complaint):
        return CannotCommit(
            f"The commit failed in signing:\n{complaint}",
            "Unlock the signing key, or mend what it reports; then repeat the command.",
        )
    return CommitFailed(
        f"The commit failed in a hook or git:\n{complaint or '(it printed nothing)'}",
        "Mend what it reports, then repeat the command.",
    )
