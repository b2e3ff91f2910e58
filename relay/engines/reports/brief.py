"""A short handoff brief, from given facts or from the repository."""

from dataclasses import dataclass
from typing import Any

from relay.documents.brief import build_brief
from relay.engines.result import Payload, Result
from relay.errors import RelayError
from relay.lifecycle.queue import Queue
from relay.state.project import Project, Root, existing_folder, find_root, open_project

_COMMITS = 10
# As `gh pr list --json` names them.
_STATE_KEYS = ("mergeable", "mergeStateStatus", "reviewDecision")
_BLOCKING_STATES = ("CONFLICTING", "BLOCKED", "DIRTY", "CHANGES_REQUESTED")


@dataclass(frozen=True)
class Brief(Result):
    brief: str
    counts: dict[str, int]


def brief_from_facts(facts: object) -> Payload:
    """handoffgen's result for this input. It reads nothing else."""
    return Payload(build_brief(facts))


def brief(root: Root, *, pull_requests: object = ()) -> Brief:
    """Return a brief of the repository, with the `pull_requests` that `gh pr list --json` gave."""
    # It works in any folder, with or without relay.
    project = open_project(root) if find_root(root) else Project(existing_folder(root))
    context = ""
    if project.entries:
        context = f"Last handoff: {_line(project.entries[0].summary)}"
    facts = {
        "commits": _commits(project),
        "open_prs": _pull_requests(pull_requests),
        "todos": _unfinished_tasks(project),
        "context": context,
    }
    return Brief(**build_brief(facts))


def _commits(project: Project) -> list[dict[str, str]]:
    if project.repo is None:
        return []
    commits = project.repo.log(f"-{_COMMITS}", "HEAD", "--", ".")
    return [{"hash": commit.id[:7], "subject": commit.subject or "(none)"} for commit in commits]


def _unfinished_tasks(project: Project) -> list[dict[str, str]]:
    queue, todos = Queue(project), []
    for task in project.tasks:
        if queue.facts(task).status not in ("done", "dropped"):
            text = _line(task.title) or task.id
            todos.append({"text": text, "source": task.id, "priority": task.priority})
    return todos


def _pull_requests(listed: object) -> list[dict[str, Any]]:
    if not isinstance(listed, list | tuple) or not all(map(_is_a_pull_request, listed)):
        raise RelayError(
            "--prs must hold a list of pull requests, each with a number and a title.",
            "Write it with `gh pr list --json number,title,mergeable,reviewDecision,labels`.",
        )
    still_open = []
    for pr in listed:
        if pr.get("state", "OPEN") == "OPEN":
            title = _line(str(pr["title"]))
            still_open.append({"number": pr["number"], "title": title, "blocked": _is_blocked(pr)})
    return still_open


def _is_a_pull_request(item: object) -> bool:
    return isinstance(item, dict) and "number" in item and "title" in item


def _is_blocked(pr: dict[str, Any]) -> bool:
    for label in pr.get("labels") or ():
        if isinstance(label, dict) and str(label.get("name")).lower() == "blocked":
            return True
    return any(str(pr.get(key)) in _BLOCKING_STATES for key in _STATE_KEYS)


def _line(text: str) -> str:
    return " ".join(text.split())
