"""What must not leave the machine before a person has seen it."""

from relay.gate.checks.secrets import messages_with_secrets, paths_with_secrets
from relay.gate.checks.settings import is_a_ci_file
from relay.state.known_secrets import known_secrets, without_secrets
from relay.state.project import Project
from relay.wording import first_few
from relay.workspace.repo import Repo, Revision


def why_not_to_push(project: Project, commit: str, *, since: str) -> str:
    """Return why the work from `since` to a commit must stay here; "" if it may be pushed.

    A forge may run a workflow as soon as it is pushed, and give it the repository's secrets.
    """
    if secret := where_a_secret_is(project, commit, since=since):
        return secret
    workflows = changes_to_ci(project, commit, since=since)
    return f"it changes CI: {first_few(workflows)}" if workflows else ""


def where_a_secret_is(project: Project, commit: str, *, since: str) -> str:
    """Say where an unpushed commit after `since` holds a secret; "" if none does."""
    if paths := files_with_secrets(project, commit, since=since):
        return without_secrets(project, f"a commit under it holds a secret: {first_few(paths)}")
    if has_a_secret_in_a_message(project, commit, since=since):
        return "the message of a commit under it holds a secret"
    return ""


def files_with_secrets(project: Project, commit: str, *, since: str) -> list[str]:
    """Return the files to which an unpushed commit after `since` adds a secret, anywhere."""
    repo = project.require_repo()
    commits = _unpushed(repo, commit, since)
    paths = paths_with_secrets(repo.whole, commits, known_secrets(project, since))
    return [repo.from_here(path) for path in paths]


def has_a_secret_in_a_message(project: Project, commit: str, *, since: str) -> bool:
    """Whether the message of an unpushed commit after `since` holds a secret."""
    commits = _unpushed(project.require_repo(), commit, since)
    return any(messages_with_secrets(commits, known_secrets(project, since)))


def _unpushed(repo: Repo, commit: str, since: str) -> list[Revision]:
    known_elsewhere = [] if since == repo.empty_tree else [since]
    return repo.log(commit, "--not", "--remotes", *known_elsewhere, "--")


def changes_to_ci(project: Project, commit: str, *, since: str) -> list[str]:
    """Return the files of CI that the work from `since` to a commit changes."""
    changes = project.require_repo().whole.changes(since, commit)
    return [change.path for change in changes if is_a_ci_file(change.path)]
