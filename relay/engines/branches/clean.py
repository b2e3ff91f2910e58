"""Find, and on request remove, the worktrees and snapshots that hold nothing of their own."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from relay.checkouts.spares import spares_folder
from relay.checkouts.task_worktree import vacate
from relay.checkouts.throwaway import remove_abandoned
from relay.engines.branches import unmerged_work
from relay.engines.branches.own_work import own_start
from relay.engines.branches.worktree import detached_worktree
from relay.engines.result import Result
from relay.engines.saved_work import store
from relay.engines.saved_work.expiry import why_keep
from relay.engines.saved_work.store import SavedWork
from relay.errors import RelayError
from relay.lifecycle import transitions
from relay.lifecycle.queue import Queue
from relay.state import layout, remote, shared_claims
from relay.state.default_branch import default_branch_on_the_remote
from relay.state.edit import editing
from relay.state.layout import BRANCH
from relay.state.project import Project, Root, open_project
from relay.workspace import files, scratch_pool
from relay.workspace.checkout import Checkout
from relay.workspace.destroy import Destroyer, is_half_removed
from relay.workspace.trash import KEPT_DAYS


@dataclass(frozen=True)
class Cleaned(Result):
    """What `clean` removed, or could remove.

    `kept` maps what stays to the reason. Unless `confirmed`, nothing was removed.
    """

    removable: tuple[str, ...]
    kept: dict[str, str]
    confirmed: bool


@dataclass(frozen=True)
class _Leftover:
    """Something that may be removable. It is examined just before it is removed."""

    name: str
    remove: Callable[[], object]
    reason_to_keep: Callable[[], str] = lambda: ""
    worktree: Checkout | None = None


def clean(root: Root, *, confirm: bool = False) -> Cleaned:
    here = open_project(root)
    notices = shared_claims.refresh(here)
    removable, kept = [], {}
    if confirm:
        remove_abandoned(Project(here.main_root))
        notices += _vacate_worktrees(here, layout.TASK_BRANCHES)
    with editing(Project(here.main_root)) as edit:
        destroyer, queue = edit.destroyer(), Queue(edit)
        leftovers = [
            *_task_branches(queue, destroyer, here.root, layout.TASK_BRANCHES),
            *_snapshots(queue, destroyer, store.saved_here(edit.require_repo(), *store.REASONS)),
            *_finished_markers(edit),
            *_expired_trash(edit, destroyer),
            *_kept_checkouts(edit),
        ]
        for leftover in leftovers:
            if reason := _examine(leftover, confirm):
                kept[leftover.name] = reason
            else:
                removable.append(leftover.name)
    return Cleaned(
        removable=tuple(removable),
        kept=kept,
        confirmed=confirm,
        notices=(*notices, *destroyer.notices),
    )


def clean_task(project: Project, task: str) -> list[str]:
    """Remove a landed task's worktree, branch and checkpoint. Return notices of what must stay."""
    branch = f"refs/heads/{BRANCH}{task}"
    notices = _vacate_worktrees(project, branch)
    with editing(Project(project.main_root)) as edit:
        destroyer = edit.destroyer()
        for leftover in _task_branches(Queue(edit), destroyer, project.root, branch):
            if reason := _examine(leftover, remove=True):
                notices.append(f"{task} has landed, but the {leftover.name} is kept, as {reason}.")
        checkpoints = store.saved_here(edit.require_repo(), "checkpoint")
        own = [saved for saved in checkpoints if saved.name == task]
        for leftover in _snapshots(Queue(edit), destroyer, own):
            _examine(leftover, remove=True)
    return notices


def remove_kept_checkouts(project: Project) -> None:
    for leftover in _kept_checkouts(project):
        _examine(leftover, remove=True)


def _vacate_worktrees(here: Project, pattern: str) -> list[str]:
    """Tear down the worktrees that are about to go. Not under the lock, as it may take minutes."""
    main, notices = Project(here.main_root), []
    for leftover in _task_branches(Queue(main), main.destroyer(), here.root, pattern):
        if leftover.worktree and not _examine(leftover, remove=False):
            notices += vacate(main, leftover.worktree)
    return notices


