"""Let the project's pre-commit hook format the work before the tests run, so they run only once."""

from relay.gate.candidate import Candidate
from relay.gate.checks.secrets import secret_holds
from relay.gate.policy import Policy
from relay.state.deadline import Waiting
from relay.workspace import commit
from relay.workspace.git_hooks import find_hook, run_hook


def run_pre_commit_hook(candidate: Candidate, policy: Policy, waiting: Waiting) -> bool:
    """Return whether it ran, and so may have changed files."""
    snapshot, baseline = candidate.snapshot, candidate.baseline
    if baseline is None or not snapshot.taken or not candidate.checkout.manifest.auto_commit:
        return False
    stage = baseline.stage
    hook = find_hook(stage, "pre-commit")
    if hook is None:
        return False
    # The hook needs the new files in `.git`, where no secret may go.
    if policy.open_holds(secret_holds(candidate)):
        return False
    waiting.begin("the pre-commit hook")
    stage = stage.keep_objects()
    stage.reset(snapshot.tree)
    # Its exit code does not count yet: formatters fail the hook whenever they change a file.
    run_hook(stage, hook, timeout=commit.timeout())
    return True
