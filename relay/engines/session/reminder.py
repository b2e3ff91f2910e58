"""Tell an agent, once, that it is about to stop with work that nobody has been told about."""

from relay.agents.base import CodingTool
from relay.lifecycle.record import TaskRecord, work_from_now
from relay.state.caller import assignment
from relay.state.claims import Claim, checkout_of
from relay.state.project import Project
from relay.workspace import files


def remind_once(
    project: Project, claim: Claim, *, tool: CodingTool, conversation: str
) -> str | None:
    """`project` is where the tool sits, which need not be where the claim's work is."""
    is_unattended = assignment() is not None
    occasion = [claim.task, claim.session]
    if is_unattended:  # All attempts at a task share one session, and each is a new agent.
        occasion.append(conversation)
    marker = project.run_state.new_log(f"reminded-{files.digest(*occasion)}")
    checkout = checkout_of(project, claim)
    if marker.exists() or TaskRecord(project, claim.task).held or not _has_work(checkout, claim):
        return None
    try:  # Some tools run a hook twice at once, and only one may speak.
        marker.touch(exist_ok=False)
    except FileExistsError:
        return None

    sentences = [f"You claimed {claim.task}, and its work is not handed over."]
    if checkout.root != project.root:
        sentences.append(f"It is in {checkout.root}: hand it over with that as the root.")
    sentences.append(_how_to_hand_over(claim.task, tool))
    if is_unattended:
        sentences.append("Nobody is here to answer a question; if you need one, it is blocked.")
    else:
        sentences.append("If you are only waiting for the user, say so; this reminder comes once.")
    return " ".join(sentences)


def _has_work(checkout: Project, claim: Claim) -> bool:
    began = TaskRecord(checkout, claim.task).work
    if began is None:
        return False
    now = work_from_now(checkout, None)
    edited = [path for path in now.dirty if now.dirty[path] != began.dirty.get(path)]
    return now.baseline != began.baseline or not all(map(checkout.is_document, edited))


def _how_to_hand_over(task: str, tool: CodingTool) -> str:
    if tool.sandbox_advice:
        return (
            f'If it is finished, call the tool relay_session_end with done_task "{task}" and a '
            "summary. If you are stopping, call it with park or blocked."
        )
    return (
        f'If it is finished, run `relay session end --done {task} --summary "…"`, or call the tool '
        "relay_session_end. If you are stopping, use --park or --blocked."
    )
