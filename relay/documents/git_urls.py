"""The ways in which git lets a repository's address be written."""

import re

# git's short form of an ssh address: [user@]host:path. One letter would be a Windows drive.
_SHORT_SSH = re.compile(r"(?:[^/]*@)?(?P<host>[\w.-]{2,}):(?!//)(?P<path>[^@]+)")


def is_git_url(location: str) -> bool:
    """Whether a location has a scheme, has the form user@host:path, or ends in .git."""
    return bool(re.search(r"^[\w+]+://|^[\w.-]+@[\w.-]+:|\.git/?$", location))


def with_scheme(address: str) -> str:
    """Return `user@host:path` as `ssh://host/path`, and any other address as it is."""
    if short := _SHORT_SSH.fullmatch(address):
        return f"ssh://{short['host']}/{short['path'].lstrip('/')}"
    return address
