"""Add, edit and drop tasks."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from relay.documents.acceptance import Acceptance
from relay.documents.log import LogEntry
from relay.documents.tasks import DROPPED, PRIORITIES, PROOFS, Task, TaskList
from relay.engines import arguments
from relay.engines.tasks.shared_tasks import fetch_shared_tasks, unblock_on_the_remote
from relay.engines.tasks.views import TaskResult, TaskView
from relay.errors import Refused, RelayError
from relay.lifecycle import actions, transitions
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import TaskRecord, was_assigned_here, where_held
from relay.state.caller import Caller, assignment, detected_model
from relay.state.claims import read_claims
from relay.state.edit import Edit, editing
from relay.state.ids import allocate_ids
from relay.state.known_secrets import require_no_known_secret
from relay.state.project import Project, Root, open_project
from relay.wording import first_few

_MOST_IN_A_CIRCLE = 12


@contextmanager
def editing_tasks(
    root: Root, model: str | None = None, session: str | None = None, *, only_adds: bool = False
) -> Iterator[Edit]:
    """Begin an edit of the queue, noting whether it comes from an agent at work in the checkout."""
    with editing(open_project(root)) as edit:
        caller = Caller(edit, model, session)
        if not only_adds:
            _require_own_worktree(edit)
        if edit.branch_task or model or caller.session or detected_model():
            claims = read_claims(edit).values()
            edit.is_by_the_agent = bool(edit.branch_task) or any(
                claim.checkout == str(edit.root) and claim.is_held_by(caller) for claim in claims
            )
        yield edit


def _require_own_worktree(project: Project) -> None:
    """Refuse a run's agent that changes tasks outside its worktree, where no gate would see it."""
    if (assigned := assignment()) is None or project.branch_task == assigned.task:
        return
    if was_assigned_here(project, assigned):
        raise Refused(
            "Under `relay run`, an agent changes tasks only in its own worktree.",
            "Run the command there, before you hand over. A person is then asked.",
        )


def add_task(
    root: Root,
    title: str,
    *,
    acceptance: str = "",
    notes: str = "",
    after: Sequence[str] = (),
    priority: str = "normal",
    local: bool = False,
    proof: str | None = None,
    spec: Sequence[str] = (),
    blocked: str = "",
) -> TaskResult:
    title = arguments.text("The title", title, required=True)
    spec = arguments.texts("--spec", spec)
    with editing_tasks(root, only_adds=True) as edit:
        require_no_known_secret(edit, "The task", title, acceptance, notes, blocked, *spec)
        fields = _fields(
            edit, acceptance=acceptance, notes=notes, after=after, priority=priority, proof=proof
        )
        fields["Spec"], notices = _criteria(edit, spec)
        task_id = allocate_ids(edit, local=local)[0]
        task = Task.new(task_id, title).with_fields(fields, edit.tasks.language)
        task = transitions.as_blocked(task, arguments.text("Blocked", blocked), edit.tasks.language)
        edit.save(edit.tasks.add([task]))
    view = TaskView.of(task, Queue(edit), is_new=True)
    notices += _acceptance_warnings(edit, task)
    if edit.manifest.claims_remote:
        notices += ("Other clones see it only once it is committed and pushed.",)
    return TaskResult(task=view, action="added", notices=notices)


