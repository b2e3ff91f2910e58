"""Merge a task's branch into its base without checking anything out."""

import re
from collections.abc import Sequence

from relay.documents.merge import merge
from relay.errors import CannotCommit
from relay.state.view import ProjectView
from relay.workspace import commit, files
from relay.workspace.merge_commits import apply_change, merge_commits
from relay.workspace.repo import Repo
from relay.workspace.stage import Stage


def merged_tree(
    project: ProjectView, stage: Stage, *, base: str, tip: str, start: str | None = None
) -> tuple[str, list[str]]:
    """Return the merged tree, and the files that conflict. With `start`, only what follows it.

    The protocol's files never conflict: they are merged by task and entry.
    """
    if start:
        tree, conflicts = apply_change(stage, start, tip, onto=base)
    else:
        tree, conflicts = merge_commits(stage, base, tip)
    fork = start or stage.text("merge-base", base, tip)
    changed_on_the_branch = {change.path for change in stage.changes(fork, tip)}
    merged = {}
    for change in stage.changes(fork, base):
        path = change.path
        if path in changed_on_the_branch and project.is_mergeable(path):
            merged[path] = merged_document(
                path,
                ancestor=stage.show(fork, path),
                ours=stage.show(base, path),
                theirs=stage.show(tip, path),
            )
    stage.reset(tree)
    commit.put_contents(stage, merged)
    return stage.tree(), [path for path in conflicts if path not in merged]


def merged_document(
    path: str, *, ancestor: bytes | None, ours: bytes | None, theirs: bytes | None
) -> bytes:
    texts = [files.decode(version or b"", path) for version in (ancestor, ours, theirs)]
    return files.encode_like(merge(path, *texts, same_clone=True), ours)


def has_markers(content: bytes | None) -> bool:
    """Whether a file has the lines with which git marks a conflict."""
    return re.search(rb"(?m)^(<{7}|>{7}) ", content or b"") is not None


def commit_tree(repo: Repo, *, tree: str, parents: Sequence[str], message: str) -> str:
    """Make a commit in the user's name, signed if theirs are, and return it."""
    arguments = ["commit-tree", *(word for parent in parents for word in ("-p", parent)), tree]
    # Unlike `git commit`, commit-tree signs only when it is told to.
    if repo.is_enabled("commit.gpgSign"):
        arguments.insert(1, "-S")
    reply = repo.attempt(*arguments, stdin=message.encode(), timeout=commit.timeout())
    if reply.code:
        # It runs no hook, so the cause is never the task.
        failure = commit.explain_failure(reply)
        raise CannotCommit(f"The merge could not be committed. {failure.message}", failure.fix)
    return reply.text
