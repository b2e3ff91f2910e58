"""The exchange as a project sees it: with its store, its reviewer and its tasks."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from relay.engines.result import Payload
from relay.errors import RelayError
from relay.state.project import Project, Root, find_root, open_project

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
    return named if ":" in named or named.startswith("~") else str(project.main_root / named)
