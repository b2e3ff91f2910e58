"""Work out from where another machine, such as a CI runner, can install this relay."""

import json
import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from relay.documents.git_urls import with_scheme
from relay.errors import RelayError
from relay.workspace import process
from relay.workspace.repo import Repo, open_repo

# The names under which forges offer ssh on port 443.
_SSH_ONLY_HOST = re.compile(r"^(ssh\.(?=github\.com$)|altssh\.)")
_SSH_SECONDS = 5


def relay_source() -> str:
    """Return what to give pip, as `git+URL@COMMIT` with no credential; empty if none is known."""
    record = _installers_record()
    url, from_git = str(record.get("url", "")), record.get("vcs_info", {})
    if url.startswith("file:"):
        from urllib.request import url2pathname

        folder = Path(url2pathname(urlsplit(url).path), record.get("subdirectory", ""))
        try:
            return _of_a_clone(folder, from_git.get("commit_id", "HEAD"))
        except RelayError:  # The clone is damaged, or another user's.
            return ""
    if from_git.get("vcs") != "git":
        return ""
    revision = from_git.get("requested_revision") or from_git.get("commit_id", "")
    return _requirement(_for_a_runner(url), revision, record.get("subdirectory", ""))


def _installers_record() -> dict[str, Any]:
    """Return the origin that pip, pipx and uv record for a package (PEP 610)."""
    from importlib import metadata

    try:
        text = metadata.distribution("relay-protocol").read_text("direct_url.json")
        return dict(json.loads(text or ""))
    except (metadata.PackageNotFoundError, ValueError):
        return {}


def _of_a_clone(folder: Path, installed: str) -> str:
    if not folder.is_dir() or (repo := open_repo(folder)) is None:
        return ""
    for remote in sorted(repo.text("remote").split(), key=lambda name: name != "origin"):
        # The first has `insteadOf` applied, which may expand a short name or lead to a mirror.
        addresses = repo.text("remote", "get-url", remote), repo.config(f"remote.{remote}.url")
        url = _for_a_runner(addresses[0]) or _for_a_runner(addresses[1] or "")
        commit = url and _newest_on_the_remote(repo, remote, installed)
        # An unpacked archive may merely lie inside some other repository.
        if commit and repo.show(commit, "relay/__init__.py") is not None:
            return _requirement(url, commit, repo.prefix.rstrip("/"))
    return ""


def _newest_on_the_remote(repo: Repo, remote: str, installed: str) -> str | None:
    """Return the installed commit if the remote has it, or else the last one before it."""
    # A clone of a single tag has no remote branches, only that tag.
    fetched = repo.config(f"remote.{remote}.fetch") or ""
    tag = re.findall(r":(refs/tags/[^*]+)$", fetched)
    tips = set(repo.refs(f"refs/remotes/{remote}/", *tag).values())
    return repo.ask("merge-base", installed, *sorted(tips)) if tips else None


def _for_a_runner(address: str) -> str:
    """Return a remote's address as one that needs no login or ssh key; empty for a local path."""
    address = with_scheme(address)
    # Not with urlsplit, which would take a password that holds a slash for part of the path.
    parts = re.fullmatch(r"([\w+]+)://(?:.*@)?([\w\[][\w.:\[\]-]*)(/[^?#\s]+).*", address)
    if parts is None:
        return ""
    scheme, host, path = parts.groups()
    if "ssh" in scheme.split("+"):
        host = _SSH_ONLY_HOST.sub("", _behind_the_alias(host.partition(":")[0]))
        return f"https://{host}{path}" if "." in host else ""
    return f"{scheme}://{host}{path}" if scheme in ("https", "http", "git") else ""


def _behind_the_alias(host: str) -> str:
    """Return the host that the user's ssh settings mean by a name. This connects to nothing."""
    settings = process.run(["ssh", "-G", host], Path(os.sep), _SSH_SECONDS)
    named = re.search(r"(?m)^hostname (\S+)", settings.output)
    return named[1] if named else host


def _requirement(url: str, revision: str, folder: str) -> str:
    if not url:
        return ""
    pinned = f"git+{url}@{revision}" if revision else f"git+{url}"
    return f"{pinned}#subdirectory={folder}" if folder else pinned
