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
from relay.engines.tasks.criteria import read_spec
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
    # Backlog.md
    "backlog/tasks/*.md",
    "backlog/completed/*.md",
    "backlog/archive/tasks/*.md",
    "tasks/*.md",
    "completed/*.md",
    "archive/tasks/*.md",
    "*[0-9] - *.md",
    # Task Master
    ".taskmaster/tasks/tasks.json",
    "tasks/tasks.json",
    "tasks.json",
    # Beads
    ".beads/issues.jsonl",
    "issues.jsonl",
    # Spec Kit and other checklists
    "specs/*/tasks.md",
    "*/tasks.md",
    "tasks.md",
)


@dataclass(frozen=True)
class Adopted:
    """An imported task. `was` is its key in the source. In a dry run the `id` is empty."""

    id: str
    title: str
    was: str


@dataclass(frozen=True)
class Imported(Result):
    """The new tasks, how many had been imported before, and what could not be read."""

    tasks: tuple[Adopted, ...]
    already_there: int
    unread: tuple[str, ...]
    dry_run: bool


def import_tasks(root: Root, path: str, *, dry_run: bool = False, local: bool = False) -> Imported:
    project = open_project(root)
    source = Path(path)
    if not source.exists():
        source = project.root / path
    source = source.resolve()
    with editing(project) as edit:
        if source == (project.root / layout.TASKS).resolve():
            return _adopt_in_place(edit, dry_run=dry_run, local=local)
        if source == (project.root / layout.SPEC).resolve() and read_spec(edit).criteria:
            return _adopt_criteria(edit, dry_run=dry_run, local=local)
        if source == (project.root / layout.SPEC).resolve() and not _read(project, source).items:
            raise RelayError(
                "SPEC.md has no acceptance criteria.",
                "List them under the heading `## Acceptance criteria`, one to a line.",
            )
        return _adopt_found(edit, _read_all(project, source), dry_run=dry_run, local=local)


def _adopt_found(edit: Edit, found: Found, *, dry_run: bool, local: bool) -> Imported:
    """Add a task for each item that no earlier import brought."""
    ids_by_key = {task.field("was"): task.id for task in (*edit.tasks, *edit.archived_tasks)}
    unread = list(found.unread)
    valid_items = {}
    for item in found.items:
        try:
            _validate(item)
        except RelayError as error:
            unread.append(f"{item.key[:80]}: {error.message}")
        else:
            valid_items[item.key] = item

    new_items = [item for item in valid_items.values() if item.key not in ids_by_key]
    new_ids = _new_ids(edit, len(new_items), dry_run=dry_run, local=local)
    adopted = []
    for item, task_id in zip(new_items, new_ids, strict=True):
        ids_by_key[item.key] = task_id
        adopted.append(Adopted(id=task_id, title=item.title, was=item.key))
    for item in new_items:
        for key in item.after:
            if key not in ids_by_key:
                unread.append(f"{item.key} waits for {key}, which is not there")

    if not dry_run:
        tasks = [_as_task(item, ids_by_key, edit.tasks.language) for item in new_items]
        edit.save(edit.tasks.add(tasks))
        _add_ownership(edit, found)
    return Imported(
        tasks=tuple(adopted),
        already_there=len(valid_items) - len(new_items),
        unread=tuple(unread),
        dry_run=dry_run,
    )


def _adopt_criteria(edit: Edit, *, dry_run: bool, local: bool) -> Imported:
    """Add a task for each criterion of SPEC.md that no task names."""
    spec, planned = read_spec(edit), set()
    for task in (*edit.tasks, *edit.archived_tasks):
        # An earlier relay imported SPEC.md as a plain checklist.
        was_a_checkbox = task.field("was").startswith(f"{layout.SPEC}#")
        for words in (task.title,) if was_a_checkbox else task.spec:
            if task.mark != DROPPED and (linked := spec.linked_by(words)):
                planned.add(linked)
    new = [criterion for criterion in spec.criteria if criterion not in planned]
    ids = _new_ids(edit, len(new), dry_run=dry_run, local=local)
    tasks, adopted = [], []
    for criterion, task_id in zip(new, ids, strict=True):
        text = arguments.text(f"Criterion {criterion.number}", criterion.text)
        adopted.append(Adopted(id=task_id, title=text, was=f"{layout.SPEC}#{criterion.number}"))
        if not dry_run:
            task = Task.new(task_id, text).with_fields({"Spec": text}, edit.tasks.language)
            if criterion.is_ticked:
                task = task.with_mark(DONE, f"{IMPORTED}, {today()}")
            tasks.append(task)
    edit.save(edit.tasks.add(tasks))
    advice = (
        "Give each a test with `relay task edit T --acceptance test:PATH`, order them with "
        '--after, and cut a large one up with `relay task split T "Part" "Part"`.'
    )
    return Imported(
        tasks=tuple(adopted),
        already_there=len(planned),
        unread=(),
        dry_run=dry_run,
        notices=(advice,) if tasks else (),
    )


