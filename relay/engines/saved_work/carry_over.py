"""Move a task's work, uncommitted, into a new worktree that starts from today's base.

The agent then needs no git command, the gate judges the result against the new base, and no red
merge enters the base's history.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from relay.checkouts.task_worktree import vacate
from relay.documents.log import LogEntry
from relay.documents.markdown import now
from relay.documents.pending import Pending, ledger_after
from relay.documents.tasks import Task
from relay.engines.branches import merge
from relay.engines.branches.own_work import own_start
from relay.engines.branches.worktree import existing_worktree
from relay.engines.saved_work import store
from relay.engines.saved_work.parcel import unwrapped
from relay.engines.saved_work.uncommitted import save_uncommitted
from relay.gate.selection import Selection
from relay.lifecycle import transitions
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import TaskRecord, work_so_far
from relay.state.edit import Edit, editing
from relay.state.known_secrets import known_secrets
from relay.state.layout import BRANCH
from relay.state.project import Project
from relay.state.run_records import Note, Work
from relay.state.shared_work import shared_work
from relay.wording import first_few
from relay.workspace import files
from relay.workspace.bring_in import bring_in
from relay.workspace.checkout import find_checkout
from relay.workspace.commit import put_contents
from relay.workspace.destroy import is_half_removed
from relay.workspace.fast_forward import FastForward
from relay.workspace.repo import Change
from relay.workspace.stage import set_entries, staging, store_commit

# Trailers of a commit that is to be carried over: where the task's own work begins, and whether
# what lies below that was rejected or taken off the base.
_START, _HAS_FALLEN = "Relay-Start", "Relay-Start-Fell"
# If its own tree has conflicts: those files as JSON, and the commit with the task's side of them.
_CONFLICTS, _OWN_SIDE = "Relay-Conflicts", "Relay-Own-Side"
# The files whose changes it lacks because they hold a secret, as JSON.
_LEFT_OUT = "Relay-Left-Out"


def work_left_behind(project: Project, task: str) -> str:
    """Return a commit with the task's work, unless its worktree has all that it should build on."""
    repo, branch, queue = project.require_repo(), BRANCH + task, Queue(project)
    tip, worktree = repo.resolve(f"refs/heads/{branch}"), existing_worktree(project, task)
    if waiting := TaskRecord(project, task).branch.to_carry_over:
        return waiting
    if tip is None:
        if shared := shared_work(project, task):
            return unwrapped(project, shared.unfinished)
        if kept := _kept_for_changes(project, task):
            start = repo.text("rev-parse", f"{kept}^")
            return commit_to_carry(project, task, tree=f"{kept}^{{tree}}", tip=kept, start=start)
        parked = _parked(project, task)
        return parked and _ready_to_carry(project, task, f"{parked}^{{tree}}", parked)
    is_current = task not in queue.outdated and not queue.lacking(project.task(task))
    # A finish that was withdrawn must not count as inherited, with the tests that it wrote.
    is_current = is_current and not TaskRecord(project, task).branch.is_withdrawn
    if worktree and is_current and repo.is_ancestor("HEAD", tip):
        return ""
    return all_work_on(project, task, branch)


def must_start_over(queue: Queue, task: str) -> bool:
    """Whether a task's branch has commits that new work on it must not inherit."""
    record, repo = TaskRecord(queue.project, task), queue.project.repo
    branch = record.branch
    if task in queue.outdated or branch.to_carry_over:  # A move that was cut short begins anew.
        return True
    if repo is None or not repo.resolve(f"refs/heads/{BRANCH}{task}"):
        return False
    if branch.landed:
        return not repo.is_ancestor(branch.landed, "HEAD")
    # The tests of a withdrawn finish must not count as inherited. A branch that new work has begun
    # on stays, and so does one that may have been pushed for a pull request.
    return branch.is_withdrawn and not (record.work or queue.project.uses_pull_requests(task))


def all_work_on(project: Project, task: str, branch: str) -> str:
    """Return one commit with the branch's work, and what is uncommitted there or was parked."""
    repo, worktree = project.require_repo(), existing_worktree(project, task)
    tip = repo.text("rev-parse", f"refs/heads/{branch}")
    changes: Sequence[Change] = ()
    documents = {}
    if worktree:
        there = Project(worktree)
        tip = there.require_repo().text("rev-parse", "HEAD")
        everything = Selection(Work(), everything=True)
        changes = save_uncommitted(there, everything, reason="checkpoint", name=task).changes
        # Pending files by name, since a project's .gitignore may hide them from git.
        for path in (*there.require_repo().status().changed, *there.pending_names):
            if there.is_document(path) and (content := there.raw(path)) is not None:
                documents[path] = content
    elif not TaskRecord(project, task).finish and (parked := _parked(project, task)):
        changes = repo.changes(f"{parked}^", parked)
    with staging(repo) as stage:
        stage.reset(tip)
        set_entries(stage, [change.new_entry for change in changes])
        put_contents(stage, documents)
        return _ready_to_carry(project, task, stage.tree(), tip)


