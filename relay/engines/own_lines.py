"""Commit only the lines that relay writes, and leave a person's uncommitted text uncommitted."""

from collections.abc import Callable
from dataclasses import replace

from relay.documents.tasks import TaskList
from relay.engines.branches.merge import merged_document
from relay.state import layout
from relay.state.edit import Edit
from relay.workspace import files
from relay.workspace.commit import Commit


def with_own_lines_only(
    commit: Commit, edit: Edit, also: Callable[[TaskList], TaskList] = lambda tasks: tasks
) -> Commit:
    """Return the commit with each document as HEAD has it, changed only by this edit.

    `also` makes further changes to the committed tasks. The edit must have had `keeps_apart` set.
    """
    repo, after = commit.repo, edit.and_then()
    status, contents = repo.status(), {}
    for path in commit.paths:
        if path not in status.changed or not edit.is_mergeable(path):
            continue
        if (committed := repo.show("HEAD", path)) is None:
            continue  # A file that was never committed has no lines to add to.
        content = merged_document(
            path, ancestor=edit.raw(path), ours=committed, theirs=after.raw(path)
        )
        if path == layout.TASKS:
            tasks = also(TaskList(files.decode(content, path), edit.language))
            tasks = _without_uncommitted_order(tasks, edit)
            content = files.encode_like(tasks.text, content)
        contents[path] = content
    edit.destroyer().keep_staged(status, list(contents))
    paths = tuple(path for path in commit.paths if path not in contents)
    return replace(commit, paths=paths, contents=contents)


def _without_uncommitted_order(tasks: TaskList, edit: Edit) -> TaskList:
    """Return the tasks to commit, none of them waiting for one that stays uncommitted."""
    uncommitted = edit.tasks.by_id.keys() - tasks.by_id.keys()
    edits = []
    for task in tasks:
        if uncommitted.intersection(task.after):
            after = ", ".join(earlier for earlier in task.after if earlier not in uncommitted)
            edits.append((task, task.with_fields({"After": after}, tasks.language).block))
    return tasks.replace_all(edits)
