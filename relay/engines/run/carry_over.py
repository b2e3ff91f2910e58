"""Put a commit's work, uncommitted, into a new worktree that starts from today's base.

Finished work that cannot land is redone in this way. The agent then needs no git command, the gate
judges the result against the new base, and no red merge enters the base's history.
"""

from dataclasses import replace
from pathlib import Path

from relay.documents.log import Entry
from relay.documents.markdown import now
from relay.engines.branches import merge
from relay.engines.branches.worktree import existing_worktree
from relay.state.edit import Edit, editing
from relay.state.layout import BRANCH
from relay.state.parked import parked_refs
from relay.state.project import Project
from relay.state.run_records import Note
from relay.state.work import begin_work, read_work, write_work
from relay.workspace.bring_in import bring_in
from relay.workspace.checkout import find_checkout
from relay.workspace.destroy import is_half_removed
from relay.workspace.stage import staging


def parked_elsewhere(project: Project, task: str) -> str:
    """The commit with work on the task that was parked in another checkout or clone, if any."""
    repo = project.require_repo()
    if repo.resolve(f"refs/heads/{BRANCH}{task}"):
        return ""  # Its worktree has that work.
    ref = parked_refs(repo).get(task)
    if ref is None or any(_finishes(entry, task) for entry in project.entries):
        return ""
    return repo.resolve(ref) or ""


def remove_old_worktree(project: Project, task: str) -> list[str]:
    """Its commits, and any file that they lack, stay in the trash. Return notices."""
    with editing(project) as edit:
        repo, destroyer = edit.require_repo(), edit.destroyer()
        branch = BRANCH + task
        worktree = repo.checkout.using(branch)
        if worktree is None and (root := existing_worktree(edit, task)):
            worktree = find_checkout(root)
        if worktree and worktree.is_linked:
            if worktree.top.exists() or is_half_removed(worktree):
                destroyer.remove_worktree(worktree)
            else:
                repo.run("worktree", "remove", "--force", str(worktree.top))
        if commit := repo.resolve(f"refs/heads/{branch}"):
            destroyer.delete_ref(f"refs/heads/{branch}", commit)
    return destroyer.notices


def carry_over(worktree: Path, task: str, commit: str) -> list[str]:
    """Return the files that conflict. Those that are text have git's markers in them."""
    with editing(Project(worktree)) as edit:
        repo = edit.require_repo()
        head = repo.text("rev-parse", "HEAD")
        with staging(repo) as stage:
            tree, conflicts = merge.merged_tree(edit, stage, base=head, tip=commit)
        code = [change for change in repo.changes(head, tree) if not edit.is_mergeable(change.path)]
        conflicts += bring_in(edit.destroyer(), tree, code)
        _carry_documents(edit, task, fork=repo.text("merge-base", head, commit), tip=commit)
    return conflicts


def _carry_documents(edit: Edit, task_id: str, *, fork: str, tip: str) -> None:
    """New tasks, decisions and handoffs come along; but the task is no longer done."""
    repo, task = edit.require_repo(), edit.task(task_id)
    for change in repo.changes(fork, tip):
        if edit.is_mergeable(change.path):
            merged = merge.merged_document(
                change.path,
                ancestor=repo.show(fork, change.path),
                ours=edit.raw(change.path),
                theirs=repo.show(tip, change.path),
            )
            edit.write_bytes(change.path, merged)
    known = {entry.identity for entry in edit.entries}
    after = edit.and_then()
    finishes = [one for one in after.log if _finishes(one, task_id) and one.identity not in known]
    after.save(after.tasks.put(task), after.log.replace_all((entry, "") for entry in finishes))

    work = read_work(edit, task_id) or begin_work(edit, task)
    notes = [note for entry in finishes for note in _as_notes(entry)]
    write_work(edit, replace(work, notes=tuple(dict.fromkeys((*work.notes, *notes)))))


def _finishes(entry: Entry, task: str) -> bool:
    return entry.task == task and entry.outcome == "done"


def _as_notes(entry: Entry) -> list[Note]:
    """What the withdrawn handoff said, for the briefing and for the handoff that replaces it."""
    notes = []
    for label, text in entry.fields:
        if label in ("summary", "risk", "context", "note", "dead end") and text:
            if label == "summary":
                text = f"Finished by {entry.model} on an older base: {text}"
            elif label == "risk":
                text = f"Risk: {text}"
            note = Note(when=entry.when or now(), model=entry.model, text=text)
            notes.append(replace(note, dead_end=label == "dead end"))
    return notes
