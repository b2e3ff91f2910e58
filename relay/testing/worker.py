"""The detached process that runs jobs and records their results. It never commits."""

import json
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from relay import secrets
from relay.state.ports import PORT_VARIABLE
from relay.state.project import Project
from relay.testing import created_files, environment
from relay.testing.job import Job, JobFolder
from relay.testing.results import SuiteResult
from relay.testing.run_suite import excerpt, run_orders
from relay.workspace import files, links, mirror, process, scratch_pool

_LEAST_MEMORY = 2 * 2**30


def main() -> None:
    """Run the job in each folder that a line of the input names, until the input ends."""
    # As an exception, so that the tests' process group is killed on the way out.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    for line in sys.stdin:
        folder = JobFolder(Path(json.loads(line)))
        if (job := folder.read_job()) is None:
            return
        with folder.errors_path.open("wb") as errors:
            os.dup2(errors.fileno(), sys.stderr.fileno())
        os.environ[PORT_VARIABLE] = str(job.port)
        with _limited_memory() if job.seconds else nullcontext():
            _run(job, folder)


def _run(job: Job, folder: JobFolder) -> None:
    if job.scratch:
        folder.write_results(_run_in_scratch_checkout(job, folder), changed=[])
        return
    results = run_orders(job, folder.log_path)
    if job.supplies:  # The tests may have written there.
        folder.write_supplies_fingerprint(mirror.fingerprint(job.supplies))
    folder.write_results(results, created_files.take_stock(Project(Path(job.home)), job.dirty))


@contextmanager
def _limited_memory() -> Iterator[None]:
    """Set a limit that the tests inherit, since emptied code may loop and allocate."""
    if sys.platform != "linux":
        yield
        return
    import resource

    quarter = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 4
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if soft == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_DATA, (max(quarter, _LEAST_MEMORY), hard))
    yield
    resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))


def _run_in_scratch_checkout(job: Job, folder: JobFolder) -> list[SuiteResult]:
    top, root, home = Path(job.scratch), Path(job.root), Path(job.home)
    scratch_pool.take_over(top)
    try:
        for name, command in (("worktree.setup", job.worktree_setup), ("gate.setup", job.setup)):
            if command and (failure := environment.run_setup(command, root, home)):
                return _all_failed(job, name, failure)
        return run_orders(job, folder.log_path)
    finally:
        if job.worktree_teardown:
            environment.run_setup(job.worktree_teardown, root, home)
        for name in job.private_files:  # No copy of `.env` waits in the temporary folder.
            if links.is_inside(top / name, top):
                files.remove_tree(top / name)
        scratch_pool.give_back(top)


def _all_failed(job: Job, name: str, setup: process.Finished) -> list[SuiteResult]:
    """A result for each suite that says why a setup command kept it from running."""
    problem = f"could not run, as {name} failed: {setup.problem}"
    output = excerpt(secrets.redact(setup.output))
    return [SuiteResult(order.suite.name, problem=problem, excerpt=output) for order in job.orders]


if __name__ == "__main__":
    main()
