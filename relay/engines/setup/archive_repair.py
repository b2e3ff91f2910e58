"""Mend what a merge leaves when a task in TASKS.md has the id of an archived one.

git merges one file at a time, so the merge driver cannot see this. Either they are one task, which
one branch edited while the other archived it, or two clones gave out the same id.
"""

from collections.abc import Iterator

from relay.documents.merge import merge_tasks
from relay.documents.renumbering import MEANS, name_of
from relay.documents.tasks import Task, TaskList
from relay.state import layout
from relay.state.default_branch import default_branch_on_the_remote
from relay.state.edit import Edit
from relay.state.project import Project
from relay.state.view import ProjectView

_MOST_MERGES_SEARCHED = 20


def rejoin_archived_tasks(edit: Edit) -> list[str]:
    """Merge each archived task into its edited copy in TASKS.md. Return notices."""
    tasks, archive, notices = edit.tasks, edit.archived_tasks, []
    for task, archived in _with_an_archived_id(edit):
        if (base := _common_version(edit, task, archived)) is None:
            continue
        versions = (TaskList(text, tasks.language) for text in (base, task.block, archived.block))
        (merged,) = merge_tasks(*versions, same_clone=True)
        tasks = tasks.put(merged, old=next(one for one in tasks if one.block == task.block))
        archive = archive.replace_all([(archive.by_id[task.id], "")])
        notices.append(f"{task.id} was edited and archived at once, and is back in TASKS.md.")
    if notices:
        edit.write(layout.ARCHIVED_TASKS, archive.text)
        edit.save(tasks)
    return notices


def with_meanings(project: Project) -> TaskList:
    """Return the tasks, each saying which it means where it waits for such a shared id.

    A dependant means the archived task if a branch has it without the other. In doubt it means the
    one in TASKS.md, so that nothing starts early.
    """
    tasks = project.tasks
    for rival, archived in _with_an_archived_id(project):
        without_the_rival = [one for one in _branches(project) if not _has(one, rival)]
        edits = []
        for task in tasks:
            meant = task.field(MEANS.lower())
            if rival.id in task.after and rival.id not in meant:
                is_older = any(_has(branch, task) for branch in without_the_rival)
                meant = f"{meant}\n{name_of(archived if is_older else rival)}".strip()
                edits.append((task, task.with_fields({MEANS: meant}, tasks.language).block))
        tasks = tasks.replace_all(edits)
    return tasks


def _with_an_archived_id(project: Project) -> list[tuple[Task, Task]]:
    """Return the first task with each id that the archive has too, along with the archived one."""
    archived = project.archived_tasks.by_id
    return [
        (task, archived[task.id]) for task in project.tasks.by_id.values() if task.id in archived
    ]


def _common_version(project: Project, task: Task, archived: Task) -> str | None:
    """Return the text from which both came: empty if it is unknown, None if they are two tasks."""
    for parents in _merges(project):
        sides = list(map(project.at, parents))
        if sum(task.id in side.archived_tasks.by_id for side in sides) != 1:
            continue
        fork = project.require_repo().ask("merge-base", *parents)
        if fork and any(task.id in side.tasks.by_id and _has(side, task) for side in sides):
            if original := project.at(fork).tasks.by_id.get(task.id):
                return original.block
            return None
    # A rebase or a squash leaves no merge to go by.
    acceptances = {task.acceptance, archived.acceptance} - {""}
    if task.title != archived.title or len(acceptances) > 1:
        return None
    newest = next((entry for entry in project.entries if entry.task == task.id), None)
    was_reopened = newest and not newest.is_a_handoff and newest.outcome != "dropped"
    return archived.block if was_reopened else ""


def _merges(project: Project) -> Iterator[tuple[str, ...]]:
    """Yield the parents of the merge that is under way, and then of the latest ones."""
    if (repo := project.repo) is None or repo.head() is None:
        return
    if arriving := repo.resolve("MERGE_HEAD"):
        yield "HEAD", arriving
    for merge in repo.log(f"-{_MOST_MERGES_SEARCHED}", "--merges", "HEAD", "--"):
        yield tuple(merge.parents)


def _branches(project: Project) -> list[ProjectView]:
    """Return the project as the remote has it, and as each side of the latest merges had it."""
    sides = [side for parents in _merges(project) for side in parents]
    return [project.at(one) for one in (default_branch_on_the_remote(project), *sides) if one]


def _has(branch: ProjectView, task: Task) -> bool:
    there = branch.find_task(task.id)
    return there is not None and there.title == task.title
