"""Talk to the forge that hosts a repository: GitHub, Gitea or Forgejo."""

from relay.errors import Refused
from relay.forge.address import parse_remote
from relay.forge.base import Forge, ForgeFailed
from relay.state import layout, remote
from relay.state.project import Project

__all__ = ["Forge", "ForgeFailed", "forge_at", "forge_of"]

_SET_THE_KIND = f'set "forge" to "github" or "gitea" (which covers Forgejo) in {layout.MANIFEST}'


def forge_of(project: Project) -> Forge:
    """Return the forge behind a project's remote."""
    return forge_at(remote.address(project).url, project.manifest.forge)


def forge_at(url: str, kind: str = "") -> Forge:
    """Return the forge behind a git remote's URL, without contacting it.

    `kind` is "github", "gitea", or empty to tell it from the host's name.
    """
    address = parse_remote(url)
    if address is None:
        # The URL is not shown, since there is no telling where a password might be in it.
        raise Refused(
            "The remote is a local path, or a URL that names no owner and repository on a forge.",
            "Point it at the forge with `git remote set-url`. If the host's name does not show "
            f"which forge it is, also {_SET_THE_KIND}.",
        )
    chosen = kind or _kind_of_host(address.host)
    if chosen == "github":
        from relay.forge.github import GitHub

        return GitHub(address)
    if chosen == "gitea":
        from relay.forge.gitea import Gitea

        return Gitea(address)
    raise Refused(
        f'relay knows no forge called "{kind}".'
        if kind
        else f"relay cannot tell which forge runs at {address.host}.",
        f"To say which it is, {_SET_THE_KIND}.",
    )


def _kind_of_host(host: str) -> str:
    """Return the kind of forge that a host's name shows, or an empty string."""
    if host.endswith(".ghe.com") or "github" in host:
        return "github"
    if host == "codeberg.org" or "gitea" in host or "forgejo" in host:
        return "gitea"
    return ""
