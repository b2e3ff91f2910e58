"""Hold a handoff that would commit another task's held or rejected work along with its own."""

from relay.gate.candidate import Candidate
from relay.gate.receipt import Receipt
from relay.gate.verdict import CheckResult, Hold
from relay.state.uncleared_work import of_other_tasks
from relay.wording import first_few


def check(candidate: Candidate, receipt: Receipt) -> CheckResult:
    own_task = None
    if candidate.goals:
        own_task = candidate.goals[0].task
    elif candidate.author and candidate.author.claim:
        own_task = candidate.author.claim.task
    owners = of_other_tasks(candidate.checkout, own_task)
    paths = tuple(path for path in candidate.snapshot.taken if path in owners)
    if not paths:
        return CheckResult()
    tasks = first_few(sorted({owners[path] for path in paths}))
    reason = f"{first_few(paths)} still had held or rejected work of {tasks}"
    return CheckResult(holds=(Hold(reason=reason, paths=paths, grave=True),))
