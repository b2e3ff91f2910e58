"""Move a task's work, uncommitted, into a new worktree that starts from today's base.

The agent then needs no git command, the gate judges the result against the new base, and no red
merge enters the base's history.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from relay.checkouts.task_worktree import vacate
from relay.documents.log import LogEntry
from relay.documents.markdown import now
from relay.documents.tasks import Task
from relay.engines.branches import merge
from relay.engines.branches.worktree import existing_worktree
from relay.engines.saved_work.uncommitted import save_work
from relay.gate.selection import Selection
from relay.lifecycle.queue import finished_on
from relay.state.edit import Edit, editing
from relay.state.layout import BRANCH
from relay.state.parked import NOTES, parked_refs
from relay.state.project import Project
from relay.state.run_records import Note, Work
from relay.state.work import begin_work, read_work, write_work
from relay.wording import first_few
from relay.workspace.bring_in import bring_in
from relay.workspace.checkout import find_checkout
from relay.workspace.commit import put_contents
from relay.workspace.destroy import is_half_removed
from relay.workspace.repo import Change
from relay.workspace.stage import set_entries, staging, store_commit


def work_left_behind(project: Project, task: str) -> str:
    """A commit with the task's work, unless its worktree has that on top of today's base."""
    repo, branch = project.require_repo(), BRANCH + task
    tip, worktree = repo.resolve(f"refs/heads/{branch}"), existing_worktree(project, task)
    if tip is None:
        return _parked(project, task)
    if worktree and repo.is_ancestor("HEAD", tip):
        return ""
    return all_work_on(project, task, branch)


def all_work_on(project: Project, task: str, branch: str) -> str:
    """One commit, with the branch's work and what is uncommitted in its worktree or was parked."""
    repo, worktree = project.require_repo(), existing_worktree(project, task)
    tip = repo.text("rev-parse", f"refs/heads/{branch}")
    changes: Sequence[Change] = ()
    documents = {}
    if worktree:
        there = Project(worktree)
        tip = there.require_repo().text("rev-parse", "HEAD")
        everything = Selection(Work(), everything=True)
        changes = save_work(there, everything, ref=NOTES + task, message="Checkpoint\n").changes
        for path in there.require_repo().status().changed:
            if there.is_document(path) and (content := there.raw(path)) is not None:
                documents[path] = content
    elif task not in finished_on(project) and (parked := _parked(project, task)):
        changes = repo.changes(f"{parked}^", parked)
    with staging(repo) as stage:
        stage.reset(tip)
        set_entries(stage, [change.new_entry for change in changes])
        put_contents(stage, documents)
        commit = store_commit(stage, stage.tree(), [tip], f"The work on {task} so far\n")
    project.destroyer().trash.keep_commit(repo, commit)
    return commit


def _parked(project: Project, task: str) -> str:
    """Not if the task has since been finished or rejected, which outdates it."""
    repo = project.require_repo()
    ref = parked_refs(repo).get(task)
    outcomes = {entry.outcome for entry in project.entries if entry.task == task}
    if ref is None or outcomes & {"done", "rejected"}:
        return ""
    return repo.resolve(ref) or ""


def remove_old_worktree(project: Project, task: str) -> Path | None:
    """Its commits stay in the trash. Return the folder with the files that they lack, if any."""
    if (root := existing_worktree(project, task)) and (checkout := find_checkout(root)):
        vacate(project, checkout)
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
    return destroyer.trash.folder if destroyer.trash.folder.is_dir() else None


def carry_over(worktree: Path, task_id: str, commit: str) -> None:
    with editing(Project(worktree)) as edit:
        repo, task = edit.require_repo(), edit.task(task_id)
        head = repo.text("rev-parse", "HEAD")
        with staging(repo) as stage:
            tree, conflicts = merge.merged_tree(edit, stage, base=head, tip=commit)
        code = [change for change in repo.changes(head, tree) if not edit.is_mergeable(change.path)]
        conflicts += bring_in(edit.destroyer(), tree, code)
        fork = repo.text("merge-base", head, commit)
        notes = _carry_documents(edit, task, fork=fork, tip=commit)

        work = read_work(edit, task_id) or begin_work(edit, task)
        if work.checkout != str(edit.main_root):
            # A person may have mended the task or its test. All that an agent did in a worktree
            # is now uncommitted, so none of it can hide below the new baseline.
            work = replace(work, baseline=head, dirty={}, acceptance=task.acceptance)
            work = replace(work, proof_is_optional=task.proof_is_optional)
        work = replace(work, notes=tuple(dict.fromkeys((*work.notes, *notes))))
        write_work(edit, _with_conflicts(work, worktree, conflicts, commit))


def _with_conflicts(work: Work, worktree: Path, conflicts: list[str], commit: str) -> Work:
    """Where git cannot mark a conflict, as in a binary or deleted file, it keeps only one side."""
    marked, one_sided, notes = [], [], []
    for path in conflicts:
        file = worktree / path
        if file.is_file() and merge.has_markers(file.read_bytes()):
            marked.append(path)
        else:
            one_sided.append(path)
    if one_sided:
        text = (
            f"The task and the base both changed {first_few(one_sided, 30)}, and git could keep "
            f"only one side. The task's own is in the commit {commit[:12]}."
        )
        notes.append(Note(when=now(), model="relay", text=text))
    return replace(
        work,
        notes=(*work.notes, *notes),
        conflicts=tuple(dict.fromkeys((*work.conflicts, *marked))),
        one_sided_conflicts=tuple(dict.fromkeys((*work.one_sided_conflicts, *one_sided))),
    )


def _carry_documents(edit: Edit, task: Task, *, fork: str, tip: str) -> list[Note]:
    """New tasks, decisions and handoffs come along. A finish is withdrawn, and becomes notes."""
    repo = edit.require_repo()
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
    finishes = [one for one in after.log if _finishes(one, task.id) and one.identity not in known]
    after.save(after.tasks.put(task), after.log.replace_all((entry, "") for entry in finishes))
    return [note for entry in finishes for note in _as_notes(entry)]


def _finishes(entry: LogEntry, task: str) -> bool:
    return entry.task == task and entry.outcome == "done"


def _as_notes(entry: LogEntry) -> list[Note]:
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
