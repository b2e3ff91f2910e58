"""Let the project's pre-commit hook format the work before the tests run, so they run only once."""

import time

from relay.gate.candidate import Candidate
from relay.gate.checks.secrets import secret_holds
from relay.gate.policy import Policy
from relay.state.deadline import Waiting
from relay.testing import formatters
from relay.workspace import commit, files
from relay.workspace.git_hooks import find_hook, run_hook

# `git commit` runs the hook again. One that takes this long runs twice only if it formats.
SLOW_SECONDS = 5


def run_pre_commit_hook(candidate: Candidate, policy: Policy, waiting: Waiting) -> bool:
    """Run the hook on the work, and return whether it ran and so may have changed files."""
    snapshot, baseline = candidate.snapshot, candidate.baseline
    if baseline is None or not snapshot.taken or not candidate.checkout.manifest.auto_commit:
        return False
    stage = baseline.stage
    hook = find_hook(stage, "pre-commit")
    if hook is None or _is_not_worth_running(candidate):
        return False
    # The hook needs the new files in `.git`, where no secret may go.
    if policy.open_holds(secret_holds(candidate)):
        return False
    waiting.begin("the pre-commit hook")
    stage = stage.keep_objects()
    stage.reset(snapshot.tree)
    started = time.monotonic()
    # Its exit code does not count yet: formatters fail the hook whenever they change a file.
    run_hook(stage, hook, timeout=commit.timeout())
    was_slow = time.monotonic() - started >= SLOW_SECONDS
    formats = candidate.checkout.run_state.commit_hook_formats
    if _has_changed_the_work(candidate):
        formats.write(True)
    elif was_slow and formats.read() is None:
        formats.write(False)
    return True


def formatted_only_in_the_commit(candidate: Candidate) -> bool:
    """Whether a slow hook that was not run beforehand has changed the work, for the first time."""
    was_left_out = candidate.checkout.run_state.commit_hook_formats.read() is False
    return was_left_out and _has_changed_the_work(candidate)


def _has_changed_the_work(candidate: Candidate) -> bool:
    root, snapshot = candidate.checkout.root, candidate.snapshot
    return any(files.fingerprint(root / path) != snapshot.dirty[path] for path in snapshot.taken)


def _is_not_worth_running(candidate: Candidate) -> bool:
    """Whether the hook is slow and has never changed a file, and no check needs it to."""
    checks = candidate.test_settings.manifest.gate.checks
    if any(formatters.call_in(check.command) for check in checks):
        return False
    return candidate.checkout.run_state.commit_hook_formats.read() is False
