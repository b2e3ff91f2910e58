"""A checkout of its own for a task, on the branch relay/T003."""

from pathlib import Path

from relay.documents.tasks import DROPPED, Task
from relay.errors import Refused
from relay.gate.snapshot import is_lendable
from relay.state import layout
from relay.state.edit import Edit
from relay.state.layout import BRANCH
from relay.state.project import Project
from relay.workspace import scratch
from relay.workspace.repo import Repo, open_repo


def existing_worktree(project: Project, task: str) -> Path | None:
    top = project.checkout.top_with_branch(BRANCH + task) if project.checkout else None
    return top / project.require_repo().prefix if top else None


def add_worktree(project: Project, task: str) -> Path:
    """Make the task's worktree, still empty, or find it. Return the project's root in it."""
    repo, branch = project.require_repo(), BRANCH + task
    if found := existing_worktree(project, task):
        return found
    if repo.show("HEAD", layout.MANIFEST) is None:
        raise Refused(
            "A worktree holds only what is committed, and the manifest is not.",
            "Run `relay onboard` to commit relay's files.",
        )
    main = repo.checkout.main_top
    # Beside the checkout: inside it, test runners and linters would find a second copy of all.
    top = main.with_name(f"{main.name}.worktrees") / task
    if repo.resolve(f"refs/heads/{branch}"):
        # With force, since git may remember a worktree whose folder was deleted.
        repo.run("worktree", "add", "--quiet", "--no-checkout", "--force", str(top), branch)
    else:
        repo.run(
            "worktree", "add", "--quiet", "--no-checkout", "--no-track", "-b", branch, str(top)
        )
    return top / repo.prefix


def furnish(project: Project, root: Path) -> list[str]:
    """Fill a new worktree, and lend it the dependencies. Return notices."""
    lender, repo = project.require_repo(), _repo_around(root)
    if (repo.checkout.git_dir / "index").exists():
        return []
    Repo(repo.checkout.top, repo.checkout).run("reset", "--quiet", "--hard")
    ignored = filter(is_lendable, lender.status(ignored=True).ignored)
    lent = [lender.prefix + path.rstrip("/") for path in (*ignored, *project.manifest.gate.link)]
    scratch.lend(lender.checkout.top, repo.checkout.top, lent)
    if setup := project.manifest.gate.setup:
        from relay.gate.environment import run_setup

        if failed := run_setup(setup, root, root):
            return [f"gate.setup failed in the worktree: {failed.problem}."]
    return []


def bring_task(edit: Edit, source: Project, task: Task) -> None:
    """Copy a task, and those it names, as they stand uncommitted in another checkout."""
    tasks = edit.tasks
    wanted, seen = [task], {task.id}
    while wanted:
        one = wanted.pop()
        if one.id in tasks.by_id:
            tasks = tasks.put(one) if one is task or one.mark == DROPPED else tasks
        elif one.id not in edit.archived_tasks.by_id:
            tasks = tasks.add([one])
        earlier = [] if one.finished else [id for id in one.after if id not in seen]
        seen.update(earlier)
        wanted += filter(None, map(source.find_task, earlier))
    edit.save(tasks)


def _repo_around(root: Path) -> Repo:
    repo = open_repo(root)
    assert repo is not None
    return repo
