"""What must not leave the machine before a person has seen it."""

from relay.gate.checks.secrets import paths_with_secrets
from relay.gate.checks.settings import is_a_ci_file
from relay.state.known_secrets import known_secrets
from relay.state.project import Project
from relay.wording import first_few


def why_not_to_push(project: Project, commit: str, *, since: str) -> str:
    """Return why the work from `since` to a commit must stay here; "" if it may be pushed.

    A forge may run a workflow as soon as it is pushed, and give it the repository's secrets.
    """
    if paths := files_with_secrets(project, commit, since=since):
        return f"a commit under it holds a secret: {first_few(paths)}"
    workflows = changes_to_ci(project, commit, since=since)
    return f"it changes CI: {first_few(workflows)}" if workflows else ""


def files_with_secrets(project: Project, commit: str, *, since: str) -> list[str]:
    """Return the files to which an unpushed commit after `since` adds a secret, anywhere."""
    repo = project.require_repo()
    known_elsewhere = [] if since == repo.empty_tree else [since]
    commits = repo.log(commit, "--not", "--remotes", *known_elsewhere, "--")
    paths = paths_with_secrets(repo.whole, commits, known_secrets(project, since))
    return [repo.from_here(path) for path in paths]


def changes_to_ci(project: Project, commit: str, *, since: str) -> list[str]:
    """Return the files of CI that the work from `since` to a commit changes."""
    changes = project.require_repo().whole.changes(since, commit)
    return [change.path for change in changes if is_a_ci_file(change.path)]
