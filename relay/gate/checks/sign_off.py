"""Hold a finished task whose acceptance only a person can judge."""

from relay.gate.candidate import Candidate
from relay.gate.receipt import Receipt
from relay.gate.verdict import CheckResult, Hold, subject


def check(candidate: Candidate, receipt: Receipt) -> CheckResult:
    holds = []
    for goal in candidate.goals:
        if goal.sign_off:
            hold = Hold(
                reason=f"{goal.task} awaits your sign-off: {goal.sign_off}",
                paths=candidate.files_of_work,
                disproves=(goal.task,),
                subjects=(subject("sign-off", goal.task, goal.sign_off),),
                kind="sign-off",
            )
            holds.append(hold)
    return CheckResult(holds=tuple(holds))
