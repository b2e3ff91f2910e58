"""Tell which branch is a project's default one, without asking the network."""

from relay.state.project import Project


def default_branch(project: Project) -> str:
    """Return the manifest's, or the remote's, or else `main`, `master` or the current branch."""
    repo, remote = project.repo, f"refs/remotes/{project.manifest.remote}/"
    if project.manifest.default_branch or repo is None:
        return project.manifest.default_branch or "main"
    if announced := repo.text("for-each-ref", "--format=%(symref)", f"{remote}HEAD"):
        return announced.removeprefix(remote)
    for place in (remote, "refs/heads/"):
        for name in ("main", "master"):
            if repo.resolve(place + name):
                return name
    return repo.branch() or "main"
