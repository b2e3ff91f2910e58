"""Under `relay run`, hold work that has taken in a stash entry from another checkout.

The stash is shared, so an agent's `git stash pop` can bring the user's unfinished idea.
"""

from relay.gate.candidate import Candidate
from relay.gate.receipt import Receipt
from relay.gate.verdict import CheckResult, Hold, subject
from relay.state.layout import BRANCH
from relay.workspace.repo import Repo
from relay.workspace.stash import changes_of, is_applied, stash_entries


def check(candidate: Candidate, receipt: Receipt) -> CheckResult:
    baseline, checkout = candidate.baseline, candidate.checkout.checkout
    if baseline is None or checkout is None or candidate.snapshot.is_merge:
        return CheckResult()
    task = checkout.branch.removeprefix(BRANCH)
    if not checkout.is_linked or not candidate.checkout.run_state.attempts(task).exists():
        return CheckResult()
    repo, prefix = Repo(checkout.top, checkout, env=baseline.stage.env), baseline.stage.prefix
    changes = {prefix + change.path: change for change in baseline.changes}

    def versions_of(path: str) -> tuple[bytes, bytes]:
        return repo.versions(changes[path]) if path in changes else (b"", b"")

    holds = []
    for entry in stash_entries(repo):
        paths = [changes[one.path].path for one in changes_of(repo, entry) if one.path in changes]
        if paths and entry.branch != checkout.branch and is_applied(repo, entry, versions_of):
            reason = (
                f"The work contains a stash entry that is not this task's ({entry.message[:80]})"
            )
            subjects = (subject("stash", entry.commit),)
            holds.append(Hold(reason=reason, paths=tuple(paths), grave=True, subjects=subjects))
    return CheckResult(holds=tuple(holds))
