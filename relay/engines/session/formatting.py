"""Let the project's pre-commit hook format the work before the tests run, so they run only once."""

import time

from relay.gate import timings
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
    record = timings.commit_hook_formats(candidate.checkout)
    if not _has_formatted(candidate) and was_slow and record.read() is None:
        record.write(False)
    return True


def formatted_only_in_the_commit(candidate: Candidate) -> bool:
    """Whether a slow hook that was not run beforehand has changed the work, for the first time."""
    was_left_out = timings.commit_hook_formats(candidate.checkout).read() is False
    return was_left_out and _has_formatted(candidate)


def _has_formatted(candidate: Candidate) -> bool:
    """Whether the hook, which has just run, changed the work. If so, remember that it formats."""
    checkout, snapshot = candidate.checkout, candidate.snapshot
    if all(files.fingerprint(checkout.root / one) == snapshot.dirty[one] for one in snapshot.taken):
        return False
    timings.commit_hook_formats(checkout).write(True)
    return True


def _is_not_worth_running(candidate: Candidate) -> bool:
    """Whether the hook is slow and has never changed a file, and no check needs it to."""
    checks = candidate.test_settings.manifest.gate.checks
    if any(formatters.call_in(check.command) for check in checks):
        return False
    return timings.commit_hook_formats(candidate.checkout).read() is False
