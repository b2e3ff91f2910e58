"""Find, and on request remove, the worktrees and snapshots that hold nothing of their own."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from relay.documents.pending import Pending
from relay.engines.result import Result
from relay.gate.results import some
from relay.state import layout, remote, shared_claims
from relay.state.edit import editing
from relay.state.layout import BRANCH
from relay.state.parked import NOTES, PARKED
from relay.state.project import Project, Root, open_project
from relay.state.queue import Queue
from relay.workspace.repo import Repo


@dataclass(frozen=True)
class Cleaned(Result):
    """`kept` maps what stays to the reason. Unless `confirmed`, nothing was removed."""

    removable: tuple[str, ...]
    kept: dict[str, str]
    confirmed: bool


@dataclass(frozen=True)
class _Leftover:
    name: str
    reason_to_keep: str
    remove: Callable[[], object]


def clean(root: Root, *, confirm: bool = False) -> Cleaned:
    here = open_project(root)
    notices = shared_claims.refresh(here)
    with editing(Project(here.main_root)) as edit:
        repo, queue = edit.require_repo(), Queue(edit)
        found = [*_worktrees(queue, repo, here.root), *_snapshots(queue, repo), *_markers(edit)]
        removable = [one for one in found if not one.reason_to_keep]
        for one in removable if confirm else ():
            one.remove()
    kept = {one.name: one.reason_to_keep for one in found if one.reason_to_keep}
    return Cleaned(tuple(one.name for one in removable), kept, confirm, notices=tuple(notices))


def _worktrees(queue: Queue, repo: Repo, here: Path) -> Iterator[_Leftover]:
    for ref in repo.refs(layout.TASK_BRANCHES):
        branch = ref.removeprefix("refs/heads/")
        top = repo.checkout.top_with_branch(branch)
        if queue.live_claim(branch.removeprefix(BRANCH)):
            reason = "it is claimed"
        elif top and (here.is_relative_to(top) or top == repo.checkout.top):
            reason = "you are in it"
        elif top and (work := _uncommitted(queue.project, Project(top / repo.prefix))):
            reason = f"it has uncommitted work: {some(work)}"
        else:
            reason = "" if _is_merged(queue.project, repo, ref) else "it has unmerged commits"
        name = f"worktree {top}" if top else f"branch {branch}"
        yield _Leftover(name, reason, partial(_remove_worktree, repo, top, branch))


def _snapshots(queue: Queue, repo: Repo) -> Iterator[_Leftover]:
    for ref in repo.refs(NOTES, PARKED):
        task = queue.project.find_task(ref.rpartition("/")[2])
        # A checkpoint is outdated by the finished work; a parked attempt may differ from it.
        outdated = ref.startswith(NOTES) and task and task.finished
        reason = "" if outdated or _is_merged(queue.project, repo, ref) else "it has unmerged work"
        yield _Leftover(f"snapshot {ref}", reason, partial(repo.run, "update-ref", "-d", ref))


def _markers(project: Project) -> Iterator[_Leftover]:
    """The remote's notes that a task is finished, once the default branch says so too."""
    repo, name = project.require_repo(), project.manifest.claims_remote
    finished = shared_claims.finished_elsewhere(project)
    defaults = (project.manifest.default_branch or "HEAD", "main", "master") if finished else ()
    if published := next(
        filter(None, (repo.resolve(f"refs/remotes/{name}/{one}") for one in defaults)), None
    ):
        merged, shared = project.at(published), remote.last_fetched(project)
        for id in finished:
            if (task := merged.find_task(id)) and task.finished:
                yield _Leftover(
                    f"shared claim {id}", "", partial(remote.swap, project, id, shared[id], None)
                )


def _uncommitted(main: Project, worktree: Project) -> list[str]:
    repo = worktree.require_repo()
    changed = Repo(repo.checkout.top, repo.checkout).status().changed
    paths = [path for path in changed if not (repo.checkout.top / path).is_symlink()]
    own = Pending.between(worktree.at("HEAD").ledger, worktree.ledger)
    # The task that `claim` copied in is not work.
    if not own.log and own.applied_to(main.ledger) == main.ledger:
        paths = [
            path for path in paths if not layout.is_bookkeeping(path.removeprefix(repo.prefix))
        ]
    return paths


def _is_merged(project: Project, repo: Repo, ref: str) -> bool:
    """Whether HEAD has all of a ref's changes, be it by a merge, a rebase or a squash."""
    if repo.is_ancestor(ref, "HEAD"):
        return True
    merged = repo.attempt("merge-tree", "--write-tree", "--no-messages", "HEAD", ref).text.split()
    if not merged or not all(
        project.is_mergeable(one.path) or layout.is_bookkeeping(one.path)
        for one in repo.changes("HEAD", merged[0])
    ):
        return False
    known = {entry.identity for entry in project.entries}
    return all(entry.identity in known for entry in project.at(ref).log)


def _remove_worktree(repo: Repo, top: Path | None, branch: str) -> None:
    if top:
        repo.run("worktree", "remove", "--force", str(top))
        with suppress(OSError):
            top.parent.rmdir()
    repo.run("update-ref", "-d", f"refs/heads/{branch}")
