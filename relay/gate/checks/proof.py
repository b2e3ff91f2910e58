"""Say whether the tests show the work, and hold source that is bent to please them."""

from dataclasses import replace

from relay.gate.candidate import Candidate
from relay.gate.proof import facts
from relay.gate.proof.bent_source import signs_of_bending
from relay.gate.proof.experiments import Experiments
from relay.gate.proof.grading import grade
from relay.gate.proof.sign import Sign
from relay.gate.proof.work import WorkParts
from relay.gate.receipt import Proof, Receipt
from relay.gate.verdict import CheckResult, Failure, Hold, subject

_MOST_SIGNS_HELD = 20
_NO_WORK = Proof("unknown", reason="there is no new work to grade")
_WAY_OUT = (
    'If no test can show this work, repeat the command with --unproved "why", and a person will '
    "be asked."
)


def check(candidate: Candidate, receipt: Receipt) -> CheckResult:
    if candidate.has_nothing_to_test:
        return CheckResult()
    work, signs = None, []
    if candidate.first_claim and candidate.inherited_manifest.gate.proof != "off":
        work = WorkParts(candidate, candidate.first_claim, receipt.acceptance == "self-written")
        signs = signs_of_bending(work.start, candidate.project, work.product)
    holds = (*map(_hold_for_sign, signs[:_MOST_SIGNS_HELD]), *_excuses(candidate))
    # An unfinished handoff claims nothing, so it is only searched for bent source.
    if not candidate.goals and not candidate.always_test:
        return CheckResult(holds=holds)
    if work is None:
        return CheckResult(receipt=replace(receipt, proof=_ungraded(candidate)), holds=holds)
    if not candidate.goals and not candidate.files_of_work:
        return CheckResult(receipt=replace(receipt, proof=_NO_WORK))

    experiments = Experiments(candidate)
    if signs:
        proof = Proof("unproved", reason=f"the source looks bent: {signs[0]}")
    else:
        proof = grade(work, experiments)
    # A branch that finishes no task is graded too, but nothing is asked of it.
    needs_proof = not all(goal.proof_is_optional or goal.sign_off for goal in candidate.goals)
    if proof.grade == "unproved" and candidate.goals and not needs_proof:
        proof = Proof("unproved", reason=f"{proof.reason}; the task needs no proof")
    if not needs_proof or any(goal.excuse for goal in candidate.goals):
        proof = replace(proof, advice="")
    receipt = replace(receipt, proof=proof)
    is_hollow = work.wrote_its_acceptance and proof.is_hollow
    is_a_false_claim = is_hollow and not receipt.acceptance_is_held
    is_red = proof.grade == "unproved" and _requires_proof(candidate, by_default=is_a_false_claim)
    if is_red and needs_proof and not holds:
        failure = Failure(
            reasons=(f"The work is unproved: {proof.reason}",), fix=f"{proof.advice}. {_WAY_OUT}"
        )
        return CheckResult(receipt=receipt, failure=failure)
    receipt = replace(
        receipt,
        never_run=facts.never_run(work, experiments),
        only_tests_use=facts.only_tests_use(work),
        unwritten=facts.unwritten(work),
    )
    return CheckResult(receipt=receipt, holds=holds)


def _ungraded(candidate: Candidate) -> Proof:
    if candidate.inherited_manifest.gate.proof == "off":
        return Proof("unknown", reason="gate.proof is off")
    return Proof("unknown", reason="without git there is no old code to compare with")


def _requires_proof(candidate: Candidate, *, by_default: bool) -> bool:
    """Whether unproved work is red. In a run it is by default, as nobody reads a report there."""
    manifest = candidate.inherited_manifest
    if "proof" in (manifest.raw.get("gate") or {}):
        return manifest.gate.proof == "require"
    return by_default or candidate.is_unattended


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
