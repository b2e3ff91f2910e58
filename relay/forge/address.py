"""Work out from a git remote's URL where a repository is on the web."""

from typing import NamedTuple
from urllib.parse import urlsplit

from relay.documents.git_urls import with_scheme

_SSH_SCHEMES = ("ssh", "git+ssh", "ssh+git", "git")
_OTHER_NAMES = {"ssh.github.com": "github.com", "www.github.com": "github.com"}
_DEFAULT_PORTS = {"http": 80, "https": 443}


class Address(NamedTuple):
    """A repository's place on a forge. It holds no user name or password."""

    host: str
    # The forge's front page, with any port and sub-path: `https://example.com:3000/git`.
    site: str
    owner: str
    name: str

    @property
    def repository(self) -> str:
        return f"{self.owner}/{self.name}"


def parse_remote(url: str) -> Address | None:
    """Return the address that a remote's URL names, or None if it names none on a forge."""
    try:
        parts = urlsplit(with_scheme(url.strip()))
        scheme, host, port = parts.scheme, parts.hostname, parts.port
    except ValueError:
        return None
    if scheme in _SSH_SCHEMES:
        scheme, port = "https", None  # The port of SSH says nothing about the web's.
    folders = [one for one in parts.path.split("/") if one]
    # An `@` in the path ends a password that has a slash in it.
    if scheme not in _DEFAULT_PORTS or not host or len(folders) < 2 or "@" in parts.path:
        return None
    host = _OTHER_NAMES.get(host, host)
    *sub_path, owner, name = folders
    server = f"[{host}]" if ":" in host else host
    if port not in (None, _DEFAULT_PORTS[scheme]):
        server += f":{port}"
    site = "/".join([f"{scheme}://{server}", *sub_path])
    return Address(host, site, owner, name.removesuffix(".git"))
