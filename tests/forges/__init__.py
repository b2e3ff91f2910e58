"""Forges on loopback, for tests: a real Gitea, and a stand-in for GitHub.

Tests use the fixtures `site`, `gitea` and `github`. A script uses `with open_site(kind) as site`.
"""

from contextlib import contextmanager


@contextmanager
def open_site(kind):
    """Start a forge of this kind, and yield a `Site` on it."""
    if kind == "gitea":
        from forges.gitea_server import GiteaServer
        from forges.gitea_site import GiteaSite

        with GiteaServer() as server, GiteaSite(server) as site:
            yield site
    else:
        from forges.github_site import GitHubSite

        with GitHubSite() as site:
            yield site
