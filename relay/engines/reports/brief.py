"""A short handoff brief, from given facts or from the repository."""

from dataclasses import dataclass
from typing import Any

from relay.documents.brief import build_brief
from relay.engines.result import Payload, Result
from relay.errors import RelayError
from relay.state.project import Project, Root, existing_folder, find_root, open_project
from relay.state.queue import Queue

_COMMITS = 10


@dataclass(frozen=True)
class Brief(Result):
    brief: str
    counts: dict[str, int]


def brief_from_facts(facts: object) -> Payload:
    """handoffgen's result for this input. It reads nothing else."""
    return Payload(build_brief(facts))


def brief(root: Root, *, pull_requests: object = ()) -> Brief:
    """`pull_requests` is what `gh pr list --json number,title,…` printed."""
    project = open_project(root) if find_root(root) else Project(existing_folder(root))
    commits = project.repo.log(f"-{_COMMITS}", "HEAD", "--", ".") if project.repo else []
    queue = Queue(project)
    unfinished = [task for task in project.tasks if queue.status(task) not in ("done", "dropped")]
    facts = {
        "commits": [{"hash": one.id[:7], "subject": one.subject or "(none)"} for one in commits],
        "open_prs": _pull_requests(pull_requests),
        "todos": [
            {"text": _line(task.title) or task.id, "source": task.id, "priority": task.priority}
            for task in unfinished
        ],
        "context": "".join(f"Last handoff: {_line(one.summary)}" for one in project.entries[:1]),
    }
    return Brief(**build_brief(facts))


def _pull_requests(listed: object) -> list[dict[str, Any]]:
    if not isinstance(listed, list | tuple) or not all(
        isinstance(one, dict) and {"number", "title"} <= one.keys() for one in listed
    ):
        raise RelayError(
            "--prs must hold a list of pull requests, each with a number and a title.",
            "Write it with `gh pr list --json number,title,mergeable,reviewDecision,labels`.",
        )
    return [
        {"number": one["number"], "title": _line(str(one["title"])), "blocked": _is_blocked(one)}
        for one in listed
        if one.get("state", "OPEN") == "OPEN"
    ]


def _is_blocked(pr: dict[str, Any]) -> bool:
    states = {str(pr.get(key)) for key in ("mergeable", "mergeStateStatus", "reviewDecision")}
    labels = {
        str(one.get("name")).lower() for one in pr.get("labels") or () if isinstance(one, dict)
    }
    return "blocked" in labels or bool(
        states & {"CONFLICTING", "BLOCKED", "DIRTY", "CHANGES_REQUESTED"}
    )


def _line(text: str) -> str:
    return " ".join(text.split())