def _adopt_in_place(edit: Edit, *, dry_run: bool, local: bool) -> Imported:
    """Give an id to each plain checkbox of TASKS.md, where it stands."""
    tasks = edit.tasks
    boxes = tasks.plain_checkboxes()
    new_ids = _new_ids(edit, len(boxes), dry_run=dry_run, local=local)
    adopted = []
    pieces = []
    position = 0
    for box, task_id in zip(boxes, new_ids, strict=True):
        mark, title, title_start = box[2], box[3], box.start(3)
        pieces.append(tasks.text[position:title_start])
        pieces.append(f"{task_id} {title}")
        if mark.lower() == DONE:
            pieces.append(f"  ({IMPORTED}, {today()})")
        position = box.end()
        adopted.append(Adopted(id=task_id, title=title.strip(), was=""))
    pieces.append(tasks.text[position:])
    if not dry_run:
        edit.save(TaskList("".join(pieces), tasks.language))
    unread = tuple(checklist.tables(tasks, layout.TASKS))
    return Imported(tasks=tuple(adopted), already_there=0, unread=unread, dry_run=dry_run)


def _new_ids(edit: Edit, count: int, *, dry_run: bool, local: bool) -> list[str]:
    if dry_run or count == 0:
        return [""] * count
    return allocate_ids(edit, count, local=local)


def _read_all(project: Project, source: Path) -> Found:
    """Read a file, or the task files in a folder. There, one bad file does not stop the rest."""
    if not source.is_dir():
        return _read(project, source)
    whole = Found()
    for path in _task_files(project, source):
        try:
            found = _read(project, path)
        except RelayError as error:
            found = Found(unread=[error.message])
        whole.items += found.items
        whole.unread += found.unread
        whole.ownership += found.ownership
    return whole


def _task_files(project: Project, folder: Path) -> list[Path]:
    paths = []
    for place in _PLACES:
        for path in sorted(folder.glob(place)):
            if not path.is_relative_to(project.root / ".relay"):
                paths.append(path)
    if not paths:
        raise RelayError(f"{folder} holds no task file that relay knows.", "Name the file itself.")
    return list(dict.fromkeys(paths))


def _read(project: Project, path: Path) -> Found:
    if path.is_relative_to(project.root):
        name = path.relative_to(project.root).as_posix()
    else:
        name = "/".join(path.parts[-2:])
    text = read_input(str(path))
    if path.suffix in _READERS:
        return _READERS[path.suffix](text, name)
    if not backlog.is_task(text, name):
        return checklist.read(text, name)
    # Backlog.md lets a project rename its statuses. The last one means done.
    done_status = "Done"
    config = path.parent.parent / "config.yml"
    if config.exists():
        done_status = backlog.last_status(read_input(str(config)), config.name)
    return backlog.read(text, name, done_status)


def _validate(item: Item) -> None:
    arguments.text("its title", item.title, required=True)
    arguments.texts("its text", (item.key, item.acceptance, item.notes, *item.owns))


def _as_task(item: Item, ids_by_key: dict[str, str], language: str) -> Task:
    after = [ids_by_key[key] for key in item.after if key in ids_by_key]
    fields = {
        "Acceptance": item.acceptance,
        "After": ", ".join(dict.fromkeys(after)),
        "Priority": item.priority.replace("normal", ""),
        "Blocked": item.blocked,
        "Owns": ", ".join(item.owns),
        "Notes": item.notes,
        "Was": item.key,
    }
    task = Task.new(ids_by_key[item.key], arguments.text("", item.title))
    cleaned = {label: arguments.text("", text) for label, text in fields.items()}
    stamp = ""
    if item.mark in (DONE, DROPPED):
        stamp = f"{IMPORTED}, {today()}"
    return task.with_fields(cleaned, language).with_mark(item.mark, stamp)


def _add_ownership(edit: Edit, found: Found) -> None:
    text = edit.text(layout.MANIFEST) or "{}"
    for rule in dict.fromkeys(found.ownership):
        if rule not in edit.manifest.ownership:
            text = json_text.with_item(text, ("ownership",), rule._asdict())
    edit.write(layout.MANIFEST, text)
