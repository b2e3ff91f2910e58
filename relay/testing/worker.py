"""The detached process that runs a job and records its results. It never commits."""

import os
import signal
import sys
from pathlib import Path

from relay import secrets
from relay.state.project import Project
from relay.testing import created_files, environment
from relay.testing.job import Job, JobFolder
from relay.testing.results import SuiteResult
from relay.testing.run_suite import excerpt, run_orders
from relay.workspace import process, scratch

_LEAST_MEMORY = 2 * 2**30


def main(path: str) -> None:
    # As an exception, so that the tests' process group is killed on the way out.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    folder = JobFolder(Path(path))
    job = folder.read_job()
    if job is None:
        return
    if job.seconds:
        _limit_memory()
    try:
        results = _run(job, folder)
    finally:
        if job.scratch:
            scratch.remove(Path(job.scratch))
    changed = []
    if not job.scratch:
        changed = created_files.take_stock(Project(Path(job.home)), job.dirty)
    folder.write_results(results, changed)


def _limit_memory() -> None:
    """Emptied code may loop and allocate. The tests inherit this limit, and fail at it."""
    if sys.platform != "linux":
        return
    import resource

    quarter = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 4
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if soft == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_DATA, (max(quarter, _LEAST_MEMORY), hard))


def _run(job: Job, folder: JobFolder) -> list[SuiteResult]:
    root, home = Path(job.root), Path(job.home)
    if job.scratch and job.setup:
        failure = environment.run_setup(job.setup, root, home)
        if failure is not None:
            return _all_failed(job, failure)
    return run_orders(job, folder.log_path)


def _all_failed(job: Job, setup: process.Finished) -> list[SuiteResult]:
    """A result for each suite that says why `gate.setup` kept it from running."""
    problem = f"could not run, as gate.setup failed: {setup.problem}"
    output = excerpt(secrets.redact(setup.output))
    return [SuiteResult(order.suite.name, problem=problem, excerpt=output) for order in job.orders]


if __name__ == "__main__":
    main(sys.argv[1])
