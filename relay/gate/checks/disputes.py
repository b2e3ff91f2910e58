"""Hold a branch whose log says that a reviewer has open findings against its work."""

from relay.documents.review_report import ReviewReport
from relay.gate.candidate import Candidate
from relay.gate.receipt import Receipt
from relay.gate.verdict import CheckResult, Hold


def check(candidate: Candidate, receipt: Receipt) -> CheckResult:
    # A session has yet to write its entry, so any that is there is of an earlier finish.
    if candidate.author and not candidate.snapshot.is_merge:
        return CheckResult()
    holds = []
    for goal in candidate.goals:
        entry = candidate.project.finishing_entries.get(goal.task)
        if entry and (report := ReviewReport.of(entry)).stops_the_work:
            reason = f"{goal.task} is {report.objection}"
            holds.append(Hold(reason, paths=candidate.files_of_work, grave=True))
    return CheckResult(holds=tuple(holds))