def _kept_checkouts(project: Project) -> Iterator[_Leftover]:
    """What is kept only to make the next worktree or test run quicker."""
    if (checkout := project.checkout) is None:
        return
    for folder in scratch_pool.idle_folders(checkout):
        yield _Leftover(f"scratch checkout {folder}", partial(scratch_pool.delete_if_idle, folder))
    if (spares := spares_folder(checkout)).exists():
        yield _Leftover(f"spare packages {spares}", partial(files.remove_tree, spares))


def _examine(leftover: _Leftover, remove: bool) -> str:
    """Return the reason why it stays. Any failure is such a reason."""
    try:
        if reason := leftover.reason_to_keep():
            return reason
        if remove:
            leftover.remove()
    except (RelayError, OSError) as error:
        return " ".join(str(error).split())
    return ""


def _task_branches(
    queue: Queue, destroyer: Destroyer, here: Path, pattern: str
) -> Iterator[_Leftover]:
    repo = queue.project.require_repo()
    for ref, commit in repo.refs(pattern).items():
        branch = ref.removeprefix("refs/heads/")
        task = branch.removeprefix(BRANCH)
        worktree = repo.checkout.using(branch) or detached_worktree(repo.checkout, task)
        yield _Leftover(
            name=f"worktree {worktree.top}" if worktree else f"branch {branch}",
            remove=partial(_remove_branch, queue.project, destroyer, task, commit, worktree),
            reason_to_keep=partial(_why_keep_branch, queue, branch, commit, worktree, here),
            worktree=worktree,
        )


def _why_keep_branch(
    queue: Queue, branch: str, commit: str, worktree: Checkout | None, here: Path
) -> str:
    task = branch.removeprefix(BRANCH)
    if task in queue.held:
        return "it is held for a person"
    if queue.live_claim(task):
        return "it is claimed"
    if worktree and not is_half_removed(worktree):
        if not worktree.is_linked or here.is_relative_to(worktree.top):
            return "you are in it"
        if (worktree.git_dir / "locked").exists():
            return "it is locked with `git worktree lock`"
        if not (worktree.top / ".git").exists():
            return (
                "its folder is missing. If you moved it, run `git worktree repair NEW-PATH`; "
                "if you deleted it, `git worktree prune`"
            )
        if reason := unmerged_work.in_worktree(queue.project, worktree):
            return reason
    has_no_own_work = own_start(queue.project, task, base="HEAD", tip=commit) == commit
    if has_no_own_work or unmerged_work.is_merged(queue.project, commit):
        return ""
    return "it has unmerged commits"


def _remove_branch(
    project: Project, destroyer: Destroyer, task: str, commit: str, worktree: Checkout | None
) -> None:
    if worktree:
        destroyer.remove_worktree(worktree)
    destroyer.delete_ref(f"refs/heads/{BRANCH}{task}", commit)
    transitions.forget_branch(project, task)


def _snapshots(queue: Queue, destroyer: Destroyer, found: list[SavedWork]) -> Iterator[_Leftover]:
    for saved in found:
        yield _Leftover(
            name=f"snapshot {saved.ref}",
            remove=partial(destroyer.delete_ref, saved.ref, saved.commit),
            reason_to_keep=partial(why_keep, queue, saved),
        )


def _expired_trash(project: Project, destroyer: Destroyer) -> Iterator[_Leftover]:
    repo, age = project.require_repo(), f"over {KEPT_DAYS} days old"
    for folder in destroyer.trash.expired_folders():
        yield _Leftover(f"trash {folder}, {age}", partial(shutil.rmtree, folder))
    for ref in destroyer.trash.expired_refs(repo):
        yield _Leftover(f"trash {ref}, {age}", partial(repo.run, "update-ref", "-d", ref))


def _finished_markers(project: Project) -> Iterator[_Leftover]:
    """The remote's notes that a task is finished, once its default branch says so too."""
    finished = shared_claims.finished_elsewhere(project)
    if not finished or (published := default_branch_on_the_remote(project)) is None:
        return
    merged, shared = project.at(published), remote.last_fetched(project)
    for task_id in finished:
        task = merged.find_task(task_id)
        if task and task.finished:
            withdraw = partial(remote.swap, project, task_id, shared[task_id], None)
            yield _Leftover(name=f"shared claim {task_id}", remove=withdraw)
