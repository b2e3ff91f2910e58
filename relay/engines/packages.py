"""The exchange as a project sees it: with its store, its reviewer and its tasks."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from relay.documents.git_urls import is_git_url
from relay.engines.result import Payload
from relay.errors import Refused, RelayError
from relay.state.project import Project, Root, find_root, open_project
from relay.workspace import files
from relay.workspace.clutter import without_clutter

if TYPE_CHECKING:
    from relay.exchange.checks import Hook
    from relay.exchange.exchange import Exchange

_STORE_FOLDERS = frozenset({"blobs", "packages"})


def exchange_for(
    root: Root, *, verify: "Hook | None" = None, review: "Hook | None" = None
) -> "Exchange":
    from relay.exchange.checks import review_command
    from relay.exchange.exchange import Exchange

    work_dir = os.environ.get("HANDOFF_WORKDIR") or root
    project = open_project(root) if find_root(root) else None
    if project and project.manifest.exchange_review and review is None:
        review = review_command(project.manifest.exchange_review, project.root)
    return Exchange(_store_of(project), work_dir, verify=verify, review=review)


def as_result(data: dict[str, Any]) -> Payload:
    failed = data.get("status") == "rejected" or data.get("verified") is False
    return Payload(data, status="red" if failed else "ok")


def provenance_of(root: Root, task: str | None) -> dict[str, str]:
    """The task that a package came from, and the commit that finished it or else HEAD."""
    if not task:
        return {}
    project = open_project(root)
    task_id = project.task(task).id
    provenance = {"task": task_id}
    if repo := project.repo:
        commits = repo.log("-1", f"--grep=^Relay-Task: {task_id}$") or repo.log("-1")
        if commits:
            provenance["commit"] = commits[0].id
    return provenance


def packages_for(project: Project, terms: Sequence[str]) -> list[str]:
    """Up to three packages that match a task. It never uses the network, and never fails."""
    from relay.exchange.location import open_store

    try:
        store = open_store(_store_of(project))
        if not store.packages.is_dir():
            return []
        from relay.exchange.catalog import consult
        from relay.exchange.search import related

        matches = consult(store, lambda catalog: related(catalog, terms, 3))
    except (RelayError, OSError):
        return []
    return [f"`relay pkg pull {match['id']} --path .` {match['description']}" for match in matches]


def _store_of(project: Project | None) -> str | None:
    """The store that the manifest names; None to use HANDOFF_STORE or the user's own."""
    if project is None:
        return None
    location = project.manifest.exchange_store
    if not location or os.environ.get("HANDOFF_STORE"):
        return None
    # Anything but a URL, a Windows drive or a home folder is relative to the project.
    if ":" not in location and not location.startswith("~"):
        location = str(project.main_root / location)
    if not is_git_url(location):
        _require_a_store(Path(location).expanduser().resolve(), project)
    elif repository := _local_repository(location):
        _require_a_git_store(repository, project)
    return location


def _local_repository(url: str) -> Path | None:
    from urllib.parse import unquote, urlparse

    path = url.removeprefix("git+")
    if path.startswith("file://"):
        path = unquote(urlparse(path).path)
    # git also tries the path with .git added.
    for name in (path, f"{path.rstrip('/')}.git"):
        folder = Path(name).expanduser()
        if folder.exists():
            return folder.resolve()
    return None


def _require_a_git_store(repository: Path, project: Project) -> None:
    """Refuse a local repository that is this project's, or is no package store.

    A push to a path runs the hooks there, and commits on whatever branch is there.
    """
    if _lies_in_checkout(repository, project) or not _is_git_store(repository):
        raise Refused(
            f"exchange.store in the manifest names {repository}, which lies in this repository or "
            "is not a package store.",
            "Correct the manifest. If you trust that repository, name it in HANDOFF_STORE.",
        )


def _lies_in_checkout(path: Path, project: Project) -> bool:
    if checkout := project.checkout:
        return path.is_relative_to(checkout.top) or path.is_relative_to(checkout.main_top)
    return path.is_relative_to(project.root)


def _is_git_store(repository: Path) -> bool:
    """Whether a repository holds a package store, or is still empty."""
    from relay.workspace.git import Git

    if not repository.is_dir():
        return False
    git = Git(repository)
    if not git.text("for-each-ref", "--count=1", "refs/heads"):
        return True
    return _STORE_FOLDERS.issubset(git.fields("ls-tree", "-z", "--name-only", "HEAD"))


def _require_a_store(folder: Path, project: Project) -> None:
    """Refuse a folder outside the project that is neither empty nor a package store.

    A cloned manifest must not be able to aim relay's writes at any folder that it likes.
    """
    if files.relative_inside(project.main_root, folder) is not None:
        return
    names = {path.name for path in without_clutter(folder.glob("*"))}
    is_store = "relay.lock" in names or _STORE_FOLDERS.issubset(names)
    if names and not is_store:
        raise Refused(
            f"exchange.store in the manifest names {folder}, which is not a package store.",
            "Correct the manifest. To make that folder a store, create blobs/ and packages/ in it.",
        )
