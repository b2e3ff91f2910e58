"""A job: some suites to run on one tree. Its folder is all that caller and worker share."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from relay.documents.manifest import Suite
from relay.state import typed_json
from relay.state.run_state import RunState
from relay.testing.results import SuiteResult
from relay.workspace import files, process

T = TypeVar("T")


@dataclass(frozen=True)
class Order:
    """A suite to run: all of it, or only some test files.

    With `by_name`, those files are run even if the suite would leave them out. A runner that can
    runs only the `tests` with these ids, and with `stop_early` only up to the first failure.
    """

    suite: Suite
    only: tuple[str, ...] = ()
    by_name: bool = False
    tests: tuple[str, ...] = ()
    stop_early: bool = False


@dataclass(frozen=True)
class Job:
    """What a worker is to run, and where.

    `root` is the code under test, and `home` the project that it belongs to. `seed` fixes the order
    of shuffled tests. With `tests_only`, the command's linters and coverage thresholds are left out
    where possible.
    """

    orders: tuple[Order, ...]
    root: str
    home: str
    port: int = 0
    # In a scratch checkout: its top, the copies to delete afterwards, and the manifest's commands.
    scratch: str = ""
    private_files: tuple[str, ...] = ()
    setup: tuple[str, ...] = ()
    worktree_setup: tuple[str, ...] = ()
    worktree_teardown: tuple[str, ...] = ()
    # In place: the fingerprint of each uncommitted file, and the paths of packages and `.env`.
    dirty: dict[str, str] = field(default_factory=dict)
    supplies: tuple[str, ...] = ()
    seed: int = 0
    tests_only: bool = False
    # The time that all orders have together, beside each suite's own limit.
    seconds: float | None = None


@dataclass(frozen=True)
class _StoredResults:
    """The content of results.json."""

    results: list[SuiteResult]
    changed: list[str]


@dataclass(frozen=True)
class JobFolder:
    """The folder in which a caller leaves a job, and its worker the results."""

    path: Path

    def write_job(self, job: Job, supplies_fingerprint: str) -> None:
        files.store_state(self.path / "job.json", typed_json.to_json(job))
        self.write_supplies_fingerprint(supplies_fingerprint)

    def write_supplies_fingerprint(self, fingerprint: str) -> None:
        files.store_state(self.path / "supplies.json", fingerprint)

    @property
    def supplies_fingerprint(self) -> str | None:
        """The fingerprint of the packages and `.env` files with which the tests ran."""
        fingerprint: str | None = files.load_state(self.path / "supplies.json")
        return fingerprint

    def note_what_it_judges(self, work: str, code_tree: str) -> None:
        files.store_state(self.path / "judges.json", [work, code_tree])

    def judges_another_version(self, work: str, code_tree: str) -> bool:
        """Whether the job was started for the same piece of work, when its code was different."""
        judged_work, judged_tree = files.load_state(self.path / "judges.json") or ("", "")
        return bool(work) and judged_work == work and judged_tree != code_tree

    def note_company(self, others: "list[JobFolder]") -> None:
        """Record that this job and some others run at the same time."""
        for folder in (self, *others) if others else ():
            with suppress(FileNotFoundError):  # Its caller has just deleted it.
                (folder.path / "had-company").touch()

    @property
    def had_company(self) -> bool:
        return (self.path / "had-company").exists()

    def mark_as_alone(self) -> None:
        """Record that this is the second run, which was made to rule other jobs out."""
        (self.path / "alone").touch()

    @property
    def was_alone(self) -> bool:
        return (self.path / "alone").exists() and not self.had_company

    def discard_results(self) -> None:
        """Forget a run that has ended, so that the job starts anew."""
        if self.results_path.exists():
            for name in ("pid.json", "had-company", "alone", "results.json"):
                (self.path / name).unlink(missing_ok=True)

    def read_job(self) -> Job | None:
        return _read_as(Job, files.load_state(self.path / "job.json"))

    def write_results(self, results: list[SuiteResult], changed: list[str]) -> None:
        stored = _StoredResults(results=results, changed=changed)
        files.store_state(self.results_path, typed_json.to_json(stored))

    def read_results(self) -> tuple[list[SuiteResult], list[str]] | None:
        """The results, and the files that changed under the run and so made it void."""
        stored = _read_as(_StoredResults, files.load_state(self.results_path))
        if stored is None:
            return None
        return stored.results, stored.changed

    @property
    def results_path(self) -> Path:
        return self.path / "results.json"

    @property
    def pid_path(self) -> Path:
        return self.path / "pid.json"

    @property
    def errors_path(self) -> Path:
        return self.path / "errors.txt"

    def record_worker(self, pid: int) -> None:
        files.store_state(self.path / "identity.json", process.identity(pid))
        files.store_state(self.pid_path, pid)

    def live_worker(self) -> int | None:
        """The pid of the worker, while it is still at work."""
        if self.results_path.exists():
            return None
        # After a reboot the pid may be a stranger's, who must be neither awaited nor killed.
        pid: int | None = files.load_state(self.pid_path)
        started_as = files.load_state(self.path / "identity.json")
        if process.is_running(pid, started_as):
            return pid
        return None

    def stop_worker(self) -> None:
        if worker := self.live_worker():
            process.kill_group(worker, gently=True)

    def log_path(self, number: int) -> Path:
        return self.path.parent.parent / "logs" / f"{self.path.name}-{number}.log"


def live_jobs(run_state: RunState) -> list[JobFolder]:
    """The jobs of this clone whose workers are still at work."""
    return [one for one in map(JobFolder, run_state.jobs_folder.glob("*/")) if one.live_worker()]


def _read_as(kind: type[T], data: Any) -> T | None:
    """Read all of a value, or return None. A dropped item could be the one failed test."""
    try:
        value: T = typed_json.from_json(kind, data, strict=True)
    except typed_json.WrongShape:
        return None
    return value
