"""Adopt the tasks of a checklist or of another tool."""

from dataclasses import dataclass
from pathlib import Path

from relay.documents import json_text
from relay.documents.foreign import (
    Found,
    Item,
    backlog,
    beads,
    checklist,
    coordination,
    task_master,
)
from relay.documents.markdown import today
from relay.documents.tasks import DONE, DROPPED, Task, TaskList
from relay.engines import arguments
from relay.engines.inputs import read_input
from relay.engines.result import Result
from relay.errors import RelayError
from relay.state import layout
from relay.state.edit import Edit, editing
from relay.state.history import IMPORTED
from relay.state.ids import allocate_ids
from relay.state.project import Project, Root, open_project

_READERS = {
    ".json": task_master.read,
    ".jsonl": beads.read,
    ".yaml": coordination.read,
    ".yml": coordination.read,
}
# Where each tool keeps its tasks, seen from the project, from its own folder, or from inside it.
_PLACES = (
    *("backlog/tasks/*.md", "backlog/completed/*.md", "backlog/archive/tasks/*.md"),
    *("tasks/*.md", "completed/*.md", "archive/tasks/*.md", "*[0-9] - *.md"),
    *(".taskmaster/tasks/tasks.json", "tasks/tasks.json", "tasks.json"),
    *(".beads/issues.jsonl", "issues.jsonl", "specs/*/tasks.md", "*/tasks.md", "tasks.md"),
)


@dataclass(frozen=True)
class Adopted:
    """In a dry run the `id` is empty."""

    id: str
    title: str
    was: str


@dataclass(frozen=True)
class Imported(Result):
    tasks: tuple[Adopted, ...]
    already_there: int
    unread: tuple[str, ...]
    dry_run: bool


def import_tasks(root: Root, path: str, *, dry_run: bool = False, local: bool = False) -> Imported:
    project = open_project(root)
    source = Path(path) if Path(path).exists() else project.root / path
    with editing(project) as edit:
        if source.resolve() == (project.root / layout.TASKS).resolve():
            return _adopt_in_place(edit, dry_run, local)
        found = _read_all(project, source.resolve())
        known = {task.field("was"): task.id for task in (*edit.tasks, *edit.archived_tasks)}
        fit = {item.key: item for item in found.items if _is_fit(item, found.unread)}
        new = [item for key, item in fit.items() if key not in known]
        ids = [""] * len(new) if dry_run or not new else allocate_ids(edit, len(new), local=local)
        known.update({item.key: id for item, id in zip(new, ids, strict=True)})
        missing = [
            f"{one.key} waits for {key}, which is not there"
            for one in new
            for key in one.after
            if key not in known
        ]
        if not dry_run:
            edit.save(edit.tasks.add(_as_task(item, known, edit.tasks.language) for item in new))
            _add_ownership(edit, found)
    adopted = tuple(Adopted(known[item.key], item.title, item.key) for item in new)
    return Imported(adopted, len(fit) - len(new), (*found.unread, *missing), dry_run)


def _adopt_in_place(edit: Edit, dry_run: bool, local: bool) -> Imported:
    tasks = edit.tasks
    boxes = tasks.plain_checkboxes()
    ids = [""] * len(boxes) if dry_run or not boxes else allocate_ids(edit, len(boxes), local=local)
    pieces, position = [], 0
    for box, id in zip(boxes, ids, strict=True):
        stamp = f"  ({IMPORTED}, {today()})" if box[2].lower() == DONE else ""
        pieces += [tasks.text[position : box.start(3)], f"{id} {box[3]}{stamp}"]
        position = box.end()
    if not dry_run:
        edit.save(TaskList("".join([*pieces, tasks.text[position:]]), tasks.language))
    adopted = tuple(Adopted(id, box[3].strip(), "") for box, id in zip(boxes, ids, strict=True))
    return Imported(adopted, 0, tuple(checklist.tables(tasks, layout.TASKS)), dry_run)


def _read_all(project: Project, source: Path) -> Found:
    paths = [source]
    if source.is_dir():
        paths = list(dict.fromkeys(one for place in _PLACES for one in sorted(source.glob(place))))
        paths = [path for path in paths if not path.is_relative_to(project.root / ".relay")]
    if not paths:
        raise RelayError(f"{source} holds no task file that relay knows.", "Name the file itself.")
    whole = Found()
    for path in paths:
        inside = path.is_relative_to(project.root)
        name = path.relative_to(project.root).as_posix() if inside else "/".join(path.parts[-2:])
        try:
            found = _read(path, name)
        except RelayError as error:
            if path == source:
                raise
            found = Found(unread=[error.message])
        whole.items += found.items
        whole.unread += found.unread
        whole.ownership += found.ownership
    return whole


def _read(path: Path, name: str) -> Found:
    text = read_input(str(path))
    if path.suffix in _READERS:
        return _READERS[path.suffix](text, name)
    if not backlog.is_task(text, name):
        return checklist.read(text, name)
    config = path.parent.parent / "config.yml"
    done = backlog.last_status(read_input(str(config)), config.name) if config.exists() else "Done"
    return backlog.read(text, name, done)


def _is_fit(item: Item, unread: list[str]) -> bool:
    try:
        arguments.text("its title", item.title, required=True)
        arguments.texts("its text", (item.key, item.acceptance, item.notes, *item.owns))
    except RelayError as error:
        unread.append(f"{item.key[:80]}: {error.message}")
        return False
    return True


def _as_task(item: Item, ids: dict[str, str], language: str) -> Task:
    fields = {
        "Acceptance": item.acceptance,
        "After": ", ".join(dict.fromkeys(ids[key] for key in item.after if key in ids)),
        "Priority": item.priority.replace("normal", ""),
        "Blocked": item.blocked,
        "Owns": ", ".join(item.owns),
        "Notes": item.notes,
        "Was": item.key,
    }
    task = Task.new(ids[item.key], arguments.text("", item.title))
    task = task.with_fields({label: arguments.text("", v) for label, v in fields.items()}, language)
    return task.with_mark(
        item.mark, f"{IMPORTED}, {today()}" if item.mark in (DONE, DROPPED) else ""
    )


def _add_ownership(edit: Edit, found: Found) -> None:
    text = edit.text(layout.MANIFEST) or "{}"
    for rule in dict.fromkeys(found.ownership):
        if rule not in edit.manifest.ownership:
            text = json_text.with_item(text, ("ownership",), rule._asdict())
    edit.write(layout.MANIFEST, text)
