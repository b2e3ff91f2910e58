"""Save a held handoff's work in a commit of its own, and clear it away for the next task."""

from relay.documents.merge import merge_tasks
from relay.documents.tasks import TaskList
from relay.engines.saved_work import store
from relay.errors import GitError
from relay.gate.candidate import Candidate
from relay.lifecycle import actions, transitions
from relay.lifecycle.record import all_held, held_commit
from relay.state import layout, uncleared_work
from relay.state.edit import Edit
from relay.state.project import Project
from relay.state.run_records import Held
from relay.wording import first_few
from relay.workspace.files import fingerprint
from relay.workspace.repo import Change
from relay.workspace.stage import set_entries


def save_held_work(candidate: Candidate, name: str) -> str:
    """Commit the candidate's code on top of HEAD, less the tasks, log and decisions."""
    snapshot, project = candidate.snapshot, candidate.checkout
    if snapshot.stage is None or snapshot.head is None:
        return ""
    stage = snapshot.stage.keep_objects()
    entries = []
    for change in stage.changes(snapshot.head, snapshot.tree):
        if not project.is_a_record(change.path):
            entries.append(change.new_entry)
    stage.reset(snapshot.head)
    set_entries(stage, entries)
    ref = store.ref_for("held", name)
    return store.save(stage, ref, stage.tree(), [snapshot.head], f"Held: {name}\n")


def make_way_for(edit: Edit, task: str) -> list[str]:
    """End the claims of this checkout's held tasks, and clear their work. Return notices.

    Left in place, that work would be mixed into the next task's.
    """
    notices = []
    for held in all_held(edit):
        if held.task in (None, task) or held.checkout != str(edit.root):
            continue
        transitions.end_claim(edit, held.name)
        withdraw_task_changes(edit.and_then(), held)
        cleared, said = clear_held_work(edit, held)
        if cleared:
            notices.append(
                f"The held work of {held.name} is saved, and cleared from the working tree. It "
                f"waits for a person to run `{actions.approve(held.task).command}`."
            )
        notices += said
    return notices


def withdraw_task_changes(edit: Edit, held: Held) -> None:
    """Undo what held work changed in other tasks. Those that it added stay."""
    before, after = TaskList(held.tasks_before), TaskList(held.tasks_after)
    kept = [task for task in after if task.id == held.task or task.id not in before.by_id]
    own = [(task, "") for task in before if task.id == held.task]
    before, after = before.replace_all(own), after.replace_all((task, "") for task in kept)
    if before.tasks:
        edit.save(merge_tasks(after, edit.tasks, before, same_clone=True))
        edit.keep_replaced(edit.destroyer(), [layout.TASKS])


def clear_held_work(checkout: Project, held: Held) -> tuple[bool, list[str]]:
    """Take held work out of the working tree, unless some of it was edited since.

    Return whether any was cleared, and notices.
    """
    if (repo := checkout.repo) is None:
        return False, []
    as_held, changed = held.files or {}, set(repo.status().changed)
    present = [path for path in as_held if path in changed and not checkout.is_mergeable(path)]
    edited = [path for path in present if fingerprint(checkout.root / path) != as_held[path]]
    commit = held_commit(checkout, held)
    changes = repo.changes("HEAD", commit) if commit and present else []
    changes = [change for change in changes if change.path in present]
    # Other work may have changed the same files after the held work was cleared.
    still_there = [path for path in present if path not in edited]
    still_there += [one.path for one in changes if one.path in edited and _shows(checkout, one)]
    if not still_there:
        return False, []
    if edited or commit is None:
        if held.task and not checkout.branch_task:
            uncleared_work.remember(checkout, held.task, still_there)
        why = f"{first_few(edited)} has been edited since" if edited else "no copy could be kept"
        return False, [f"The work of {held.name} stays in the working tree, as {why}."]

    destroyer = checkout.destroyer()
    try:
        left = destroyer.undo_changes(changes, as_held)
    except (GitError, OSError) as error:
        return False, [f"The work of {held.name} could not be cleared: {error}", *destroyer.notices]
    notices = [f"{path} stays, as {reason}." for path, reason in left.items()]
    return bool(changes), [*notices, *destroyer.notices]


def _shows(checkout: Project, change: Change) -> bool:
    """Whether a file has a line that the change adds or, if it adds none, lacks one it removes."""
    place = checkout.root / change.path
    on_disk = place.read_bytes() if place.is_file() else b""
    old, new, now = (
        {line.strip() for line in content.splitlines()} - {b""}
        for content in (*checkout.require_repo().versions(change), on_disk)
    )
    return bool((new - old) & now if new - old else old - new - now)
