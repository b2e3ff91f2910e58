"""Find the suites whose runner no listener reaches, so that their exit code can count.

The gate takes silence for a failure. Only here, before any work, can it be told from one.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from relay.documents.manifest import Suite
from relay.engines.setup.trial_runs import try_out
from relay.state.project import Project
from relay.testing.file_kinds import is_test_file
from relay.testing.frameworks import framework_for
from relay.testing.frameworks.base import Listening
from relay.testing.job import Order
from relay.testing.listing import files_of_tests
from relay.testing.steps import steps_of

# Nothing stands between these and their listener, so they need not be tried.
_A_RUNNER_ITSELF = re.compile(
    r"(\S*/)?(python[\d.]* -m |bundle exec )?"
    r"(pytest|unittest|jest|vitest|mocha|ava|tape?|rspec|node --test|bun test)( |$)"
)
_NO_TEST = "relay::only asks whether it is heard"


def with_unheard_by_exit_code(
    project: Project, files: Sequence[str], suites: Sequence[Suite]
) -> tuple[tuple[Suite, ...], list[str]]:
    """Return the suites, with the runner `command` for each that passes unheard, and notices."""
    fitted, notices = [], []
    for number, suite in enumerate(suites, 1):
        if _is_unheard(project, files, suite, f"listen-{number}"):
            by_exit_code = replace(suite, runner="command")
            (result,) = try_out(project, [Order(by_exit_code)], f"unheard-{number}")
            heard_nothing = f"relay heard no test in the suite `{suite.name}`"
            if result.problem:
                notices.append(
                    f"{heard_nothing}, and it does not pass: {result.problem} (see {result.log}). "
                    "Mend it, and run `relay onboard` again."
                )
            else:
                notices.append(f"{heard_nothing}, though it passes, so only its exit code counts.")
                suite = by_exit_code
        fitted.append(suite)
    return tuple(fitted), notices


def _is_unheard(project: Project, files: Sequence[str], suite: Suite, log_name: str) -> bool:
    """Whether a suite that has tests runs without its listener hearing any runner start."""
    if not isinstance(framework_for(suite), Listening):
        return False
    steps = steps_of(project, suite.command, suite.cwd)
    if steps.is_direct and _A_RUNNER_ITSELF.match(steps.lines[0]):
        return False
    # An empty `__init__.py` in a folder of tests is no test.
    tests = [path for path in files_of_tests(suite, files) if project.loose_text(path).strip()]
    if not tests:
        return False
    # A listener that is reached leaves out what it can, which keeps this short.
    order = Order(suite, only=(max(tests, key=is_test_file),), tests=(_NO_TEST,))
    (result,) = try_out(project, [order], log_name)
    return result.problem_kind == "unheard"
