"""What this clone has seen of its slow steps. It decides their order, and never a verdict."""

from relay.state.project import Project
from relay.state.run_state import Record


def suite_seconds(project: Project) -> Record[float]:
    """How long all the suites took in their last run."""
    return Record(project.run_state, "suite-seconds", float)


def suites_that_run_whole(project: Project) -> Record[list[str]]:
    """The suites that ran other test files than those which they were asked for."""
    return Record(project.run_state, "suites-that-run-whole", list[str])


def commit_hook_formats(project: Project) -> Record[bool]:
    """True once the pre-commit hook has changed a file; False if it is slow and never has."""
    return Record(project.run_state, "commit-hook-formats", bool)
