"""What the log and git say about how the work has gone."""

from itertools import islice
from typing import TYPE_CHECKING

from relay.documents.log import Entry
from relay.documents.markdown import parse_time
from relay.documents.tasks import DONE, Task
from relay.state.project import Project
from relay.state.view import ProjectView
from relay.workspace import files

if TYPE_CHECKING:
    from relay.workspace.repo import Repo, Revision

# The values of a commit's Relay-Gate trailer.
PASSED, APPROVED, SKIPPED, SETUP = "passed", "approved", "skipped", "setup"
IMPORTED = "imported"


def passed_the_gate(commit: "Revision") -> bool:
    """Whether relay made the commit for a handoff whose tests were green."""
    return commit.trailer("Relay-Gate") in (PASSED, APPROVED)


def last_commit_with_gate(repo: "Repo", *values: str) -> "Revision | None":
    pattern = f"--grep=^Relay-Gate: ({'|'.join(values)})$"
    found = repo.log("-5", "--extended-regexp", pattern, "HEAD", "--", ".")
    return next((one for one in found if one.trailer("Relay-Gate") in values), None)


def diverging_sessions(project: Project) -> list[Entry]:
    """The last three task sessions, if all ended unfinished and no person has looked since."""
    entries = (entry for log in project.logs for entry in log.lazily())
    last = list(islice((entry for entry in entries if entry.task and not entry.is_reopening), 3))
    if len(last) < 3 or any(entry.outcome == "done" for entry in last):
        return []
    approved = project.run_state.divergence_approved.read()
    return [] if approved in [files.digest(entry.identity) for entry in last] else last


def done_without_receipt(project: ProjectView) -> list[Task]:
    """Tasks ticked since onboarding for which no log entry carries the gate's evidence."""
    manifest = project.manifest
    vouched = {e.task for e in project.entries if e.outcome == "done" and e.has_receipt}
    vouched.update(manifest.done_before_onboarding)

    def is_exempt(task: Task) -> bool:
        stamped, onboarded = parse_time(task.stamp), manifest.onboarded_at
        earlier = stamped and onboarded and stamped.date() < onboarded.date()
        return bool(earlier) or task.stamp.startswith(IMPORTED)

    tasks = (*project.tasks, *project.archived_tasks)
    return [t for t in tasks if t.mark == DONE and t.id not in vouched and not is_exempt(t)]
