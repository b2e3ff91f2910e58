"""Add a task for each criterion of SPEC.md that no task names."""

from relay.documents.foreign import Found
from relay.documents.foreign.checklist import Checklist
from relay.documents.foreign.outline import Entry
from relay.documents.markdown import today
from relay.documents.spec import Criterion, Spec
from relay.documents.tasks import DONE, DROPPED, Task
from relay.engines import arguments
from relay.engines.tasks.criteria import read_spec
from relay.engines.tasks.importing.copying import new_ids
from relay.engines.tasks.importing.report import Adopted, Imported, report
from relay.errors import RelayError
from relay.state import layout
from relay.state.edit import Edit
from relay.state.history import IMPORTED

_ADVICE = (
    "Give each a test with `relay task edit T --acceptance test:PATH`, order them with "
    '--after, and cut a large one up with `relay task split T "Part" "Part"`.'
)


def plan_criteria(edit: Edit, *, dry_run: bool, local: bool) -> Imported:
    spec = read_spec(edit)
    checklist = Checklist(spec.text, layout.SPEC)
    found = Found(unread=checklist.tables())
    entries = _entries_of_criteria(spec, checklist, found)
    planned = _planned(edit, spec)

    new = []
    for criterion in spec.criteria:
        if criterion in planned:
            continue
        if reason := _why_no_task(criterion, entries.get(criterion), checklist):
            found.skip(f"{layout.SPEC}#{criterion.number}", criterion.text, reason)
        else:
            new.append(criterion)

    tasks, adopted = [], []
    for criterion, task_id in zip(new, new_ids(edit, len(new), dry_run, local), strict=True):
        text = criterion.text
        adopted.append(Adopted(id=task_id, title=text, was=f"{layout.SPEC}#{criterion.number}"))
        if not dry_run:
            task = Task.new(task_id, text).with_fields({"Spec": text}, edit.tasks.language)
            if criterion.is_ticked:
                task = task.with_mark(DONE, f"{IMPORTED}, {today()}")
            tasks.append(task)
    edit.save(edit.tasks.add(tasks))
    if tasks:
        found.notices.append(_ADVICE)
    return report(layout.SPEC, found, adopted, already_there=len(planned), dry_run=dry_run)


def _planned(edit: Edit, spec: Spec) -> set[Criterion]:
    planned = set()
    for task in (*edit.tasks, *edit.archived_tasks):
        if task.mark == DROPPED:
            continue
        links = task.spec
        # An earlier relay imported SPEC.md as a plain checklist.
        if task.field("was").startswith(f"{layout.SPEC}#"):
            links = (task.title,)
        for words in links:
            if criterion := spec.linked_by(words):
                planned.add(criterion)
    return planned


def _entries_of_criteria(spec: Spec, checklist: Checklist, found: Found) -> dict[Criterion, Entry]:
    """The list item of each criterion. Repeats, and boxes that are no criterion, go to `found`."""
    entries: dict[Criterion, Entry] = {}
    for entry in checklist.entries:
        if entry.heading_level or entry.is_hidden or not entry.text:
            continue
        place = checklist.place_of(entry)
        criterion = spec.linked_by(f"{entry.text} {entry.detail}")
        containing = spec.meant_by(entry.text.partition("<!--")[0])
        if criterion in entries and not entry.parent:
            found.skip(place, entry.text, f"repeats line {entries[criterion].line}")
        elif containing and not entry.parent:
            entries.setdefault(criterion or containing[0], entry)
        elif entry.is_box and not containing:
            found.skip(place, entry.text, "is not under `## Acceptance criteria`")
    return entries


def _why_no_task(criterion: Criterion, entry: Entry | None, checklist: Checklist) -> str:
    if entry in checklist.legend.entries:
        return "is part of the legend"
    if entry and checklist.legend.state_of(entry).mark == DROPPED:
        return "was read as dropped; if it is wanted, write it as `- [ ] Criterion`"
    try:
        arguments.text("it", criterion.text)
    except RelayError as error:
        return f"cannot be stored: {error.message} {error.fix}"
    return ""
