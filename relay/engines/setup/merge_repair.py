"""Mend what merges leave in TASKS, LOG and DECISIONS: conflict markers and colliding ids."""

from collections import defaultdict

from relay.documents.merge import conflicting_sides, merge
from relay.documents.renumbering import MEANS, name_of, new_ids_in, renumbered_log
from relay.documents.tasks import Task, TaskList
from relay.engines.setup.archive_repair import with_meanings
from relay.lifecycle import transitions
from relay.state.default_branch import default_branch_on_the_remote
from relay.state.edit import Edit
from relay.state.ids import allocate_ids
from relay.state.layout import LEDGER_FILES
from relay.state.project import Project
from relay.workspace import files
from relay.workspace.repo import Repo


def resolved_conflicts(project: Project) -> dict[str, str]:
    """The merged text of each of the three files that has conflict markers."""
    resolved = {}
    for name in LEDGER_FILES:
        sides = conflicting_sides(project.text(name) or "")
        if not sides:
            continue
        ours, theirs = sides
        base = ""
        if project.repo:
            # The common ancestor is in the index for as long as the merge is unfinished.
            base = files.decode_loosely(project.repo.show(":1", name) or b"")
        resolved[name] = merge(name, base, ours, theirs)
    return resolved


def colliding(project: Project) -> list[Task]:
    """The tasks that must give up their id: all but the one that the team already knows."""
    holders: defaultdict[str, list[Task]] = defaultdict(list)
    for task in project.tasks:
        holders[task.id].append(task)
    archived = project.archived_tasks.by_id
    contested = [task_id for task_id in holders if len(holders[task_id]) > 1 or task_id in archived]
    if not contested:
        return []
    published = _published_titles(project)
    losers = []
    for task_id in contested:
        published_first = sorted(
            holders[task_id], key=lambda task: task.title != published.get(task.id)
        )
        if task_id in archived:
            losers += published_first
        else:
            losers += published_first[1:]
    return losers


def renumber(edit: Edit) -> list[str]:
    """Give each colliding task a new id, along with its log entries and dependants."""
    losers = colliding(edit)
    if not losers:
        return []
    new_ids = dict(zip(losers, allocate_ids(edit, len(losers), local=None), strict=True))
    contested = {task.id for task in losers}
    # The old id is ambiguous, so references name a task by its id and headline.
    ids_by_name = {}
    notices = []
    for task, new_id in new_ids.items():
        # The log names a task by its id and headline, which the one that keeps the id may share.
        twins = [one for one in edit.tasks if one not in new_ids and name_of(one) == name_of(task)]
        if all(task.finished and not twin.finished for twin in twins):
            ids_by_name[name_of(task)] = new_id
        notices.append(f"Renumbered {task.id} to {new_id}: {task.headline[:80]}")

    replacements = []
    for task, explained in zip(edit.tasks, with_meanings(edit), strict=True):
        ambiguous = _ambiguous_dependency(explained, contested)
        if ambiguous and not task.finished:
            notices.append(
                f"Check which {ambiguous} the task {new_ids.get(task, task.id)} waits for."
            )
        new = _with_new_references(explained, ids_by_name, edit.tasks)
        if task in new_ids:
            former_ids = ", ".join(filter(None, (task.field("was"), task.id)))
            new = new.with_fields({"Was": former_ids}, edit.tasks.language).with_id(new_ids[task])
            transitions.renumber(edit, task, new.id)
        replacements.append((task, new.block))
    edit.save(edit.tasks.replace_all(replacements), renumbered_log(edit.log, ids_by_name))
    return notices


def renumber_late_entries(edit: Edit) -> list[str]:
    """Give log entries the new ids of their tasks. Return notices.

    A branch that is merged after a renumbering brings log entries with the old id.
    """
    log = renumbered_log(edit.log, new_ids_in(edit.tasks))
    if log.text == edit.log.text:
        return []
    edit.save(log)
    return ["Gave log entries the new id of their task."]


def _ambiguous_dependency(task: Task, contested: set[str]) -> str | None:
    """A contested id that the task waits for, where the merge did not record which it means."""
    for task_id in task.after:
        if task_id in contested and task_id not in task.field(MEANS.lower()):
            return task_id
    return None


def _with_new_references(task: Task, ids_by_name: dict[str, str], tasks: TaskList) -> Task:
    """The task, waiting for the new ids of those that its `MEANS` field names."""
    meant = task.field(MEANS.lower())
    if not meant:
        return task
    new_ids = {}
    for name in meant.split("\n"):
        if name in ids_by_name:
            old_id = name.partition(" ")[0]
            new_ids[old_id] = ids_by_name[name]
    after = ", ".join(new_ids.get(task_id, task_id) for task_id in task.after)
    return task.with_fields({"After": after, MEANS: ""}, tasks.language)


def _published_titles(project: Project) -> dict[str, str]:
    """The title of each task, by its id, as the remote has it."""
    upstream = default_branch_on_the_remote(project) or _tracked_commit(project.repo)
    if upstream is None:
        return {}
    return {task_id: task.title for task_id, task in project.at(upstream).tasks.by_id.items()}


def _tracked_commit(repo: Repo | None) -> str | None:
    """Return the last commit of the branch that the current one tracks."""
    if repo is None or not (branch := repo.branch()):
        return None
    if tracked := repo.text("for-each-ref", "--format=%(upstream)", f"refs/heads/{branch}"):
        return repo.resolve(tracked)
    return None
