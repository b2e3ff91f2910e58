"""Hold a run's work that reaches outside a project in a subfolder, where no other check looks."""

from relay.gate.candidate import Candidate
from relay.gate.receipt import Receipt
from relay.gate.verdict import CheckResult, Hold, subject
from relay.wording import first_few


def check(candidate: Candidate, receipt: Receipt) -> CheckResult:
    baseline, snapshot = candidate.baseline, candidate.snapshot
    # Elsewhere, such changes may well be other people's.
    is_a_runs_handoff = candidate.is_unattended and not snapshot.is_merge
    if not is_a_runs_handoff or baseline is None or not baseline.stage.prefix:
        return CheckResult()
    repo = candidate.checkout.require_repo()
    committed = repo.changes_outside(baseline.commit, "HEAD")
    status = repo.whole.status()
    edited = [path for path in status.changed if path not in status.untracked]
    left_out = [path for path in edited if not path.startswith(repo.prefix)]
    holds = []
    if committed:
        paths = first_few([change.path for change in committed], 10)
        reason = f"It commits changes outside {repo.prefix}, which relay has not checked: {paths}"
        subjects = tuple(subject(change.path, change.new_blob) for change in committed)
        holds.append(Hold(reason, subjects=subjects, grave=True))
    if left_out:
        paths = first_few(left_out, 10)
        reason = f"It edits files outside {repo.prefix}, which relay will not commit: {paths}"
        holds.append(Hold(reason, grave=True))
    return CheckResult(holds=tuple(holds))
