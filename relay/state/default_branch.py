"""Tell which branch is a project's default one, without asking the network."""

from relay.state.project import Project

_USUAL_NAMES = ("main", "master")


def default_branch(project: Project) -> str:
    """Return the default branch or, if nothing says which that is, the current one."""
    return known_default_branch(project) or (project.repo and project.repo.branch()) or "main"


def known_default_branch(project: Project) -> str | None:
    """Return the branch that the manifest or the remote names, or else `main` or `master`."""
    repo, remote = project.repo, _remote_refs(project)
    if project.manifest.default_branch or repo is None:
        return project.manifest.default_branch or None
    # Unlike symbolic-ref, this does not fail where the remote is given as a URL.
    if announced := repo.text("for-each-ref", "--format=%(symref)", f"{remote}HEAD"):
        return announced.removeprefix(remote)
    for place in (remote, "refs/heads/"):
        for name in _USUAL_NAMES:
            if repo.resolve(place + name):
                return name
    # A branch with no commit has no ref yet.
    return next((name for name in _USUAL_NAMES if name == repo.branch()), None)


def default_branch_on_the_remote(project: Project) -> str | None:
    """Return the last commit of the remote's default branch, as last fetched."""
    if project.repo is None or (name := known_default_branch(project)) is None:
        return None
    return project.repo.resolve(_remote_refs(project) + name)


def _remote_refs(project: Project) -> str:
    return f"refs/remotes/{project.manifest.remote}/"
