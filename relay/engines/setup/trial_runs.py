"""Run suites and checks during onboarding, in the project as it lies."""

from collections.abc import Sequence
from pathlib import Path

from relay.state.project import Project
from relay.testing import created_files
from relay.testing.job import Job, Order
from relay.testing.results import SuiteResult
from relay.testing.run_suite import run_orders


def try_out(project: Project, orders: Sequence[Order], log_name: str) -> list[SuiteResult]:
    """Run some orders, and return a result for each."""

    def log_path(number: int) -> Path:
        return project.run_state.new_log(f"onboard-{log_name}-{number}.log")

    job = Job(tuple(orders), root=str(project.root), home=str(project.root))
    with created_files.recording(project):
        return run_orders(job, log_path)
