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
    if secret := why_it_is_secret(project, commit, since=since):
        return secret
    workflows = changes_to_ci(project, commit, since=since)
    return f"it changes CI: {first_few(workflows)}" if workflows else ""


def why_it_is_secret(project: Project, commit: str, *, since: str) -> str:
    """Return why the work may not leave the machine even as a parcel; "" if it may."""
    repo = project.require_repo()
    known_elsewhere = [] if since == repo.empty_tree else [since]
    commits = repo.log(commit, "--not", "--remotes", *known_elsewhere, "--")
    if paths := paths_with_secrets(repo, commits, known_secrets(project, since)):
        return f"a commit under it holds a secret: {first_few(paths)}"
    return ""


def changes_to_ci(project: Project, commit: str, *, since: str) -> list[str]:
    """Return the files of CI that the work from `since` to a commit changes."""
    changes = project.require_repo().whole.changes(since, commit)
    return [change.path for change in changes if is_a_ci_file(change.path)]
