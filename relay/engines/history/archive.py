"""Move old log entries and finished tasks out of the files that people read."""

from dataclasses import dataclass

from relay.documents.lint_comments import guarded
from relay.documents.log import Log
from relay.documents.tasks import TaskList
from relay.engines.result import Result
from relay.errors import Refused, RelayError
from relay.state import layout
from relay.state.edit import Edit, editing
from relay.state.pending import is_on_a_side_branch
from relay.state.project import Root, open_project

KEPT = 50


@dataclass(frozen=True)
class Archived(Result):
    """How many log entries and tasks were archived, and the files that this changed."""

    entries: int
    tasks: int
    files: tuple[str, ...]


def archive(root: Root, *, keep: int = KEPT) -> Archived:
    """Keep the newest `keep` entries and finished tasks where they are."""
    if keep < 0:
        raise RelayError("--keep cannot be negative.", "Give 0 or more.")
    with editing(open_project(root)) as edit:
        if edit.pending_names or is_on_a_side_branch(edit):
            raise Refused(
                "With pullRequests on, only the default branch archives, and only once folded.",
                "Run `relay sync --fold` on the default branch first.",
            )
        entries = _archive_log(edit, keep)
        tasks = _archive_tasks(edit, keep)
    return Archived(entries=entries, tasks=tasks, files=tuple(edit.written))


def _archive_log(edit: Edit, keep: int) -> int:
    log = edit.log
    old = log.records[keep:]
    if not old:
        return 0
    name = f"{layout.ARCHIVE}/{layout.LOG}"
    if pointer := log.archive:
        name = pointer[1].strip()
    if edit.inside(name) in (None, *layout.CORE_FILES):
        raise RelayError(
            f"The archive pointer in LOG.md leads to {name}, which cannot be an archive.",
            "Point it at a file of its own inside the project.",
        )
    older = Log(edit.text(name) or guarded("# Archived log (newest first)"), log.language)
    edit.write(name, older.add(old).text)
    rest = log.replace_all((entry, "") for entry in old)
    if not log.archive:
        rest = rest.with_archive(name)
    edit.save(rest)
    return len(old)


def _archive_tasks(edit: Edit, keep: int) -> int:
    tasks = edit.tasks
    # A nested task or its parent would leave the list's shape broken.
    movable = [task for task in tasks if task.finished and not tasks.is_nested(task)]
    # A finished task's stamp ends in its date.
    newest_first = sorted(movable, key=lambda task: task.stamp[-10:], reverse=True)
    old = newest_first[keep:]
    if not old:
        return 0
    older = TaskList(edit.archived_tasks.text or guarded("# Archived tasks"), edit.language)
    edit.write(layout.ARCHIVED_TASKS, older.add(old).text)
    edit.save(tasks.replace_all((task, "") for task in old))
    return len(old)
