"""Mend what merges leave in TASKS, LOG and DECISIONS: conflict markers and colliding ids."""

from collections import defaultdict
from dataclasses import replace

from relay.documents.log import Entry, Log
from relay.documents.merge import MEANS, conflicting_sides, merge
from relay.documents.tasks import Task, TaskList
from relay.state.claims import read_claims, remove_claim, write_claim
from relay.state.edit import Edit
from relay.state.ids import allocate_ids
from relay.state.layout import LEDGER_FILES
from relay.state.project import Project
from relay.state.work import forget_work, read_work, write_work
from relay.workspace import files


def resolved_conflicts(project: Project) -> dict[str, str]:
    resolved = {}
    for name in LEDGER_FILES:
        if sides := conflicting_sides(project.text(name) or ""):
            # The common ancestor is in the index for as long as the merge is unfinished.
            base = project.repo.show(":1", name) if project.repo else None
            resolved[name] = merge(name, files.decode_loosely(base or b""), *sides)
    return resolved


def colliding(project: Project) -> list[Task]:
    """The tasks that must give up their id: all but the one that the team already knows."""
    holders: defaultdict[str, list[Task]] = defaultdict(list)
    for task in project.tasks:
        holders[task.id].append(task)
    archived = project.archived_tasks.by_id
    contested = {id: tasks for id, tasks in holders.items() if tasks[1:] or id in archived}
    published = _published_titles(project) if contested else {}
    losers = []
    for id, tasks in contested.items():
        tasks.sort(key=lambda one: one.title != published.get(one.id))
        losers += tasks if id in archived else tasks[1:]
    return losers


def renumber(edit: Edit) -> list[str]:
    """Give each colliding task a new id, along with its log entries and dependants."""
    if not (losers := colliding(edit)):
        return []
    new_ids = dict(zip(losers, allocate_ids(edit, len(losers), local=None), strict=True))
    by_name = {f"{task.id} {task.headline}": id for task, id in new_ids.items()}
    contested = {task.id for task in losers}
    notices = [f"Renumbered {t.id} to {id}: {t.headline[:80]}" for t, id in new_ids.items()]
    edits = []
    for task in edit.tasks:
        unknown = [
            id for id in task.after if id in contested and id not in task.field(MEANS.lower())
        ]
        if unknown and not task.finished:
            notices.append(
                f"Check which {unknown[0]} the task {new_ids.get(task, task.id)} waits for."
            )
        new = _with_new_references(task, by_name, edit.tasks)
        if task in new_ids:
            was = ", ".join(filter(None, (task.field("was"), task.id)))
            new = new.with_fields({"Was": was}, edit.tasks.language).with_id(new_ids[task])
            _move_claim(edit, task, new.id)
        edits.append((task, new.block))
    edit.save(edit.tasks.replace_all(edits), _renumbered_log(edit.log, by_name))
    return notices


def _with_new_references(task: Task, by_name: dict[str, str], tasks: TaskList) -> Task:
    if not (meant := task.field(MEANS.lower())):
        return task
    moved = {line.partition(" ")[0]: by_name[line] for line in meant.split("\n") if line in by_name}
    after = ", ".join(moved.get(id, id) for id in task.after)
    return task.with_fields({"After": after, MEANS: ""}, tasks.language)


def _renumbered_log(log: Log, by_name: dict[str, str]) -> Log:
    def renumbered(entry: Entry) -> str:
        block = entry.block
        if entry.task and (id := by_name.get(f"{entry.task} {entry.value('title')}")):
            block = block.replace(f"task={entry.task}", f"task={id}", 1)
        if id := by_name.get(following := entry.value("next").partition("\n")[0]):
            block = block.replace(f": {following}", f": {id} {following.partition(' ')[2]}", 1)
        return block

    return log.replace_all((entry, renumbered(entry)) for entry in log)


def _move_claim(edit: Edit, task: Task, id: str) -> None:
    if (work := read_work(edit, task.id)) and work.title == task.title:
        forget_work(edit, task.id)
        write_work(edit, replace(work, task=id))
        if claim := read_claims(edit).get(task.id):
            remove_claim(edit, task.id)
            write_claim(edit, claim._replace(task=id))


def _published_titles(project: Project) -> dict[str, str]:
    if (repo := project.repo) is None:
        return {}
    upstream = repo.resolve("refs/remotes/origin/HEAD")
    if upstream is None and (branch := repo.branch()):
        tracked = repo.text("for-each-ref", "--format=%(upstream)", f"refs/heads/{branch}")
        upstream = repo.resolve(tracked) if tracked else None
    if upstream is None:
        return {}
    return {id: task.title for id, task in project.at(upstream).tasks.by_id.items()}
