"""Whether a branch, a snapshot or a worktree holds work that the main checkout lacks.

Each question is answered with the reason to keep the thing, or with nothing.
"""

from relay.state.project import Project
from relay.state.view import ProjectView
from relay.wording import first_few
from relay.workspace import links
from relay.workspace.checkout import Checkout
from relay.workspace.merge_commits import merge_commits
from relay.workspace.repo import Repo
from relay.workspace.stage import staging
from relay.workspace.submodules import commits_to_fetch, edited_submodules, submodules_in


def in_worktree(main: Project, worktree: Checkout) -> str:
    if operation := worktree.operation_under_way():
        return f"a {operation} is under way in it"
    if worktree.suspended_branch():
        return "a bisection is under way in it"
    # The whole checkout, of which the project may be only a folder.
    repo, prefix = Repo(worktree.top, worktree), main.require_repo().prefix
    with staging(repo) as stage:
        stage.reveal()
        status = stage.status()
    project = Project(worktree.top / prefix)
    work = [
        path
        for path in status.changed
        if not links.is_shared(worktree.main_top, worktree.top, path)
    ]
    # The task that `claim` copied in is not work.
    if _has_all_lines(main, project.at("HEAD"), project):
        work = [
            path
            for path in work
            if path in status.staged_only or not _is_ledger_file(main, path, prefix)
        ]
    if work := [*work, *status.dirty_submodules, *edited_submodules(repo)]:
        return f"it has uncommitted work: {first_few(list(dict.fromkeys(work)))}"
    wanted = submodules_in(repo, "HEAD")
    for submodule, _, commit in commits_to_fetch(worktree.top, worktree.main_top, wanted):
        if submodule.text("rev-list", "-1", commit, "--not", "--remotes", "--"):
            path = submodule.root.relative_to(worktree.top).as_posix()
            return f"its submodule {path} has commits that the main checkout lacks"
    if not worktree.branch and not is_merged(main, repo.text("rev-parse", "HEAD")):
        return "its detached HEAD has unmerged commits"
    return ""


def is_merged(main: Project, commit: str) -> bool:
    """Whether HEAD has all of a commit's changes, be it by a merge, a rebase or a squash."""
    repo = main.require_repo()
    if repo.is_ancestor(commit, "HEAD"):
        return True
    if (fork := repo.ask("merge-base", "HEAD", commit)) is None:
        return False
    whole = repo.whole
    tree, conflicts = merge_commits(whole, "HEAD", commit)
    # Where a binary file or a deletion conflicts, git keeps HEAD's side and the tree looks merged.
    differing = [*conflicts, *(change.path for change in whole.changes("HEAD", tree))]
    if not all(_is_ledger_file(main, path, repo.prefix) for path in differing):
        return False
    return _has_all_lines(main.at("HEAD"), main.at(fork), main.at(commit))


def is_snapshot_merged(main: Project, ref: str) -> bool:
    """Whether HEAD has all the work under a snapshot's ref.

    The earlier snapshots, which a ref keeps as parents, may each hold other work.
    """
    commits = main.require_repo().text("rev-list", ref, "--not", "HEAD", "--").split()
    return all(is_merged(main, commit) for commit in commits)


def _is_ledger_file(main: Project, path: str, prefix: str) -> bool:
    return path.startswith(prefix) and main.is_a_record(path.removeprefix(prefix))


def _has_all_lines(main: ProjectView, before: ProjectView, after: ProjectView) -> bool:
    """Whether all that was added to the tasks, the log and the decisions is in `main` too."""
    return _ledger_lines(after) - _ledger_lines(before) <= _ledger_lines(main)


def _ledger_lines(project: ProjectView) -> set[str]:
    documents = (*project.ledger.documents, project.archived_tasks, *project.log_archives.values())
    return {line.strip() for document in documents for line in document.text.split("\n")}
