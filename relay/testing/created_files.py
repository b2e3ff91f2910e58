"""Files that tests create in the working tree. They are nobody's work, and stay out of commits."""

from collections.abc import Iterator
from contextlib import contextmanager

from relay.state.location import checkout_name
from relay.state.project import Project
from relay.state.run_state import Record
from relay.testing.job import live_jobs
from relay.workspace import files
from relay.workspace.stage import staging
from relay.workspace.status import Status


@contextmanager
def recording(project: Project) -> Iterator[None]:
    """Record what the tests create within the block, for a run that is not the gate's."""
    before = {}
    if status := _status(project):
        for path in set(status.changed) - among(project, status.untracked):
            before[path] = files.fingerprint(project.root / path)
    yield
    take_stock(project, before)


def take_stock(project: Project, before: dict[str, str]) -> list[str]:
    """After a run in place: record what the tests created, and return what else changed.

    `before` has the fingerprint of each file that was uncommitted when the run began.
    """
    status = _status(project)
    if status is None:
        return []
    created = {}
    changed = []
    for path in {*status.changed, *before}:
        fingerprint = files.fingerprint(project.root / path)
        if path in status.untracked and path not in before:
            created[path] = fingerprint
        elif fingerprint != before.get(path) and not project.is_document(path):
            changed.append(path)
    _record(project).write(created)
    return sorted(changed)


def recorded(project: Project) -> dict[str, str]:
    """The fingerprint of each file that the last run created."""
    return _record(project).read() or {}


def among(project: Project, untracked: frozenset[str]) -> set[str]:
    """Those of some untracked files that a finished or running job created."""
    found = set()
    for path, fingerprint in recorded(project).items():
        # A file that was edited since is somebody's work.
        if path in untracked and files.fingerprint(project.root / path) == fingerprint:
            found.add(path)
    for folder in live_jobs(project.run_state):
        # A running job has no record yet, so all that appeared since it began counts as its own.
        job = folder.read_job()
        if job and job.root == str(project.root):
            found |= untracked - job.dirty.keys()
    return found


def _status(project: Project) -> Status | None:
    if project.repo is None:
        return None
    with staging(project.repo) as stage:
        stage.reveal()
        return stage.status()


def _record(project: Project) -> Record[dict[str, str]]:
    return project.run_state.created_by_tests(checkout_name(project))
