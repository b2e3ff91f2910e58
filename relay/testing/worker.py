"""The detached process that runs a job and records its results. It never commits."""

import signal
import sys
from pathlib import Path

from relay import secrets
from relay.state.project import Project
from relay.testing import created_files, environment
from relay.testing.job import Job, JobFolder
from relay.testing.results import SuiteResult
from relay.testing.run_suite import excerpt, run_suite
from relay.workspace import scratch


def main(path: str) -> None:
    # As an exception, so that the tests' process group is killed on the way out.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    folder = JobFolder(Path(path))
    if (job := folder.read_job()) is None:
        return
    try:
        results = _set_up(job) or [
            run_suite(one.suite, one.only, Path(job.root), Path(job.home), folder.log_path(number))
            for number, one in enumerate(job.orders, 1)
        ]
    finally:
        if job.scratch:
            scratch.remove(Path(job.scratch))
    changed = [] if job.scratch else created_files.take_stock(Project(Path(job.home)), job.dirty)
    folder.write_results(results, changed)


def _set_up(job: Job) -> list[SuiteResult]:
    """Run `gate.setup` in a scratch checkout. If it fails, so does every suite."""
    if not job.scratch or not job.setup:
        return []
    if (failed := environment.run_setup(job.setup, Path(job.root), Path(job.home))) is None:
        return []
    problem = f"could not run, as gate.setup failed: {failed.problem}"
    output = excerpt(secrets.redact(failed.output))
    return [SuiteResult(one.suite.name, problem=problem, excerpt=output) for one in job.orders]


if __name__ == "__main__":
    main(sys.argv[1])