def _ready_to_carry(project: Project, task: str, tree: str, tip: str) -> str:
    start = own_start(project, task, base="HEAD", tip=tip)
    is_built_on = bool(TaskRecord(project, task).branch.built_on)
    has_fallen = bool(start) and (task in Queue(project).outdated or not is_built_on)
    return commit_to_carry(project, task, tree=tree, tip=tip, start=start, has_fallen=has_fallen)


def commit_to_carry(
    project: Project,
    task: str,
    *,
    tree: str,
    tip: str,
    start: str | None,
    has_fallen: bool = False,
    conflicts: Sequence[str] = (),
    own_side: str = "",
    left_out: Sequence[str] = (),
) -> str:
    """Commit a tree on `tip`, saying which part of it is the task's own, and keep that."""
    repo, parents = project.require_repo(), [tip]
    message = f"The work on {task} so far\n\n"
    if conflicts:
        message += f"{_CONFLICTS}: {json.dumps(list(conflicts))}\n{_OWN_SIDE}: {own_side}\n"
    if left_out:
        message += f"{_LEFT_OUT}: {json.dumps(list(left_out))}\n"
    if start:
        parents = list(dict.fromkeys((tip, start)))
        message += f"{_START}: {start}\n"
        if has_fallen:
            message += f"{_HAS_FALLEN}: yes\n"
    commit = store_commit(repo, tree, parents, message)
    project.destroyer().trash.keep_commit(repo, commit)
    return commit


def without_files(
    project: Project, task: str, commit: str, start: str, paths: Sequence[str]
) -> str:
    """Return a `commit_to_carry` as one commit on its start, less its changes to some files.

    Its history goes too, since that may have those changes, or a secret in a message.
    """
    repo = project.require_repo()
    (carried,) = repo.log("-1", commit, "--")
    with staging(repo.whole) as stage:
        changes = [one for one in stage.changes(start, commit) if repo.from_here(one.path) in paths]
        tree = stage.tree_with(commit, [change.old_entry for change in changes])
    has_fallen = bool(carried.trailer(_HAS_FALLEN))
    names = list(map(known_secrets(project).redact, paths))
    return commit_to_carry(
        project, task, tree=tree, tip=start, start=start, has_fallen=has_fallen, left_out=names
    )


def start_of(project: Project, commit: str) -> str | None:
    """Return where the task's own work begins in a `commit_to_carry`."""
    repo = project.require_repo()
    (carried,) = repo.log("-1", commit, "--")
    return carried.trailer(_START) or repo.ask("merge-base", "HEAD", commit)


def _kept_for_changes(project: Project, task: str) -> str | None:
    """Return the commit of the held work that a person has just sent back with its code."""
    newest = next((entry for entry in project.entries if entry.task == task), None)
    ref = newest and newest.value("kept")
    return project.require_repo().resolve(ref) if ref else None


def _parked(project: Project, task: str) -> str:
    """Return the task's parked commit, or nothing if the task has been finished or rejected."""
    saved = store.newest_parked(project.require_repo()).get(task)
    outcomes = {entry.outcome for entry in project.entries if entry.task == task}
    return saved.commit if saved and not outcomes & {"done", "rejected"} else ""


def remove_old_worktree(project: Project, task: str, *, to_carry_over: str) -> Path | None:
    """Move a task's worktree and branch to the trash. Return the folder of uncommitted files."""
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
        transitions.start_over(edit, task, to_carry_over)
    return destroyer.trash.folder if destroyer.trash.folder.is_dir() else None


