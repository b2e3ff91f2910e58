"""Files that tests create in the working tree. They are nobody's work, and stay out of commits."""

from relay.state.project import Project
from relay.state.run_state import Record
from relay.state.work import work_name
from relay.testing.job import JobFolder
from relay.workspace import files
from relay.workspace.stage import staging


def take_stock(project: Project, before: dict[str, str]) -> list[str]:
    """After a run in place: record what the tests created, and return what else changed."""
    if project.repo is None:
        return []
    with staging(project.repo) as stage:
        stage.reveal()
        status = stage.status()
    created = status.untracked - before.keys()
    now = {path: files.fingerprint(project.root / path) for path in {*status.changed, *before}}
    _record(project).write({path: now[path] for path in created})
    changed = [path for path in now if path not in created and now[path] != before.get(path)]
    return sorted(path for path in changed if not project.is_document(path))


def recorded(project: Project) -> dict[str, str]:
    """The fingerprint of each file that the last run created."""
    return _record(project).read() or {}


def among(project: Project, untracked: frozenset[str]) -> set[str]:
    """Those of some untracked files that a finished or running job created."""
    found = {
        path
        for path, fingerprint in recorded(project).items()
        if path in untracked and files.fingerprint(project.root / path) == fingerprint
    }
    for folder in map(JobFolder, project.run_state.jobs_folder.glob("*/")):
        job = folder.read_job() if folder.live_worker() else None
        if job and job.root == str(project.root):
            found |= untracked - job.dirty.keys()
    return found


def _record(project: Project) -> Record[dict[str, str]]:
    return project.run_state.created_by_tests(work_name(project, None))