def edit_task(
    root: Root,
    task: str,
    *,
    title: str | None = None,
    acceptance: str | None = None,
    notes: str | None = None,
    after: Sequence[str] | None = None,
    priority: str | None = None,
    blocked: str | None = None,
    reopen: bool = False,
    model: str | None = None,
    proof: str | None = None,
    append_notes: str | None = None,
    spec: Sequence[str] | None = None,
    why: str = "",
) -> TaskResult:
    """Change the given parts of a task. An empty value removes that part."""
    why = arguments.text("--why", why)
    spec = None if spec is None else arguments.texts("--spec", spec)
    if why and not reopen:
        raise RelayError("--why needs --reopen.", "To add to the task, use --append-notes.")
    notices = tuple(fetch_shared_tasks(open_project(root))) if blocked == "" else ()
    with editing_tasks(root, model) as edit:
        old = _editable(edit, task)
        given = (title, acceptance, notes, append_notes, blocked, why, *(spec or ()))
        require_no_known_secret(edit, "The new text", *given)
        if append_notes is not None:
            addition = arguments.text("--append-notes", append_notes, required=True)
            notes = f"{old.field('notes') if notes is None else notes}\n{addition}"
        fields = _fields(
            edit,
            acceptance=acceptance,
            notes=notes,
            after=after,
            priority=priority,
            proof=proof,
        )
        if spec is not None:
            fields["Spec"], notices = _criteria(edit, spec)
        if not fields and title is None and blocked is None and not reopen:
            raise RelayError("Nothing to change.", "Give a part to set, such as --acceptance.")
        new = old.with_fields(fields, edit.tasks.language)
        if title is not None:
            new = new.with_title(arguments.text("The title", title, required=True))
        if blocked is not None:
            reason = arguments.text("Blocked", blocked)
            new = transitions.as_blocked(new, reason, edit.tasks.language)
        if reopen and not old.finished and old.id in Queue(edit).held:
            raise Refused(f"{old.id} is held, and not finished.", actions.reject(old.id).hint)
        if reopen:
            new = transitions.reopen(edit, new, Caller(edit, model).model, why)
        tasks = edit.tasks.put(new)
        if after:
            _require_no_cycle(tasks, old.id)
        if blocked == "" and not edit.is_by_the_agent:
            unblock_on_the_remote(edit, new)
        edit.save(tasks)
    notices += _acceptance_warnings(edit, new)
    replaces_acceptance = old.acceptance not in ("", new.acceptance)
    if replaces_acceptance and old.id in Queue(edit).claims:
        notices += (f"{old.id} is claimed, so finishing it will now need a person's approval.",)
    if new.proof_is_optional != old.proof_is_optional and TaskRecord(edit, old.id).work:
        notices += (f"{old.id} has been begun, so its proof counts as it stood at the claim.",)
    return TaskResult(
        task=TaskView.of(new, Queue(Project(edit.root))), action="edited", notices=notices
    )


def drop_task(
    root: Root, task: str, *, model: str | None = None, session: str | None = None, why: str = ""
) -> TaskResult:
    why = arguments.text("--why", why)
    with editing_tasks(root, model, session) as edit:
        old = _editable(edit, task)
        require_no_known_secret(edit, "--why", why)
        if old.finished and old.mark != DROPPED:
            raise Refused(
                f"{old.id} is done.", f"To undo that, `relay task edit {old.id} --reopen`."
            )
        queue, caller = Queue(edit), Caller(edit, model, session)
        was_held = old.id in queue.held
        queue.require_may_close(old.id, caller)
        unfinished = [one for one in edit.tasks if not one.finished]
        freed = [one.id for one in unfinished if queue.waiting_for(one) == [old.id]]
        new = transitions.drop(edit, old, edit.tasks)
        if why:
            lines = [("Summary", f"Dropped: {why}"), ("Title", old.headline)]
            entry = LogEntry.new(caller.model, old.id, "dropped", lines, edit.log.language)
            edit.save(edit.log.add([entry]))
        notices = set_held_work_aside(edit, old.id) if was_held else []
    if freed:
        notices.append(f"No longer waiting for it, and so now free: {first_few(freed, 20)}.")
    if selector := Acceptance.parse(old.acceptance).selector:
        notices.append(
            f"The gate no longer tolerates {selector} being red. If it is, mend or "
            "remove it; removing a committed test needs a person's approval."
        )
    return TaskResult(
        task=TaskView.of(new, Queue(Project(edit.root))), action="dropped", notices=tuple(notices)
    )


def set_held_work_aside(edit: Edit, task: str) -> list[str]:
    """Clear a closed task's held work from the tree, or it would go into the next handoff."""
    from relay.engines.saved_work import store
    from relay.engines.saved_work.held import clear_held_work

    if (held := TaskRecord(edit, task).held) is None or not held.snapshot:
        return []
    _, notices = clear_held_work(where_held(edit, held), held)
    restore = store.restore_command(store.ref_for("held", task))
    return [f"Its held work is set aside; `{restore}` restores it.", *notices]


