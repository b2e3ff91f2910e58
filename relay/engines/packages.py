"""The exchange as a project sees it: with its store, its reviewer and its tasks."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from relay.engines.result import Payload
from relay.errors import Refused, RelayError
from relay.state.project import Project, Root, find_root, open_project
from relay.workspace import files

if TYPE_CHECKING:
    from relay.exchange.checks import Hook
    from relay.exchange.exchange import Exchange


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
    id, repo = project.task(task).id, project.repo
    commits = (repo.log("-1", f"--grep=^Relay-Task: {id}$") or repo.log("-1")) if repo else []
    return {"task": id, **({"commit": commits[0].id} if commits else {})}


def packages_for(project: Project, terms: Sequence[str]) -> list[str]:
    """Up to three packages that match a task. It never uses the network, and never fails."""
    from relay.exchange.location import open_store

    with suppress(RelayError, OSError):
        if (store := open_store(_store_of(project))).packages.is_dir():
            from relay.exchange.catalog import consult
            from relay.exchange.search import related

            found = consult(store, lambda catalog: related(catalog, terms, 3))
            return [f"`relay pkg pull {one['id']} --path .` {one['description']}" for one in found]
    return []


def _store_of(project: Project | None) -> str | None:
    named = project.manifest.exchange_store if project else ""
    if not project or not named or os.environ.get("HANDOFF_STORE"):
        return None
    from relay.exchange.git_store import is_git_url

    is_as_written = ":" in named or named.startswith("~")
    location = named if is_as_written else str(project.main_root / named)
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
    candidates = (Path(name).expanduser() for name in (path, f"{path.rstrip('/')}.git"))
    return next((folder.resolve() for folder in candidates if folder.exists()), None)


def _require_a_git_store(repository: Path, project: Project) -> None:
    """A push to a path runs the hooks there, and commits on whatever branch is there."""
    from relay.workspace.git import Git

    checkout = project.checkout
    tops = (checkout.top, checkout.main_top) if checkout else (project.root,)
    if repository.is_dir() and not any(map(repository.is_relative_to, tops)):
        git = Git(repository)
        if not git.text("for-each-ref", "--count=1", "refs/heads"):
            return
        if {"blobs", "packages"} <= set(git.fields("ls-tree", "-z", "--name-only", "HEAD")):
            return
    raise Refused(
        f"exchange.store in the manifest names {repository}, which lies in this repository or is "
        "not a package store.",
        "Correct the manifest. If you trust that repository, name it in HANDOFF_STORE.",
    )


def _require_a_store(folder: Path, project: Project) -> None:
    """A cloned manifest must not be able to aim relay's writes at any folder that it likes."""
    if files.relative_inside(project.main_root, folder) is not None:
        return
    names = {path.name for path in folder.glob("*")}
    if names and "relay.lock" not in names and not names >= {"blobs", "packages"}:
        raise Refused(
            f"exchange.store in the manifest names {folder}, which is not a package store.",
            "Correct the manifest. To make that folder a store, create blobs/ and packages/ in it.",
        )
