"""Replace a task by its parts."""

from collections.abc import Sequence
from dataclasses import dataclass

from relay.documents.log import credited
from relay.documents.tasks import Task, TaskList
from relay.engines import arguments
from relay.engines.history.branch_logs import BranchLogs
from relay.engines.result import Result
from relay.engines.tasks.edit import editing_tasks, set_held_work_aside
from relay.engines.tasks.views import TaskView
from relay.errors import Refused, RelayError
from relay.lifecycle import transitions
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import TaskRecord
from relay.state import shared_claims
from relay.state.caller import Caller
from relay.state.ids import allocate_ids
from relay.state.known_secrets import require_no_known_secret
from relay.state.project import Project, Root

_INHERITED = ("After", "Priority", "Proof", "Spec", "Owns", "Blocked", "Rejected", "Answers")


@dataclass(frozen=True)
class Split(Result):
    """A task and its parts. `dependants` waited for it, and now wait for all the parts."""

    task: str
    parts: tuple[TaskView, ...]
    dependants: tuple[str, ...]


def split_task(
    root: Root,
    task: str,
    titles: Sequence[str],
    *,
    model: str | None = None,
    session: str | None = None,
    local: bool = False,
) -> Split:
    titles = arguments.texts("A title", titles)
    if len(titles) < 2:
        raise RelayError("A split needs at least two titles.", 'Quote each: "First" "Second".')
    with editing_tasks(root, model, session) as edit:
        require_no_known_secret(edit, "A title", *titles)
        whole, queue = edit.task(task), Queue(edit)
        if whole.finished or whole.id in queue.unmerged:
            raise Refused(
                f"{whole.id} is {queue.standing(whole).name}.", "Add tasks for further work."
            )
        was_held = whole.id in queue.held
        queue.require_may_close(whole.id, Caller(edit, model, session))
        ids = allocate_ids(edit, len(titles), local=local)
        parts = _parts(edit, whole, dict(zip(ids, titles, strict=True)))
        dependants = [one for one in edit.tasks if not one.finished and whole.id in one.after]
        tasks = _waiting_for_the_parts(edit.tasks, dependants, whole.id, ids)
        replaced = whole.with_fields({"Split into": ", ".join(ids)}, tasks.language)
        transitions.drop(edit, replaced, tasks.add(parts))
        claim = queue.claims.get(whole.id)
        notices = set_held_work_aside(edit, whole.id) if was_held else []
    if claim:
        notices += shared_claims.withdraw(edit, whole.id, claim.session)
    if whole.acceptance:
        notices.append(f"{ids[-1]} has the acceptance of {whole.id}, and so waits for the others.")
    after = Queue(Project(edit.root))
    return Split(
        task=whole.id,
        parts=tuple(TaskView.of(part, after) for part in parts),
        dependants=tuple(one.id for one in dependants),
        notices=tuple(notices),
    )


def _parts(project: Project, whole: Task, titles: dict[str, str]) -> list[Task]:
    language = project.tasks.language
    fields = {label: whole.field(label.lower()) for label in _INHERITED}
    notes = [f"Part of {whole.id}: {whole.headline}", whole.field("notes")]
    notes += [f"Dead end: {text}" for text in _dead_ends(project, whole.id)]
    fields["Notes"] = "\n".join(filter(None, notes))
    *earlier, last = (
        Task.new(task_id, title).with_fields(fields, language).with_detail(whole.detail)
        for task_id, title in titles.items()
    )
    # The acceptance is that of the whole, so it can be met only when all else is done.
    if whole.acceptance:
        after = ", ".join([*whole.after, *(part.id for part in earlier)])
        last = last.with_fields({"Acceptance": whole.acceptance, "After": after}, language)
    return [*earlier, last]


def _dead_ends(project: Project, task: str) -> list[str]:
    """Return all that was tried in vain for the whole task, each with its author."""
    record, found = TaskRecord(project, task), []
    if work := record.work:
        found += [(note.model, note.text) for note in work.notes if note.dead_end]
    if held := record.held:
        found += [(held.model, text) for text in held.handoff.get("dead_ends") or ()]
    for entry in BranchLogs(project).entries_about(task):
        found += map(entry.author_of, entry.values("dead end"))
    return [credited(text, author=author, in_entry_of="") for author, text in dict.fromkeys(found)]


def _waiting_for_the_parts(
    tasks: TaskList, dependants: list[Task], whole: str, parts: list[str]
) -> TaskList:
    edits = []
    for task in dependants:
        after = ", ".join([*(earlier for earlier in task.after if earlier != whole), *parts])
        edits.append((task, task.with_fields({"After": after}, tasks.language).block))
    return tasks.replace_all(edits)
