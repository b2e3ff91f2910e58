"""Save a held handoff's work in a commit of its own, and clear it away for the next task."""

from relay.errors import GitError
from relay.gate.candidate import Candidate
from relay.state import layout
from relay.state.claims import remove_claim
from relay.state.edit import Edit
from relay.state.held import all_held, saved_commit
from relay.state.parked import HELD
from relay.state.project import Project
from relay.state.run_records import Held
from relay.wording import first_few
from relay.workspace.files import fingerprint
from relay.workspace.stage import set_entries, store_commit


def save_held_work(candidate: Candidate, name: str) -> str:
    """Return the commit, which leaves the tasks, the log and the decisions as HEAD has them."""
    snapshot, project = candidate.snapshot, candidate.checkout
    if snapshot.stage is None or snapshot.head is None:
        return ""
    stage = snapshot.stage.keep_objects()
    entries = []
    for change in stage.changes(snapshot.head, snapshot.tree):
        if not project.is_mergeable(change.path) and not layout.is_bookkeeping(change.path):
            entries.append(change.new_entry)
    stage.reset(snapshot.head)
    set_entries(stage, entries)
    # An earlier hold's work stays reachable, as a second parent.
    parents = filter(None, (snapshot.head, stage.resolve(HELD + name)))
    commit = store_commit(stage, stage.tree(), parents, f"Held: {name}\n")
    stage.run("update-ref", HELD + name, commit)
    return commit


def make_way_for(edit: Edit, task: str) -> list[str]:
    """End the claims of this checkout's held tasks, and clear their work. Return notices.

    Left in place, that work would be mixed into the next task's.
    """
    notices = []
    for held in all_held(edit):
        if held.task in (None, task) or held.checkout != str(edit.root):
            continue
        remove_claim(edit, held.name)
        cleared, said = clear_held_work(edit, held)
        if cleared:
            notices.append(
                f"The held work of {held.name} is saved for `{held.command}`, and cleared from "
                "the working tree."
            )
        notices += said
    return notices


def clear_held_work(checkout: Project, held: Held) -> tuple[bool, list[str]]:
    """Whether any was cleared, and notices. If some of it was edited since, all of it stays."""
    if (repo := checkout.repo) is None:
        return False, []
    as_held, changed = held.files or {}, set(repo.status().changed)
    present = [path for path in as_held if path in changed and not checkout.is_mergeable(path)]
    edited = [path for path in present if fingerprint(checkout.root / path) != as_held[path]]
    if present == edited:  # It is gone, and other work has since changed those files.
        return False, []
    commit = saved_commit(checkout, held)
    if edited or commit is None:
        why = f"{first_few(edited)} has been edited since" if edited else "no copy could be kept"
        return False, [f"The work of {held.name} stays in the working tree, as {why}."]

    changes = [change for change in repo.changes("HEAD", commit) if change.path in present]
    destroyer = checkout.destroyer()
    try:
        left = destroyer.undo_changes(changes, as_held)
    except (GitError, OSError) as error:
        return False, [f"The work of {held.name} could not be cleared: {error}", *destroyer.notices]
    notices = [f"{path} stays, as {reason}." for path, reason in left.items()]
    return bool(changes), [*notices, *destroyer.notices]
