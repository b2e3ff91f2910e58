"""Say whether the tests show the work, and hold source that is bent to please them."""

from dataclasses import replace

from relay.gate.candidate import Candidate
from relay.gate.proof.bent_source import signs_of_bending
from relay.gate.proof.grading import grade
from relay.gate.proof.sign import Sign
from relay.gate.proof.work import WorkParts
from relay.gate.receipt import Proof, Receipt
from relay.gate.verdict import CheckResult, Failure, Hold, subject

_MOST_SIGNS_HELD = 20
_WAY_OUT = (
    'If no test can show this work, repeat the command with --unproved "why", and a person will '
    "be asked."
)


def check(candidate: Candidate, receipt: Receipt) -> CheckResult:
    if candidate.has_nothing_to_test:
        return CheckResult()
    setting = _setting(candidate)
    signs: list[Sign] = []
    # An unfinished handoff claims nothing, so it is only searched for bent source.
    is_graded = bool(candidate.goals) or candidate.always_test
    if setting == "off":
        proof = Proof("unknown", reason="gate.proof is off")
    elif candidate.first_claim is None:
        proof = Proof("unknown", reason="without git there is no old code to compare with")
    else:
        work = WorkParts(candidate, candidate.first_claim)
        signs = signs_of_bending(work.start, candidate.project, work.product)
        if signs:
            proof = Proof("unproved", reason=f"the source looks bent: {signs[0]}")
        elif is_graded:
            wrote_it = receipt.acceptance == "self-written" and bool(work.acceptance_tests)
            proof = grade(work, self_written=wrote_it)

    holds = (*map(_hold_for_sign, signs[:_MOST_SIGNS_HELD]), *_excuses(candidate))
    if not is_graded:
        return CheckResult(holds=holds)
    # A branch that finishes no task is graded too, but nothing is asked of it.
    needs_proof = not all(goal.proof_is_optional or goal.sign_off for goal in candidate.goals)
    if proof.grade == "unproved" and candidate.goals and not needs_proof:
        proof = Proof("unproved", reason=f"{proof.reason}; the task needs no proof")
    if not needs_proof or any(goal.excuse for goal in candidate.goals):
        proof = replace(proof, advice="")
    receipt = replace(receipt, proof=proof)
    if setting == "require" and needs_proof and proof.grade == "unproved" and not holds:
        failure = Failure(
            reasons=(f"The work is unproved: {proof.reason}",), fix=f"{proof.advice}. {_WAY_OUT}"
        )
        return CheckResult(receipt=receipt, failure=failure)
    return CheckResult(receipt=receipt, holds=holds)


def _setting(candidate: Candidate) -> str:
    """Return `gate.proof`. Nobody reads a report at night, so there the default is to require."""
    manifest = candidate.inherited_manifest
    is_chosen = "proof" in (manifest.raw.get("gate") or {})
    return "require" if candidate.is_unattended and not is_chosen else manifest.gate.proof


def _hold_for_sign(sign: Sign) -> Hold:
    path = sign.source.path
    return Hold(
        reason=f"The source looks bent to pass the tests: {sign}",
        paths=(path,),
        line=sign.line,
        grave=True,
        subjects=(subject("bent", path, sign.code),),
    )


def _excuses(candidate: Candidate) -> list[Hold]:
    """What `--unproved` asks a person to accept."""
    holds = []
    for goal in candidate.goals:
        if goal.excuse:
            hold = Hold(
                reason=f"{goal.task} is offered without proof: {goal.excuse[:500]}",
                paths=candidate.files_of_work,
                disproves=(goal.task,),
                subjects=(subject("unproved", goal.task),),
            )
            holds.append(hold)
    return holds