def carry_over(worktree: Path, task_id: str, commit: str) -> None:
    """Put the task's own part of a commit into its new worktree, uncommitted."""
    with editing(Project(worktree)) as edit:
        repo, task = edit.require_repo(), edit.task(task_id)
        head, (carried,) = repo.text("rev-parse", "HEAD"), repo.log("-1", commit, "--")
        start = carried.trailer(_START) or None
        with staging(repo) as stage:
            tree, conflicts = merge.merged_tree(edit, stage, base=head, tip=commit, start=start)
        code = [change for change in repo.changes(head, tree) if not edit.is_a_record(change.path)]
        if carried.trailer(_HAS_FALLEN):  # The task's side of a conflict has the fallen lines too.
            code = [change for change in code if change.path not in conflicts]
        _carry_outside(edit, task_id, tree, conflicts)
        conflicts += bring_in(edit.destroyer(), tree, code)
        conflicts += json.loads(carried.trailer(_CONFLICTS) or "[]")
        fork = start or repo.text("merge-base", head, commit)
        notes = _carry_documents(edit, task, fork=fork, tip=commit)
        if left_out := json.loads(carried.trailer(_LEFT_OUT) or "[]"):
            text = (
                f"The earlier changes to {first_few(left_out, 30)} held a secret, and were left "
                "out. Make them again without it."
            )
            notes.append(Note(when=now(), model="relay", text=text))

        work = work_so_far(edit, task)
        if work.checkout != str(edit.main_root):
            # A person may have mended the task or its test. All that an agent did in a worktree
            # is now uncommitted, so none of it can hide below the new baseline.
            work = replace(work, baseline=head, dirty={}, acceptance=task.acceptance)
            work = replace(work, proof_is_optional=task.proof_is_optional)
        work = replace(work, notes=tuple(dict.fromkeys((*work.notes, *notes))))
        own_side = carried.trailer(_OWN_SIDE) or commit
        transitions.carry_over(edit, _with_conflicts(work, worktree, conflicts, own_side))


def _carry_outside(edit: Edit, task: str, tree: str, conflicts: list[str]) -> None:
    """Commit what the task had committed beside a project in a subfolder, as no handoff will."""
    repo = edit.require_repo()
    changes = repo.changes_outside("HEAD", tree)
    if not (
        entries := [one.new_entry for one in changes if repo.from_here(one.path) not in conflicts]
    ):
        return
    with staging(repo.whole) as stage:
        stage.reset("HEAD")
        set_entries(stage, entries)
        message = f"Keep the changes of {task} outside {repo.prefix}\n"
        commit = merge.commit_tree(repo, tree=stage.tree(), parents=["HEAD"], message=message)
    edit.apply(FastForward(repo, commit, carried=()))


def _with_conflicts(work: Work, worktree: Path, conflicts: list[str], commit: str) -> Work:
    """Return the work with its conflicts: those that git marked, and those left with one side."""
    marked, one_sided, notes = [], [], []
    for path in conflicts:
        file = worktree / path
        if file.is_file() and merge.has_markers(file.read_bytes()):
            marked.append(path)
        else:
            one_sided.append(path)
    if one_sided:
        text = (
            f"The task and other work both changed {first_few(one_sided, 30)}, and only one side "
            f"could be kept. The task's own is in the commit {commit[:12]}."
        )
        notes.append(Note(when=now(), model="relay", text=text))
    return replace(
        work,
        notes=(*work.notes, *notes),
        conflicts=tuple(dict.fromkeys((*work.conflicts, *marked))),
        one_sided_conflicts=tuple(dict.fromkeys((*work.one_sided_conflicts, *one_sided))),
    )


def _carry_documents(edit: Edit, task: Task, *, fork: str, tip: str) -> list[Note]:
    """Bring new tasks, decisions and handoffs along. Withdraw a finish, and return it as notes."""
    repo, pending = edit.require_repo(), []
    for change in repo.changes(fork, tip):
        if edit.is_mergeable(change.path):
            merged = merge.merged_document(
                change.path,
                ancestor=repo.show(fork, change.path),
                ours=edit.raw(change.path),
                theirs=repo.show(tip, change.path),
            )
            edit.write_bytes(change.path, merged)
        elif edit.is_a_record(change.path) and change.added and edit.raw(change.path) is None:
            pending.append(Pending.parse(files.decode_loosely(repo.show(tip, change.path) or b"")))
    known = {entry.identity for entry in edit.entries}
    after = edit.and_then()
    ledger = ledger_after(after.ledger, pending)
    finishes = [one for one in ledger.log if one.finishes(task.id) and one.identity not in known]
    log = ledger.log.replace_all((entry, "") for entry in finishes)
    after.save(ledger.tasks.put(task), log, ledger.decisions)
    return [note for entry in finishes for note in _as_notes(entry)]


def _as_notes(entry: LogEntry) -> list[Note]:
    """Return what the withdrawn handoff said, for the next agent and its handoff."""
    notes = []
    for label, text in entry.fields:
        if label in ("summary", "risk", "context", "note", "dead end") and text:
            if label == "summary":
                text = f"Finished earlier by {entry.model}: {text}"
            author, text = entry.author_of(text)
            note = Note(when=entry.when or now(), model=author, text=text)
            notes.append(replace(note, dead_end=label == "dead end", is_risk=label == "risk"))
    return notes
