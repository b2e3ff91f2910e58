"""What the log and git say about how the work has gone."""

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from relay.documents.log import LogEntry
from relay.documents.markdown import parse_time
from relay.documents.tasks import DONE, Task
from relay.state.project import Project
from relay.state.view import ProjectView
from relay.workspace import files

if TYPE_CHECKING:
    from relay.workspace.repo import Repo, Revision

# The values of a commit's Relay-Gate trailer.
PASSED, APPROVED, SKIPPED, SETUP = "passed", "approved", "skipped", "setup"
# That of the commit with which `relay reject` takes a task's code back.
REVERTED = "reverted"
# The trailer of a commit that has held work for another task to build on: the task and handoff.
HELD_WORK = "Relay-Held-Work"
# How the stamp of a task begins that was already finished in another tool.
IMPORTED = "imported"
_SESSIONS_TO_DIVERGE = 3


def passed_the_gate(commit: "Revision") -> bool:
    """Whether relay made the commit for a handoff whose tests were green."""
    return commit.trailer("Relay-Gate") in (PASSED, APPROVED)


def last_commit_with_gate(repo: "Repo", *values: str) -> "Revision | None":
    """The newest commit whose Relay-Gate trailer has one of these values."""
    pattern = f"--grep=^Relay-Gate: ({'|'.join(values)})$"
    # --grep also matches such a line in a summary, where it is no trailer.
    for commit in repo.log("-5", "--extended-regexp", pattern, "HEAD", "--", "."):
        if commit.trailer("Relay-Gate") in values:
            return commit
    return None


def diverging_sessions(project: Project) -> list[LogEntry]:
    """The last three task sessions, if all ended unfinished and no person has looked since."""
    sessions = list(islice(_task_sessions(project), _SESSIONS_TO_DIVERGE))
    if len(sessions) < _SESSIONS_TO_DIVERGE:
        return []
    last_seen_by_a_person = project.run_state.divergence_approved.read()
    for entry in sessions:
        if (
            entry.outcome in ("done", "rejected")
            or files.digest(entry.identity) == last_seen_by_a_person
        ):
            return []
    return sessions


def done_without_receipt(project: ProjectView) -> list[Task]:
    """Tasks ticked since onboarding for which no log entry carries the gate's evidence."""
    accounted_for: set[str | None] = set(project.manifest.done_before_onboarding)
    accounted_for.update(finished_by_relay_mcp(project))
    for entry in project.entries:
        if entry.outcome == "done" and entry.has_receipt:
            accounted_for.add(entry.task)
    found = []
    for task in (*project.tasks, *project.archived_tasks):
        if (
            task.mark == DONE
            and task.id not in accounted_for
            and not _predates_relay(project, task)
        ):
            found.append(task)
    return found


def finished_by_relay_mcp(project: ProjectView) -> list[str]:
    """The tasks that it logged as done before it, or relay, wrote the first receipt."""
    keys = project.manifest.raw.keys()
    is_relays_manifest = "beforeOnboarding" in keys or keys >= {"language", "installFrom"}
    if is_relays_manifest:
        return []
    finished = []
    for entry in reversed(project.entries):
        if entry.has_receipt:
            break
        if entry.task and entry.outcome == "done":
            finished.append(entry.task)
    return list(dict.fromkeys(finished))


def _task_sessions(project: Project) -> Iterator[LogEntry]:
    """Yield the sessions on tasks, newest first, parsing only as many as are asked for."""
    for log in project.logs:
        for entry in log.about_tasks():
            if entry.is_a_handoff or entry.outcome == "rejected":
                yield entry


def _predates_relay(project: ProjectView, task: Task) -> bool:
    if task.stamp.startswith(IMPORTED):
        return True
    finished, onboarded = parse_time(task.stamp), project.manifest.onboarded_at
    return finished is not None and onboarded is not None and finished.date() < onboarded.date()
