"""A job: some suites to run on one tree. Its folder is all that caller and worker share."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from relay.documents.manifest import Suite
from relay.testing.results import SuiteResult
from relay.workspace import files, process


@dataclass(frozen=True)
class Order:
    """A suite to run: all of it, or only some test files."""

    suite: Suite
    only: tuple[str, ...] = ()


@dataclass(frozen=True)
class Job:
    """In a scratch checkout, `scratch` is its top. In place, `dirty` is how the files stood."""

    orders: tuple[Order, ...]
    root: str
    home: str
    scratch: str = ""
    setup: tuple[str, ...] = ()
    dirty: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class JobFolder:
    path: Path

    def write_job(self, job: Job) -> None:
        files.store_state(self.path / "job.json", asdict(job))

    def read_job(self) -> Job | None:
        if (data := files.load_state(self.path / "job.json")) is None:
            return None
        orders = tuple(Order(Suite(**one["suite"]), tuple(one["only"])) for one in data["orders"])
        return Job(**{**data, "orders": orders})

    def write_results(self, results: list[SuiteResult], changed: list[str]) -> None:
        data = {"results": [asdict(result) for result in results], "changed": changed}
        files.store_state(self.results_path, data)

    def read_results(self) -> tuple[list[SuiteResult], list[str]] | None:
        """The results, and the files that changed under the run and so made it void."""
        data: dict[str, Any] | None = files.load_state(self.results_path)
        if data is None:
            return None
        return [SuiteResult.from_json(one) for one in data["results"]], data["changed"]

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
        if self.results_path.exists():
            return None
        # After a reboot the pid may be a stranger's, who must be neither awaited nor killed.
        pid: int | None = files.load_state(self.pid_path)
        started_as = files.load_state(self.path / "identity.json")
        return pid if process.is_running(pid, started_as) else None

    def log_path(self, number: int) -> Path:
        return self.path.parent.parent / "logs" / f"{self.path.name}-{number}.log"
