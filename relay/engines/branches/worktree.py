"""A checkout of its own for a task, on the branch relay/T003."""

from pathlib import Path

from relay.documents.log import LogEntry
from relay.documents.tasks import DONE, DROPPED, Task
from relay.engines.branches.advance import advance
from relay.engines.branches.foundation import foundation_for
from relay.errors import GitError, Refused
from relay.lifecycle import transitions
from relay.lifecycle.queue import Queue
from relay.state import layout
from relay.state.edit import Edit, editing
from relay.state.layout import BRANCH
from relay.state.location import other_repository_of
from relay.state.project import Project
from relay.wording import first_few
from relay.workspace import files
from relay.workspace.checkout import Checkout
from relay.workspace.repo import Repo, open_repo
from relay.workspace.submodules import clone_submodule, submodules_in


def existing_worktree(project: Project, task: str) -> Path | None:
    """The project's root in the task's worktree."""
    if (checkout := project.checkout) is None:
        return None
    top = checkout.top_with_branch(BRANCH + task)
    if top is None and (detached := detached_worktree(checkout, task)):
        top = detached.top
    return top / project.require_repo().prefix if top else None


def detached_worktree(checkout: Checkout, task: str) -> Checkout | None:
    """The worktree that relay made for a task, if its HEAD has since been detached."""
    for worktree in checkout.linked_worktrees():
        is_the_tasks = worktree.top == _usual_place(checkout, task)
        if is_the_tasks and not worktree.branch and (worktree.top / ".git").exists():
            return worktree
    return None


def _usual_place(checkout: Checkout, task: str) -> Path:
    return layout.worktrees_folder(checkout.main_top) / task


def add_worktree(edit: Edit, task: str) -> Path:
    """Make the task's worktree, still empty, or find it. Return the project's root in it."""
    repo, branch = edit.require_repo(), BRANCH + task
    top = _usual_place(repo.checkout, task)
    if (top / ".git").is_file():
        if owner := other_repository_of(edit, top):
            raise Refused(
                f"{top} belongs to the repository at {owner}, as happens when a project is copied.",
                "Move that folder out of the way, and repeat the command.",
            )
        # If the folder above both was renamed, each still points at the other's old path.
        repo.attempt("worktree", "repair", str(top))
    if found := existing_worktree(edit, task):
        return found
    if repo.show("HEAD", layout.MANIFEST) is None:
        raise Refused(
            "A worktree holds only what is committed, and the manifest is not.",
            "Run `relay onboard` to commit relay's files.",
        )
    if repo.resolve(f"refs/heads/{branch}"):
        # With force, since git may remember a worktree whose folder was deleted.
        repo.run("worktree", "add", "--quiet", "--no-checkout", "--force", str(top), branch)
    else:
        start, built_on = foundation_for(Queue(edit), edit.task(task))
        transitions.start_branch(edit, task, start, built_on)
        options = ("--quiet", "--no-checkout", "--no-track", "-b", branch)
        repo.run("worktree", "add", *options, str(top), start)
    return top / repo.prefix


def is_unfilled(root: Path) -> bool:
    """Whether the worktree's files have yet to be checked out."""
    return not (_repo_around(root).checkout.git_dir / "index").exists()


def remove_unfilled(project: Project, root: Path) -> None:
    """Take away a worktree whose checkout failed. Its branch stays, for the next claim."""
    project.destroyer().remove_worktree(_repo_around(root).checkout)


def furnish(project: Project, root: Path) -> list[str]:
    """Fill a worktree, and give it its own packages and `.env`. Return notices."""
    from relay.checkouts.start_up_file import remove_start_up_file
    from relay.checkouts.task_worktree import equip

    source, repo = project.require_repo(), _repo_around(root)
    if not repo.checkout.is_linked:  # A person has checked the task's branch out themselves.
        return []
    notices = []
    if is_unfilled(root):
        _copy_filter_keys(repo.checkout)
        destroyer = project.destroyer()
        destroyer.fill_worktree(repo.checkout)
        notices = [*destroyer.notices, *_add_submodules(source, repo)]
    elif repo.checkout.top.parent != layout.worktrees_folder(repo.checkout.main_top):
        return []  # They have made it themselves, so what it has installed is theirs.
    remove_start_up_file(project)
    return [*notices, *equip(project, Project(root))]


def _copy_filter_keys(worktree: Checkout) -> None:
    """Copy git-crypt's keys to a worktree's own git folder, where it looks for them."""
    if not (worktree.git_dir / "git-crypt").exists():
        files.copy_tree(worktree.common_dir / "git-crypt", worktree.git_dir / "git-crypt")


def _add_submodules(source: Repo, repo: Repo) -> list[str]:
    lacking = []
    for path, commit in submodules_in(repo, "HEAD").items():
        try:
            if not clone_submodule(source.checkout.top / path, repo.checkout.top / path, commit):
                lacking.append(path)
        except GitError:
            lacking.append(path)
    if not lacking:
        return []
    return [
        f"The worktree lacks the submodule {first_few(lacking)}, which could not be copied from "
        "this checkout. Run `git submodule update --init --recursive` there."
    ]


def catch_up(source: Project, root: Path, task: str) -> list[str]:
    """Move the branch of a task that landed and was reopened up to today's code."""
    repo, branch = source.require_repo(), BRANCH + task
    there = Project(root).find_task(task)
    if there is None or there.mark != DONE:
        return []
    old, new = repo.resolve(f"refs/heads/{branch}"), repo.head()
    if not old or not new or old == new or not repo.is_ancestor(old, new):
        return []
    notices = advance(repo, branch, old=old, new=new)
    with editing(source) as edit:
        transitions.start_branch(edit, task, new, {})
    return notices


def bring_task(edit: Edit, source: Project, task: Task, model: str) -> None:
    """Copy a task, and those it names, as they stand uncommitted in another checkout."""
    tasks = edit.tasks
    if (here := tasks.by_id.get(task.id)) and here.mark == DONE:  # It was reopened over there.
        edit.save(edit.log.add([LogEntry.reopening(model, task, edit.log.language)]))
    to_copy, seen = [task], {task.id}
    while to_copy:
        current = to_copy.pop()
        if current.id not in tasks.by_id:
            if current.id not in edit.archived_tasks.by_id:
                tasks = tasks.add([current])
        # An earlier task stays as it is committed, unless it was dropped and so blocks no more.
        elif current is task or current.mark == DROPPED:
            tasks = tasks.put(current)
        if current.finished:
            continue
        for earlier_id in current.after:
            if earlier_id not in seen and (earlier := source.find_task(earlier_id)):
                seen.add(earlier_id)
                to_copy.append(earlier)
    edit.save(tasks)


def _repo_around(root: Path) -> Repo:
    repo = open_repo(root)
    assert repo is not None
    return repo
