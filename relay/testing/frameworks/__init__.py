"""One module per test runner, each a `Runner`."""

from relay.documents.manifest import Suite
from relay.testing.frameworks import cargo, command, go, jest, node, pytest, vitest
from relay.testing.frameworks.base import Runner

RUNNERS: dict[str, Runner] = {
    "pytest": pytest,
    "node": node,
    "jest": jest,
    "vitest": vitest,
    "go": go,
    "cargo": cargo,
    "command": command,
}


def runner_for(suite: Suite) -> Runner:
    return RUNNERS[suite.runner or "command"]
