"""`relay review`: one list of what awaits a person, and of what was handed over."""

from dataclasses import dataclass

from relay.documents.log import LogEntry
from relay.engines import arguments
from relay.engines.history.branch_logs import BranchLogs
from relay.engines.result import Result
from relay.engines.review.changes import with_changes
from relay.engines.review.items import (
    Item,
    awaiting_a_person,
    finished_later,
    handed_over,
    handed_over_on_any_branch,
    in_progress,
    left_for_a_person,
    mark_of,
    superseded,
    unseen,
    weakness,
)
from relay.engines.tasks.criteria import CriterionProgress, criteria_progress, stale_links
from relay.engines.tasks.shared_tasks import with_shared_tasks
from relay.engines.tasks.views import TaskView
from relay.errors import RelayError
from relay.lifecycle.queue import Queue
from relay.state import shared_claims
from relay.state.default_branch import default_branch
from relay.state.edit import editing
from relay.state.project import Project, Root, open_project


@dataclass(frozen=True)
class Reviewed(Result):
    """The items for a person, or all those of one `task`. `total` counts them before the limit."""

    items: tuple[Item, ...]
    total: int
    criteria: tuple[CriterionProgress, ...] = ()
    task: TaskView | None = None
    format: str = "text"


def review(
    root: Root,
    task: str | None = None,
    *,
    since: str | None = None,
    seen: bool = False,
    format: str = "text",
    limit: int | None = None,
) -> Reviewed:
    """List what awaits a person, then up to `limit` handoffs. With `seen`, mark those as read."""
    arguments.choice("The format", format, ("text", "pr"))
    project = open_project(root)
    notices = shared_claims.refresh(project)
    project = with_shared_tasks(project)
    queue = Queue(project)
    view = TaskView.of(project.task(task), queue) if task else None
    entries = _entries(project, view, since, format)
    if view:
        awaiting = [one for one in left_for_a_person(queue) if one.item.task == view.id]
    else:
        awaiting = [] if format == "pr" else awaiting_a_person(queue)
    shown_already = {one.entry for one in awaiting}
    others = [entry for entry in entries if entry not in shown_already]
    fallen = superseded(project)
    if view:
        begun = in_progress(queue, [view.id])
        earlier = handed_over_on_any_branch(queue, BranchLogs(project), others, fallen)
        found = [*awaiting, *begun, *earlier]
    else:
        fallen.update(finished_later(project))
        others.sort(key=lambda entry: (entry in fallen, weakness(entry)))
        found = [*awaiting, *handed_over(queue, others[: limit or None], fallen)]
    items = with_changes(project, found, wants_diff=lambda _: bool(view) and format == "text")
    if seen:
        mark_as_seen(project, entries)
        notices.append(
            f"Marked as seen in this clone: {len(entries):,}. What awaits you stays in the list."
        )
    return Reviewed(
        items=tuple(items),
        total=len(awaiting) + len(others),
        criteria=() if view else tuple(criteria_progress(project)),
        task=view,
        format=format,
        notices=(*notices, *(() if view or format == "pr" else stale_links(project))),
    )


def _entries(
    project: Project, task: TaskView | None, since: str | None, format: str
) -> list[LogEntry]:
    if task:
        return BranchLogs(project).entries_about(task.id)
    if since is None and format == "pr":
        since = _ref_of_the_default_branch(project)
    if since is None:
        return unseen(project)
    if (commit := project.require_repo().resolve(since)) is None:
        raise RelayError(f"git knows no commit {since[:80]!r}.", "Give --since a branch or commit.")
    known = {entry.name for entry in project.at(commit).entries}
    return [entry for entry in project.entries if entry.is_a_handoff and entry.name not in known]


def _ref_of_the_default_branch(project: Project) -> str:
    repo, name = project.require_repo(), default_branch(project)
    refs = (f"refs/remotes/{project.manifest.remote}/{name}", f"refs/heads/{name}")
    if ref := next(filter(repo.resolve, refs), None):
        return ref
    raise RelayError(f"This clone has no branch {name}.", "Name the base branch with --since.")


def mark_as_seen(project: Project, entries: list[LogEntry]) -> None:
    with editing(project) as edit:
        record = edit.run_state.reviewed
        edit.store(record, sorted({*(record.read() or ()), *map(mark_of, entries)}))