def _criteria(project: Project, given: Sequence[str]) -> tuple[str, tuple[str, ...]]:
    """The text of the `Spec` field, and notices. Each is given by its number, or by its words."""
    if not given:
        return "", ()
    from relay.engines.tasks.criteria import read_spec

    spec, lines, notices = read_spec(project), [], []
    for words in given:
        if words.isdecimal():
            meant = [criterion for criterion in spec.criteria if criterion.number == int(words)]
        else:
            meant = spec.meant_by(words)
        if words.isdecimal() and not meant:
            raise RelayError(
                f"SPEC.md has no criterion number {words[:80]}; it has {len(spec.criteria)}.",
                "Give --spec the number that `relay status` shows, or some of the words.",
            )
        if len(meant) > 1:
            raise RelayError(
                f"{words[:80]!r} names {len(meant)} of SPEC.md's {len(spec.criteria)} criteria.",
                "Give --spec the number that `relay status` shows, or more of the words.",
            )
        lines.append(meant[0].text if meant else " ".join(words.split()))
        if not meant:
            notices.append(f"SPEC.md has no criterion with the words {words[:80]!r}; add it there.")
    return "\n".join(dict.fromkeys(lines)), tuple(notices)


def _editable(edit: Edit, name: str) -> Task:
    task = edit.task(name)
    if task.id not in edit.tasks.by_id:
        raise Refused(f"{task.id} is finished and archived.", "Add a new task for further work.")
    return task


def _require_no_cycle(tasks: TaskList, task_id: str) -> None:
    cycle = tasks.cycle()
    if task_id in cycle:
        start = cycle.index(task_id)
        cycle = [*cycle[start:-1], *cycle[:start], task_id]
        if len(cycle) > _MOST_IN_A_CIRCLE:
            cycle = [*cycle[:3], f"… {len(cycle) - 6:,} more", *cycle[-3:]]
        raise Refused(f"That makes a circle: {' → '.join(cycle)}.", "Leave one of them out.")


def _fields(
    project: Project,
    *,
    acceptance: str | None,
    after: Sequence[str] | None,
    priority: str | None,
    notes: str | None,
    proof: str | None,
) -> dict[str, str]:
    """The validated text of each field that was given, by its label in TASKS.md."""
    if priority is not None:
        priority = arguments.choice("The priority", priority, PRIORITIES)
    if priority == "normal":  # The default is not written down.
        priority = ""
    if proof and arguments.choice("The proof", proof, PROOFS) == "required":
        proof = ""
    if acceptance and acceptance.strip().lower() in ("person:", "test:"):
        raise RelayError(
            f"The acceptance has nothing after {acceptance.strip()!r}.",
            'Complete it, as in "test:tests/test_fee.py" or "person:It looks right on a phone".',
        )
    dependencies = None
    if after is not None:
        dependencies = _dependencies(project, after)
    given = {
        "Acceptance": acceptance,
        "After": dependencies,
        "Priority": priority,
        "Proof": proof,
        "Notes": notes,
    }
    return {label: arguments.text(label, text) for label, text in given.items() if text is not None}


def _dependencies(project: Project, after: Sequence[str]) -> str:
    """The text of the `After` field. Each argument may name several tasks."""
    names = " ".join(after).replace(",", " ").split()
    task_ids = [project.task(name).id for name in names]
    return ", ".join(dict.fromkeys(task_ids))


def _acceptance_warnings(project: Project, task: Task) -> tuple[str, ...]:
    acceptance = Acceptance.parse(task.acceptance, project.manifest.acceptance_commands)
    if " " in acceptance.path and not project.tree.exists(acceptance.path):
        return (
            f"{acceptance.path[:80]!r} is no file. If it is a command, relay runs it only once "
            "acceptance.commands in the manifest lists it.",
        )
    return ()
